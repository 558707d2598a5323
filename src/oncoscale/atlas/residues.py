"""The residues that the atlas shows to be selected, and a cohort's mutations at them."""

import numpy as np
import polars as pl

from oncoscale.atlas.model import Atlas
from oncoscale.background.model import Background
from oncoscale.background.prior import PLACE
from oncoscale.background.sites import fit_sites
from oncoscale.stats.compound import score_tails

#: A residue is known if its p-values in the atlas's types multiply to less than this.
KNOWN_LEVEL = 1e-5
#: The gamma shape of a residue's neutral rate about what its gene and its kind of change predict.
SITE_SHAPE = 1.0
#: A residue that n tumours made known may owe that to mutating easily, so its rate is raised by 1 + this / n.
#: In TCGA, passenger residues that recur in one cohort (mostly twice) have five times their rate in the others.
ASCERTAINMENT = 8
#: Tumours beyond this many at one residue are not counted. They change no decision, and cost time.
MOST_COUNTED = 10
#: The test is most powerful against this many selected mutations. Its scores are whole numbers up to `STEPS`.
ALTERNATIVE, STEPS = 2, 12


def missense_calls(background: Background, genes: pl.Series) -> pl.DataFrame:
    """The missense calls of some genes, with their ``place`` on GRCh37 and the ``rate`` of their residue."""
    chosen = (pl.col("effect") == "missense") & pl.col("gene").is_in(genes.implode())
    whole = (pl.col("rate") / pl.col("share")).max()
    rates = fit_sites(background).calls.lazy().filter(chosen).group_by("gene", "residue").agg(rate=whole)
    calls = (
        background.mutations.lazy().filter(chosen).select("gene", "sample", "residue", "ref_aa", place=PLACE)
    )
    return calls.join(rates, on=["gene", "residue"], how="left").collect()


def residue_means(background: Background) -> pl.DataFrame:
    """Each ``gene`` with its ``length``, and the neutral ``mean`` of missense mutations at an average residue."""
    mean = pl.col("expected_missense") * pl.col("local_rate") / pl.col("length")
    return background.genes.select("gene", "length", mean=mean + 1e-12)


def _by_codon(residues: pl.DataFrame) -> pl.DataFrame:
    """Add a ``codon``, the least number that any type gives to a residue's bases. Isoforms number them differently."""
    number = "entry", "ref_aa", "residue"
    spans = residues.group_by(number).agg(pl.min("first"), pl.max("last"))
    narrow = spans.filter(pl.col("last") - pl.col("first") < 3)
    codons = (
        narrow.select(*number, base=pl.int_ranges("first", pl.col("last") + 1))
        .explode("base")
        .with_columns(codon=pl.min("residue").over("entry", "ref_aa", "base"))
        .group_by(number)
        .agg(pl.min("codon"))
    )
    joined = residues.join(codons, on=number, how="left", maintain_order="left")
    return joined.with_columns(codon=pl.coalesce("codon", "residue"))


def known_residues(atlas: Atlas, background: Background) -> pl.DataFrame:
    """The known residues of the cohort's genes, sorted by gene.

    ``elsewhere`` and ``tumours`` count the atlas's tumours and the cohort's at a residue, and ``share`` is
    ``elsewhere`` as a share of the gene's. ``residue`` is in the cohort's numbering, and null if it has no call there.
    ``mean`` is the neutral expectation of ``tumours``. A call is at a known residue if it changes the same
    bases, or the same amino acid under the same number.
    """
    known = (
        _by_codon(atlas.residues)
        .group_by("entry", "codon", amino_acid="ref_aa")
        .agg(
            pl.min("first"),
            pl.max("last"),
            pl.col("log_p").cast(pl.Float64).sum().round(3),
            usual_rate=pl.col("rate").cast(pl.Float64).mean().round(3),
            numbers=pl.col("residue").unique().sort(),
            elsewhere=pl.sum("tumours"),
            types=pl.col("type").unique().sort(),
        )
        .filter(pl.col("log_p") < np.log10(KNOWN_LEVEL))
        .join(background.genes.select("gene", "entry"), on="entry")
        .sort("gene", "elsewhere", "codon", "amino_acid", descending=[False, True, False, False])
        .with_row_index("site")
    )
    calls = missense_calls(background, known["gene"].unique()).with_row_index("call")
    sites = known.select("gene", "site", "numbers", "amino_acid", "first", "last")
    # Where two isoforms were given one number, first and last are far apart and say nothing.
    bases = sites.filter(pl.col("last") - pl.col("first") < 3).select(
        "gene", "site", place=pl.int_ranges("first", pl.col("last") + 1)
    )
    by_number = calls.join(
        sites.explode("numbers"), left_on=["gene", "residue"], right_on=["gene", "numbers"]
    ).filter((pl.col("ref_aa") == pl.col("amino_acid")).fill_null(True))
    by_place = calls.join(bases.explode("place"), on=["gene", "place"])
    matched = pl.concat(part.select(*calls.columns, "site") for part in (by_number, by_place))
    hits = (
        matched.filter(pl.col("site") == pl.col("site").min().over("call"))
        .group_by("site")
        .agg(pl.min("residue"), pl.max("rate"), tumours=pl.n_unique("sample"))
    )
    rate = (1 + ASCERTAINMENT / pl.col("elsewhere")) * pl.max_horizontal("rate", "usual_rate")
    return (
        known.join(hits, on="site", how="left", maintain_order="left")
        .join(residue_means(background), on="gene", maintain_order="left")
        .select(
            "gene",
            "residue",
            "length",
            "types",
            "elsewhere",
            pl.col("tumours").fill_null(0),
            share=pl.col("elsewhere") / pl.col("elsewhere").sum().over("gene"),
            rate=rate,
            mean=pl.col("mean") * rate,
        )
    )


def residue_tails(known: pl.DataFrame) -> pl.DataFrame:
    """For each ``gene`` with a call at one of its `known_residues`, the p-value ``p_residues`` of those calls.

    The count at residue r is Poisson with mean t m_r, where t is gamma with mean 1 and shape `SITE_SHAPE`. A call
    scores log(1 + a s_r / m_r), its log likelihood ratio if a selected mutations fall in the atlas's shares s.
    The tail of the sum of scores is exact.
    """
    score = (ALTERNATIVE * pl.col("share") / pl.col("mean")).log1p()
    hit = known.filter(pl.col("tumours").sum().over("gene") > 0).select(
        "gene",
        "mean",
        row=pl.col("gene").rle_id(),
        count=pl.col("tumours").clip(0, MOST_COUNTED),
        step=(score / score.max().over("gene") * STEPS).round().cast(pl.Int64),
    )
    genes = hit["gene"].unique(maintain_order=True)
    counts, means = np.zeros((2, len(genes), STEPS + 1))
    for table, name in ((counts, "count"), (means, "mean")):
        np.add.at(table, (hit["row"].to_numpy(), hit["step"].to_numpy()), hit[name].to_numpy())
    steps = np.tile(np.arange(STEPS + 1), (len(genes), 1))
    p = score_tails(counts, means, steps, np.full(len(genes), SITE_SHAPE))
    return pl.DataFrame({"gene": genes, "p_residues": p})
