"""Result tables of the search for clusters along the protein sequence."""

from oncoscale.atlas.columns import ALONE_COLUMNS, ATLAS_COLUMNS
from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_GENE = (TEXT, "Gene symbol.")
_FEATURE = (TEXT, "The cluster's name, as `KRAS:12-13`, or `BRAF:600` for one residue.")
_START = (INT, "First residue.")
_END = (INT, "Last residue.")
_CHANGES = (TEXT, "The commonest protein changes, as `G12D:20`.")

HOTSPOTS = Table(
    "hotspots",
    "Clusters of mutations along the protein sequence. Clusters of one gene never overlap.",
    gene=_GENE,
    start=_START,
    end=_END,
    mutations=(INT, "Mutations in the cluster, one for each tumour and residue."),
    samples=(INT, "Tumours with a mutation in the cluster, hypermutated ones included."),
    score=(REAL, "The M2C score: the members' log-likelihood under the cluster's Gaussian against uniform."),
    p=(REAL, "P-value given the gene's number of mutations, allowing for the search of the whole protein."),
    q=(REAL, "False discovery rate over all genes tested."),
    **ATLAS_COLUMNS,
    feature=_FEATURE,
    changes=_CHANGES,
    share=(REAL, "The cluster's share of the gene's mutations."),
    mean=(REAL, "Centre of the cluster's Gaussian."),
    sd=(REAL, "Standard deviation of the cluster's Gaussian, in residues."),
    length=(INT, "Protein length in residues; estimated when there is no reference."),
    domains=(
        TEXT,
        "Protein domains that share half of the cluster or of themselves with it; needs a reference.",
    ),
    uniprot=(TEXT, "The UniProt entry that holds the cluster; needs a reference with UniProt's sequences."),
    uniprot_start=(
        INT,
        "The first mutated residue's number there, which differs if the input uses another isoform.",
    ),
    uniprot_end=(INT, "The last one's."),
    tested=(
        INT,
        "The mutations that the test counted: without repeats that errors or mutable sites explain.",
    ),
)

HOTSPOT_GENES = Table(
    "hotspot_genes",
    "The evidence of clustering in each gene that has two or more mutations at known residues.",
    gene=_GENE,
    mutations=(INT, "Mutations tested: non-silent, one for each tumour and residue, without doubtful calls."),
    p=(REAL, "P-value for clustering, given the number of mutations."),
    p_mid=(REAL, "The mid-p: ties count half, which suits combining with other evidence."),
    q=(REAL, "False discovery rate over all genes tested."),
    **ALONE_COLUMNS,
)

HOTSPOT_MEMBERS = Table(
    "hotspot_members",
    "Each mutation that lies in a cluster.",
    feature=_FEATURE,
    gene=_GENE,
    sample=(TEXT, "The tumour."),
    residue=(INT, "The first residue changed."),
    protein_change=(TEXT, "The change as the input gives it."),
    effect=(TEXT, "The mutation's class."),
)

DOUBTFUL_HOTSPOTS = Table(
    "doubtful_hotspots",
    "Recurrent calls that are set aside, or of which only some count towards a cluster.",
    gene=_GENE,
    start=_START,
    end=_END,
    samples=(INT, "Tumours with one of the calls."),
    changes=_CHANGES,
    doubt=(TEXT, "Why: the reason of `set_aside`, or that errors recur as often."),
)

HOTSPOT_VALIDATION = Table(
    "hotspot_validation",
    "Clusters found in one random half of the tumours, checked in the other half; needs `--cross-validate`.",
    half=(INT, "The half in which the cluster was found: 1 or 2."),
    gene=_GENE,
    start=_START,
    end=_END,
    mutations=(INT, "The cluster's mutations in its own half."),
    held_out=(INT, "Mutations of the other half in the same residues."),
    conserved=(
        FLAG,
        "Whether it shares half of the shorter interval with a cluster of the other half, of any q.",
    ),
    significant_in_both=(FLAG, "Whether it and such a cluster both have q of 0.1 or less."),
    gene_log_likelihood=(
        REAL,
        "Log-likelihood of the gene's mutations in this half under this half's mixture.",
    ),
    gene_held_out_log_likelihood=(
        REAL,
        "The same for the other half's mutations, under this half's mixture.",
    ),
)
