"""Result tables of the tests of domains."""

from oncoscale.tables import INT, REAL, TEXT, Table

_GENE = (TEXT, "Gene symbol.")
_DOMAIN = (TEXT, "The domain family's name in the reference.")
_POSITION = (INT, "The position in the family's alignment, which is made anew for each cohort.")
_MUTATIONS = (INT, "Missense mutations in the domain, one for each tumour and residue.")
_COUNT = (INT, "Those that the test counts: up to three on a residue, in the largest class of tumours.")
_EXPECTED = (REAL, "That count's expectation, given each gene's total.")

GENE_DOMAINS = Table(
    "gene_domains",
    "Each domain of each gene with a missense mutation, against the rest of the gene. Repeats count as one domain.",
    gene=_GENE,
    domain=_DOMAIN,
    start=(INT, "The first residue of its first copy."),
    end=(INT, "The last residue of its last copy."),
    copies=(INT, "Copies of the domain in the protein."),
    samples=(INT, "Tumours with a non-silent mutation in the domain."),
    mutations=_MUTATIONS,
    residues=(INT, "Residues in it that have a missense mutation."),
    count=_COUNT,
    expected=_EXPECTED,
    p=(REAL, "P-value for an excess, given the gene's number of mutations."),
    q=(
        REAL,
        "False discovery rate over this table, with more weight on genes that have an excess of mutations.",
    ),
)

DOMAIN_FAMILIES = Table(
    "domain_families",
    "Each domain family that is in two mutated genes, or has two mutated copies in one.",
    domain=_DOMAIN,
    genes=(INT, "Genes with the domain, other residues and a missense mutation."),
    mutations=_MUTATIONS,
    count=_COUNT,
    expected=_EXPECTED,
    p_enrichment=(REAL, "P-value for an excess in the domain over all these genes; empty for one gene."),
    p_position=(
        REAL,
        "The p-value of its best aligned position; empty if no two mutated copies could be aligned.",
    ),
    p=(REAL, "The smaller of the two, doubled if there are both."),
    q=(REAL, "False discovery rate over the families."),
    leading=(TEXT, "The genes with the most mutations in the domain, as `KRAS:480`."),
)

DOMAIN_POSITIONS = Table(
    "domain_positions",
    "Aligned positions at which several members of a domain family are mutated.",
    domain=_DOMAIN,
    position=_POSITION,
    copies=(INT, "Mutated copies of the domain that have this position."),
    mutated=(INT, "Those that are mutated at it."),
    expected=(REAL, "That number's expectation, given each copy's mutations."),
    mutations=(INT, "Missense mutations at the position, in its `members`."),
    p=(REAL, "P-value, allowing for the search of the whole family."),
    q=(REAL, "The family's q plus `p`."),
    members=(TEXT, "The mutated residues with their tumours, most first, as `NRAS:61 (85)`."),
)

DOMAIN_RESIDUES = Table(
    "domain_residues",
    "Each tested, mutated residue of the significant families, with its aligned position.",
    domain=_DOMAIN,
    position=_POSITION,
    gene=_GENE,
    residue=(INT, "The residue in that gene."),
    samples=(INT, "Tumours with a non-silent mutation there."),
    mutations=(INT, "Missense mutations there."),
    tested=(INT, "Those that the test counts: of the largest class of tumours."),
)
