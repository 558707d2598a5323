"""Gene panels that the input does not declare, found from how few genes hold the samples' mutations."""

import functools
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.cohort.codes import WORD, recode
from oncoscale.cohort.ledger import Ledger

#: An exome's genes, and the standard deviation of the logarithm of their shares of its mutations (TCGA).
EXOME_GENES, SHARE_SD = 18_800, 0.83
#: A source with fewer calls than this is too small to be judged apart from the others.
FEWEST_CALLS = 20
#: Panels among exomes are looked for in these shares of the least mutated samples, if those have enough sites.
QUIETEST, FEWEST_QUIET_SITES = (0.75, 0.5, 0.25, 0.1), 150
#: Names an inferred panel, after its source.
INFERRED = "{} (inferred)"
#: The assay that ends an MSK-IMPACT sample's name, or the centre in a GENIE one's.
_ASSAY = r"(?:-I[MH]\d+$|^GENIE-[A-Z]+-)"
#: Samples may be on a stated panel if it has this share of their mutated genes.
_ON_PANEL = 0.95


def infer_panels(
    samples: pl.DataFrame,
    rows: pl.DataFrame,
    stated: Mapping[str, frozenset[str]],
    ledger: Ledger,
    limited: list[str],
    readable: frozenset[str],
) -> tuple[pl.DataFrame, dict[str, frozenset[str]]]:
    """Give a panel to the samples without one that cannot be exomes, source by source.

    ``samples`` has name, source and panel. An inferred panel holds the genes that are mutated in its samples,
    and those of a ``stated`` panel of their source that they fit. An exome of the ``limited`` samples shows only
    the ``readable`` genes.
    """
    if not samples["panel"].has_nulls():
        return samples, {}
    free = samples.with_row_index("row").filter(pl.col("panel").is_null())
    calls = rows.select(
        "center",
        gene=pl.col("gene").to_physical(),
        place=pl.coalesce("pos", "residue"),
        sample=recode(rows["sample"], dict(free.select("name", "row").rows()).get, pl.UInt32()),
    )
    calls = calls.filter((rows["effect"] != "noncoding") & ~rows["weak"] & calls["sample"].is_not_null())
    sample = calls["sample"].to_numpy()
    site = calls.select(pl.col("gene").cast(pl.Int64) * 2**28 + pl.coalesce("place", "sample") % 2**28)
    # A handful of calls is nearly always an extract of a few genes, whatever files it came in.
    handful = len(calls) < FEWEST_CALLS
    sources = samples["source"].to_numpy()
    names, source = np.unique(
        np.full(len(samples), min(sources)) if handful else sources, return_inverse=True
    )
    order = np.argsort(source[sample], kind="stable")
    parts = np.split(order, np.searchsorted(source[sample][order], np.arange(1, len(names))))
    panel, panels, sites = samples["panel"].clone(), {}, site.to_series().to_numpy()
    for number, (name, part) in enumerate(zip(names, parts, strict=True)):
        size = len(readable) if samples["name"].filter(source == number).is_in(limited).any() else EXOME_GENES
        exome = _exomes(sample[part], sites[part], len(samples), size)
        if exome is None or (len(part) < FEWEST_CALLS and not handful):
            continue
        chosen = np.flatnonzero((source == number) & ~exome & samples["panel"].is_null().to_numpy())
        part = part[~exome[sample[part]]]
        assays = _assays(samples["name"], sample[part], calls["center"][part])
        genes = _symbols(sites[part])
        like = _stated_like(genes, samples.filter(source == number), rows, stated)
        parts_of = {name: (chosen, genes | stated[like] if like else genes)}
        for assay in assays[chosen].drop_nulls().unique().sort():
            own = (assays == assay).fill_null(False).to_numpy()
            mine = own[sample[part]]
            if _lacks_genes(*(_distinct(sites[part][side]) >> 28 for side in (mine, ~mine))):
                parts_of[f"{name} {assay}"] = chosen[own[chosen]], _symbols(sites[part][mine])
                parts_of[name] = parts_of[name][0][~own[parts_of[name][0]]], parts_of[name][1]
        for label, (members, held) in parts_of.items():
            if not len(members):
                continue
            panels[INFERRED.format(label)] = held
            panel.scatter(members, INFERRED.format(label))
            which = (
                f"{like}, which they fit"
                if like and label == name
                else f"a panel of those {len(held):,} genes"
            )
            if not handful:
                ledger.notes.append(
                    f"{label}: {len(members):,} samples have their mutations in too few genes to be whole exomes, so "
                    f"they are taken as {which}. Give the panel's list with --panel."
                )
    return samples.with_columns(panel), panels


def _symbols(sites: Ints) -> frozenset[str]:
    return frozenset(pl.Series(np.unique(sites >> 28).astype(np.uint32)).cat.to(WORD).cast(pl.String))


def _assays(names: pl.Series, sample: Ints, centers: pl.Series) -> pl.Series:
    """What may tell each sample's panel from another: its name's assay, else the centre of its calls."""
    own = (
        pl.DataFrame({"sample": sample, "center": centers}).drop_nulls().unique().cast({"center": pl.String})
    )
    own = own.group_by("sample").agg(pl.min("center"))
    center = names.clear(len(names)).scatter(own["sample"], own["center"])
    return names.str.extract(_ASSAY, 0).str.strip_chars("-").fill_null(center)


def _lacks_genes(own: Ints, others: Ints) -> bool:
    """Whether some samples have no site in far more genes than chance allows, from each side's sites' genes.

    On one panel, a gene with n sites is missed with probability (1 - s)^n, where s is the samples' share of all
    sites. The excess must be ten genes or more, which is more than the drivers that two cancers differ in.
    """
    counts = np.bincount(np.concatenate([own, others]))
    counts = counts[counts > 0]
    expected = np.sum((len(others) / counts.sum()) ** counts)
    return bool(len(counts) - len(_distinct(own)) > expected + 5 * np.sqrt(expected + 4))


def _stated_like(
    genes: frozenset[str], samples: pl.DataFrame, rows: pl.DataFrame, stated: Mapping[str, frozenset[str]]
) -> str | None:
    """Of the panels that a source's other samples have, the smallest that the samples without one fit."""

    def mutated(chosen: pl.Series) -> Ints:
        calls = rows.select("gene", "sample", place=pl.coalesce("pos", "residue"))
        calls = calls.filter(pl.col("sample").is_in(samples["name"].filter(chosen).implode()))
        return calls.select("gene", "place").unique()["gene"].to_physical().to_numpy().astype(np.int64)

    named = sorted(
        stated.keys() & set(samples["panel"].drop_nulls()), key=lambda name: (len(stated[name]), name)
    )
    fitting = (
        name
        for name in named
        if len(genes & stated[name]) >= _ON_PANEL * len(genes)
        and not _lacks_genes(mutated(samples["panel"].is_null()), mutated(samples["panel"] == name))
    )
    return next(fitting, None)


def _exomes(sample: Ints, site: Ints, count: int, size: int) -> Mask | None:
    """Which of ``count`` samples are exomes of ``size`` genes, from one source's calls. None if all of them are.

    A ``site`` is its gene's code times 2**28, plus a place.
    """
    sites = _distinct(site)
    if not len(sites):
        return None
    if _targeted(sites, size):
        return np.zeros(count, bool)
    burden = np.bincount(sample, minlength=count)
    for limit in np.quantile(burden[burden > 0], QUIETEST):
        sites = _distinct(site[(burden <= limit)[sample]])
        if len(sites) >= FEWEST_QUIET_SITES and _targeted(sites, size):
            exome = _beside_panel(sample, site, burden, sites)
            return None if exome[sample].all() else exome
    return None


def _beside_panel(sample: Ints, site: Ints, burden: Ints, quiet: Ints) -> Mask:
    """The exomes among panels: samples with most calls outside the genes that recur in the ``quiet`` sites."""
    gene = site >> 28
    for _ in range(3):
        recurrent = np.bincount(quiet >> 28, minlength=gene.max() + 1) > 1
        exome = np.bincount(sample, recurrent[gene], len(burden)) < burden / 2
        quiet = _distinct(site[~exome[sample]])
    return exome


def _distinct(values: Ints) -> Ints:
    """As `np.unique`, whose hashing is several times slower than a sort."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def _targeted(sites: Ints, size: int) -> bool:
    """Whether mutated sites fall in far fewer genes, or far less often alone, than they would in exomes.

    In exomes a gene's sites are Poisson, with a mean that is its log-normal share of all of them.
    """
    counts, expected = np.bincount(sites >> 28), len(sites) * _shares() / size
    genes = np.count_nonzero(counts)
    if genes < 0.5 * size * np.mean(-np.expm1(-expected)):
        return True
    alone = size * np.mean(expected * np.exp(-expected))
    return bool(genes < 2000 and np.sum(counts == 1) < 0.6 * alone)


@functools.cache
def _shares() -> Floats:
    """Quantiles of one gene's share of an exome's mutations, over the mean share."""
    shares = np.exp([NormalDist(0, SHARE_SD).inv_cdf((rank + 0.5) / 200) for rank in range(200)])
    return shares / shares.mean()
