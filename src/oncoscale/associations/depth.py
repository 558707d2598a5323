"""Takes the depth of each tumour's RNA library out of its expression, lest it pass for biology."""

import numpy as np

from oncoscale.arrays import Floats
from oncoscale.stats.seeds import generator

#: Logarithms, z-scores and grades stay below this; counts and other linear measures do not.
_LINEAR_ABOVE = 50
#: Read counts have at least this share of whole numbers. RSEM and Salmon share out only the ambiguous reads.
_WHOLE_SHARE = 0.25
#: The fewest genes that can tell depth. Values that may be normalised already need so many that no one
#: pathway moves most of them.
FEWEST_GENES, FEWEST_FRACTIONAL = 20, 1000
#: Fractions are taken for reads too if the median one is this large, which FPKM and TPM are not, and if the
#: deep libraries (9th decile) exceed the shallow ones (1st) by this factor, which normalised ones do not.
_TYPICAL_READS, _UNEVEN = 10, 1.25
#: No library is thinned to less than this share of the median one for the sake of a failed one.
_SHALLOWEST = 0.1
#: Above any library's size; it keeps counts within an integer's range.
_MOST_READS = 1e12
#: How many values or genes are looked at; more would change nothing.
_ENOUGH_VALUES, _ENOUGH_GENES = 100_000, 5000


def is_counts(values: Floats) -> bool:
    some = _some(values)
    return _is_linear(some) and bool(np.mean(some[some > 0] % 1 == 0) >= _WHOLE_SHARE)


def is_linear(values: Floats) -> bool:
    """Whether values are on a linear scale, as counts and TPM are, and not logarithms or z-scores."""
    return _is_linear(_some(values))


def _is_log_counts(some: Floats) -> bool:
    """Whether values are log2(count + 1), as Xena stores them. Only small ones keep enough digits to tell."""
    if some.min() < 0 or some.max() >= _LINEAR_ABOVE:
        return False
    counts = np.exp2(some[(some < 6) & (some > np.floor(some))]) - 1
    whole = np.abs(counts - counts.round()) < 0.02
    return bool(whole.sum() > _WHOLE_SHARE * len(whole) + 10)


def _is_linear(some: Floats) -> bool:
    return bool(some.min() >= 0 and some.max() > _LINEAR_ABOVE)


def _some(values: Floats) -> Floats:
    """The values of evenly spaced genes and tumours, and a zero."""
    rows = values[:: max(1, min(values.size // _ENOUGH_VALUES, len(values) // _ENOUGH_GENES))]
    rows = rows[:, :: max(1, rows.size // _ENOUGH_VALUES)]
    return np.append(rows[np.isfinite(rows)], 0)


def without_depth(values: Floats) -> tuple[Floats, list[str]]:
    """Genes x tumours, as if all libraries had one depth if they are read counts; and what was done."""
    some = _some(values)
    if _is_log_counts(some):
        counts, notes = _evened(np.exp2(values) - 1, "logarithms of read counts")
        return np.log2(counts + 1), notes
    if is_counts(values):
        return _evened(values, "read counts")
    if _is_linear(some) and len(values) >= FEWEST_FRACTIONAL and np.median(some[some > 0]) >= _TYPICAL_READS:
        shallow, deep = np.quantile(size_factors(values), [0.1, 0.9])
        if deep > _UNEVEN * shallow:
            return _evened(values, "estimated read counts")
    return values, []


def _evened(counts: Floats, unit: str) -> tuple[Floats, list[str]]:
    """Binomial thinning: k'_ij ~ Binomial(k_ij, s / s_j) / s, where s is the smallest size factor s_j.

    Dividing by s_j alone would not do: a shallow library keeps more zeros, which a rank test sees in
    thousands of genes at once. A fraction of a read is rounded at random. The draws have a fixed seed.
    """
    if len(counts) < FEWEST_GENES:
        return counts, [
            f"Expression looks like {unit}, but {len(counts)} genes are too few to tell the depth of a library, so it "
            "was not scaled. Unless it is normalised, give all genes: deep libraries will seem to express more."
        ]
    factors, rng = size_factors(counts), generator(0, "depth")
    depths = np.minimum(factors, max(factors.min(), _SHALLOWEST * np.median(factors)))
    evened = np.empty_like(counts)
    for gene, row in enumerate(counts):
        reads = (np.fmax(row, 0).clip(max=_MOST_READS) + rng.random(len(row))).astype(np.int64)
        evened[gene] = rng.binomial(reads, depths / factors) / depths
    evened[np.isnan(counts)] = np.nan
    return evened, [f"Expression is in {unit}, so all libraries were thinned to one depth."]


def size_factors(counts: Floats) -> Floats:
    """Each tumour's median of ratios (Anders and Huber 2010): s_j = median over genes i of k_ij / g_i.

    k_ij is gene i's count in tumour j, and g_i its geometric mean over the tumours. Only the best expressed
    genes are used, since zeros and small counts bend the ratios. Unlike a total, the median ignores a blank
    cell and a few dominant genes.
    """
    level = np.log1p(np.fmax(counts, 0)).mean(axis=1)
    expressed = np.flatnonzero(level >= min(np.log(_TYPICAL_READS), np.median(level)))
    best = counts[expressed[:: max(1, len(expressed) // _ENOUGH_GENES)]]
    logs = np.ma.log(np.ma.masked_invalid(best))  # zeros are masked too
    return np.exp(np.ma.median(logs - logs.mean(axis=1, keepdims=True), axis=0).filled(0))
