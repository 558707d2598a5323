"""Result tables of the gene test and the driver ranking."""

from oncoscale.atlas.columns import ATLAS_COLUMNS
from oncoscale.cohort.mutations import CLASSES
from oncoscale.tables import INT, REAL, TEXT, Table

#: The smallest p that is given. Beyond it, p reflects the tail that rates are assumed to have, and genes are
#: ranked by their number of tumours.
CERTAIN = 1e-50

_DRIVER = {
    "gene": (TEXT, "Gene symbol."),
    "samples": (INT, "Tumours with a non-silent mutation in the gene."),
    "role": (TEXT, "`oncogene`, `suppressor` or `unclear`, from its truncating share here and in the atlas."),
    "p": (
        REAL,
        "P-value from all the evidence, weighted by what the atlas shows of the gene; at least 1e-50.",
    ),
    "q": (REAL, "False discovery rate over all genes tested."),
    **ATLAS_COLUMNS,
    "evidence": (TEXT, "The kinds of evidence that carry the result, strongest first."),
    "assayed": (INT, "Tumours assayed for the gene."),
    "frequency": (REAL, "`samples` / `assayed`."),
    "frequency_low": (REAL, "Lower end of the frequency's 95% interval."),
    "frequency_high": (REAL, "Upper end of the frequency's 95% interval."),
    "length": (INT, "Protein length in residues; estimated when there is no reference."),
    "p_count": (
        REAL,
        "P-value from the mutations' number, each weighted by class, allele fraction, burden and severity.",
    ),
    "p_cluster": (REAL, "P-value from clustering on the sequence and in 3D, given their number."),
    "p_fraction": (REAL, "P-value for high allele fractions, ranked within each tumour."),
    "p_burden": (REAL, "P-value for mutations falling in lightly mutated tumours."),
    "p_severity": (REAL, "P-value for severe amino-acid changes."),
    "p_residues": (
        REAL,
        "P-value for missense mutations at the residues that the atlas shows to be selected.",
    ),
}

DRIVERS = Table("drivers", "Every gene tested, with all evidence combined.", **_DRIVER)

DRIVERS_BY_GROUP = Table(
    "drivers_by_group",
    "The ranking within each group of `--by` that has five or more tumours, for genes with p < 0.05 there.",
    group=(TEXT, "The group's value."),
    **_DRIVER,
)

GENES = Table(
    "genes",
    "The test of selection on each gene's mutation counts.",
    gene=(TEXT, "Gene symbol."),
    p=(REAL, "P-value for more non-silent mutations than the background gives."),
    q=(REAL, "False discovery rate over all genes tested."),
    **{
        f"{column}_{name}": (kind, meaning.format(name))
        for name in CLASSES
        for column, kind, meaning in (
            ("observed", INT, "Counted {} mutations."),
            ("expected", REAL, "Neutral expectation of {} mutations."),
            ("z", REAL, "Excess of {} mutations, in standard deviations."),
        )
    },
)

DNDS = Table(
    "dnds",
    "Each gene's ratio of observed to neutral substitutions. `truncating` is nonsense and splice together.",
    gene=(TEXT, "Gene symbol."),
    p=(REAL, "Two-sided likelihood-ratio test that the missense and truncating ratios are both 1."),
    q=(REAL, "False discovery rate over all genes tested."),
    **{
        f"{name}{suffix}": (REAL, meaning.format(name))
        for name in ("missense", "truncating", "nonsense", "splice")
        for suffix, meaning in (
            ("", "dN/dS of {} mutations; empty where none is possible."),
            ("_low", "Lower end of the {} ratio's 95% interval."),
            ("_high", "Upper end of the {} ratio's 95% interval."),
        )
    },
)
