"""Result tables of clustering in 3D."""

from oncoscale.atlas.columns import ALONE_COLUMNS, ATLAS_COLUMNS
from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_GENE = (TEXT, "Gene symbol.")
_STRUCTURE = (TEXT, "The structure's file name, without its extensions.")
_METHOD = (TEXT, "`scan`, `graphpac`, `ipac`, `nmc` or `nmc_full`.")
_INSERTION = (TEXT, "GraphPAC only: `cheapest`, `nearest` or `farthest`.")
_SAMPLES = (INT, "Tumours with a non-silent mutation on `residues`.")

STRUCTURE_CLUSTERS = Table(
    "structure_clusters",
    "Clusters of missense mutations in 3D that the scan finds, or a published method accepts.",
    gene=_GENE,
    structure=_STRUCTURE,
    method=_METHOD,
    residues=(
        TEXT,
        "The scan: the cluster's mutated residues. Other methods: every residue that was tested.",
    ),
    start=(INT, "The scan: the first of `residues`. Other methods: the start of the published interval."),
    end=(INT, "The scan: the last of `residues`. Other methods: the end of the published interval."),
    mutations=(INT, "Missense mutations on `residues`."),
    p=(REAL, "The scan's p-value allows for the search of the structure; a published method's is raw."),
    q=(REAL, "False discovery rate over the genes tested. Only the scan's is calibrated."),
    **ATLAS_COLUMNS,
    feature=(TEXT, "The cluster's name as a feature, after its most mutated residue, as in `KRAS:3D-12`."),
    expected=(
        REAL,
        "Mutations expected in the tested stretch, or in the spheres once better ones are set aside.",
    ),
    centre=(INT, "The scan only: the residue at the centre of the best sphere or stretch of chain."),
    radius=(REAL, "The scan only: that sphere's radius in angstroms; empty for a stretch."),
    p_sequence=(
        REAL,
        "The scan only: p-value of the best stretch that overlaps the cluster, with no spheres.",
    ),
    seen_in_sequence=(FLAG, "The scan only: whether `p_sequence` would have passed q < 0.1 as well."),
    insertion=_INSERTION,
    p_adjusted=(REAL, "The p-value after correction for the tests within this structure."),
    interval_mutations=(INT, "Published methods only: mutations from `start` to `end` on the sequence."),
    passes_rfdr=(FLAG, "Published methods only: whether it passes the GraphPAC paper's rough FDR rule."),
    p_star=(
        REAL,
        "Published methods only: the paper's p*, which is `p` times the number of pairs of mutations.",
    ),
    domains=(TEXT, "The protein domains that hold any of `residues`; needs a reference."),
    samples=_SAMPLES,
    tested=(
        INT,
        "The mutations that the test counted. The scan leaves out repeats that errors or mutable sites explain.",
    ),
)

JOINED_HOTSPOTS = Table(
    "joined_hotspots",
    "Linear clusters on each structure. Those that touch in the fold share a row; no test is made of that.",
    gene=_GENE,
    structure=_STRUCTURE,
    hotspots=(TEXT, "The linear clusters, as `12-13;59-61`."),
    joined=(INT, "Their number."),
    residues=(TEXT, "Their residues that have coordinates and a missense mutation."),
    mutations=(INT, "Missense mutations on `residues`."),
    contacts=(TEXT, "Pairs of residues within 8 angstroms that join two of the clusters, closest first."),
    distance=(REAL, "The closest such pair's distance in angstroms, between C-alpha atoms."),
    samples=_SAMPLES,
)

STRUCTURE_GENES = Table(
    "structure_genes",
    "Each gene that was tested on a structure, once for each method.",
    gene=_GENE,
    p=(REAL, "P-value for any cluster, given the number of mutations on the structure."),
    q=(REAL, "False discovery rate over the genes tested."),
    **ALONE_COLUMNS,
    p_beyond_linear=(
        REAL,
        "The scan only: p-value for contacts between mutated residues that are far apart in sequence, given "
        "their pattern on the sequence. Empty when there are no such residues.",
    ),
    structure=(TEXT, "The structure with the best cluster."),
    mutations=(INT, "Missense mutations tested on that structure."),
    unmapped=(INT, "Missense mutations that have no place on that structure."),
    method=_METHOD,
    insertion=_INSERTION,
)

STRUCTURE_PAIRINGS = Table(
    "structure_pairings",
    "What became of each structure file: the gene that it was paired with, or why it was left out.",
    file=(TEXT, "The file's name."),
    structure=_STRUCTURE,
    gene=(TEXT, "The gene that the file was paired with or refused for."),
    status=(TEXT, "`tested`, `redundant`, `untested`, `refused`, `unmatched` or `unreadable`."),
    reason=(TEXT, "Why the file was not tested."),
    chains=(TEXT, "The chains used."),
    matched_by=(
        TEXT,
        "`records`, `reference`, `name`, `fingerprint`, or `request` for one gene and one file.",
    ),
    numbered_by=(TEXT, "`alignment`, `records`, `author` or `offset`."),
    residues=(INT, "Residues of the protein that have coordinates."),
    mismatches=(TEXT, "Residues at which the structure differs from the protein, as in `Q61H`."),
    mutations=(INT, "Missense mutations tested."),
    unmapped=(
        INT,
        "Missense mutations without a residue number, without coordinates, or on another residue.",
    ),
    confidence=(TEXT, "What filtered the contacts: `pLDDT`, `pLDDT;PAE` or nothing."),
)

STRUCTURE_PATHS = Table(
    "structure_paths",
    "The order in which a published method visits a structure's residues.",
    gene=_GENE,
    structure=_STRUCTURE,
    method=_METHOD,
    insertion=_INSERTION,
    length=(REAL, "The path's length in angstroms."),
    kendall_tau=(INT, "Pairs of residues that are out of sequence order."),
    path=(TEXT, "The residues in order."),
)

STRUCTURE_TRACES = Table(
    "structure_traces",
    "The C-alpha trace of each structure that has a cluster with q < 0.1, for drawing.",
    gene=_GENE,
    structure=_STRUCTURE,
    residue=(INT, "Position in the protein."),
    x=(REAL, "Coordinate in angstroms."),
    y=(REAL, "Coordinate in angstroms."),
    z=(REAL, "Coordinate in angstroms."),
    confidence=(REAL, "pLDDT, from 0 to 100; empty for an experimental structure."),
    mutations=(INT, "Missense mutations on the residue."),
    samples=(INT, "Tumours with a non-silent mutation on the residue."),
    amino_acid=(TEXT, "The residue's amino acid, if a mutation there names it."),
)
