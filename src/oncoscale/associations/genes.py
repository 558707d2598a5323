"""The genes behind a finding: those that carry a gene set, the sets that share them, and a volcano plot's others."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from oncoscale.arrays import Floats, Ints
from oncoscale.associations.ranks import as_p
from oncoscale.associations.sets import SetTests

#: A gene set's finding lists the genes under this false discovery rate within the set, up to a number.
GENE_Q, MOST_GENES = 0.01, 100
#: The genes named beside a gene set.
_LEADING = 5
#: The genes that do not pass, of which a feature keeps an even sample for its volcano plot.
_BACKGROUND = 150
#: A gene has moved with its set if its z passes this, which is p < 0.05.
_MOVED = 1.96


def gene_p(tests: SetTests, genes: Ints | slice, labeling: int | Ints) -> Floats:
    return as_p(tests.gene_log_p[genes, labeling].astype(float))


def background(tests: SetTests, found: pl.DataFrame) -> pl.DataFrame:
    """For each labeling with a gene ``found``, the other genes at even steps of z: labeling, place and p."""
    parts = []
    for labeling, passed in found.group_by("labeling", maintain_order=True).agg("place").rows():
        rest = np.delete(np.arange(len(tests.genes)), passed)
        rest = rest[np.argsort(tests.z[rest, labeling], kind="stable")]
        places = rest[np.linspace(0, len(rest) - 1, min(len(rest), _BACKGROUND)).round().astype(np.int64)]
        parts.append((np.full(len(places), labeling), places))
    labelings, places = map(np.concatenate, zip(*parts, strict=True))
    return pl.DataFrame({"labeling": labelings, "place": places, "p": gene_p(tests, places, labelings)})


def carriers(rows: pl.DataFrame, tests: SetTests, sets: csr_array) -> pl.DataFrame:
    """The genes behind each of one comparison's ``rows``, by Benjamini-Hochberg within its set.

    ``sets`` is sets x the genes tested. The columns are test, labeling, place, p and q.
    """
    found = []
    test, set_row, labelings = (rows[name].to_numpy() for name in ("test", "set_row", "labeling"))
    for labeling in np.unique(labelings):
        p, own = gene_p(tests, slice(None), labeling), labelings == labeling
        small = np.argsort(p, kind="stable")[: np.count_nonzero(p < GENE_Q)]
        # Each row of this matrix has a set's genes in order of p, so all sets are corrected at once.
        members = sets[set_row[own]][:, small].sorted_indices()
        row, gene = np.arange(own.sum()).repeat(np.diff(members.indptr)), small[members.indices]
        rank = np.arange(1, len(row) + 1) - members.indptr[row]
        q = p[gene] * tests.measured[set_row[own]][row] / rank
        kept = (rank <= MOST_GENES) | (q < GENE_Q)
        found.append([each[kept] for each in (test[own][row], labelings[own][row], gene, p[gene], q, rank)])
    names = ("test", "labeling", "place", "p", "q", "rank")
    genes = pl.DataFrame(dict(zip(names, map(np.concatenate, zip(*found, strict=True)), strict=True)))
    genes = genes.with_columns(pl.col("q").cum_min(reverse=True).over("test"))
    return genes.filter(pl.col("q") < GENE_Q, pl.col("rank") <= MOST_GENES).drop("rank")


def overlapping_sets(rows: pl.DataFrame, tests: SetTests, sets: csr_array, names: pl.Series) -> pl.DataFrame:
    """For each of one comparison's significant ``rows``, best first: test, leading_genes and represented_by.

    A set's moved genes are those with p < 0.05 in its direction. It is represented by the first stronger set that
    represents itself and has half of them among its own moved genes; else by itself.
    """
    described, targets = [], names.gather(tests.genes).to_list()
    for _, own in rows.group_by("labeling", maintain_order=True):
        z, heads, holders = (
            tests.z[:, own["labeling"][0]].copy(),
            list[str](),
            defaultdict[int, list[int]](list),
        )
        for test, row, name, direction in own.select("test", "set_row", "gene_set", "direction").rows():
            members = sets.indices[sets.indptr[row] : sets.indptr[row + 1]]
            signed = z[members] * np.sign(direction)
            moved = members[
                np.argsort(-signed, kind="stable")[: max(np.count_nonzero(signed > _MOVED), 1)]
            ].tolist()
            shared = Counter(chain.from_iterable(holders[gene] for gene in moved))
            head = min(
                (head for head, count in shared.items() if 2 * count >= len(moved)), default=len(heads)
            )
            if head == len(heads):
                heads.append(name)
                for gene in moved:
                    holders[gene].append(head)
            described.append((test, ";".join(targets[gene] for gene in moved[:_LEADING]), heads[head]))
    schema = {"test": pl.UInt32, "leading_genes": pl.String, "represented_by": pl.String}
    return pl.DataFrame(described, schema, orient="row")
