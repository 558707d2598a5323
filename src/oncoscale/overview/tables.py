"""Result tables that describe the cohort, so that a saved folder can be drawn again."""

from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_SAMPLE = (TEXT, "The tumour.")
_EVENT = (TEXT, "The amplification (A), deletion (D) or fusion (F).")
_GENE = (TEXT, "Gene symbol.")

SAMPLES = Table(
    "samples",
    "Every tumour, also those without a mutation.",
    sample=_SAMPLE,
    stratum=(TEXT, "The group within which the tumour is compared."),
    burden=(INT, "Coding mutations, silent ones included."),
    counted=(FLAG, "False for a hypermutated tumour, which is tested against the background of its class."),
    hypermutation=(
        TEXT,
        "The class of a hypermutated tumour: `mismatch_repair`, `POLE` or `other`; else `none`.",
    ),
    panel=(TEXT, "The gene panel; empty for an exome."),
    has_copy_number=(FLAG, "Whether copy number was measured."),
    has_fusions=(FLAG, "Whether fusions were looked for."),
    gaps=(TEXT, "Names the rows of `event_gaps` that apply to the tumour."),
)

CLINICAL = Table(
    "clinical",
    "The clinical values that an oncoplot can show: columns of numbers, or of at most 60 categories.",
    column=(TEXT, "The clinical column."),
    sample=_SAMPLE,
    value=(TEXT, "The tumour's value. A missing value has no row."),
)

DROPPED = Table(
    "dropped",
    "Rows of the input that were not used.",
    reason=(TEXT, "Why they were dropped."),
    rows=(INT, "How many."),
)

SPECTRUM = Table(
    "spectrum",
    "The kept mutations, counted by effect and by base substitution.",
    kind=(TEXT, "`effect` or `substitution`."),
    change=(TEXT, "The effect, or the substitution as read on the strand with C or T."),
    mutations=(INT, "How many."),
)

PROTEINS = Table(
    "proteins",
    "The mutated genes. Past 3 million mutations: those with a finding, then the most often mutated.",
    gene=_GENE,
    samples=(INT, "Tumours with a non-silent mutation in the gene."),
    length=(
        INT,
        "Residues, as the input or the reference states; else estimated. At least the last one mutated.",
    ),
)

GENE_ALIASES = Table(
    "gene_aliases",
    "Other symbols of the genes in `proteins`, by which the report's search finds them.",
    gene=_GENE,
    alias=(TEXT, "An earlier, later or informal symbol."),
)

GENE_MUTATIONS = Table(
    "gene_mutations",
    "The somatic non-silent mutations of the genes in `proteins`. Calls that are set aside are in `set_aside`.",
    gene=_GENE,
    sample=_SAMPLE,
    effect=(TEXT, "The effect on the protein."),
    residue=(INT, "The first residue changed."),
    protein_change=(TEXT, "The change."),
    uniprot=(TEXT, "The UniProt entry that holds the residue; needs a reference with UniProt's sequences."),
    uniprot_residue=(INT, "The residue's number there, which differs if the input uses another isoform."),
)

SET_ASIDE = Table(
    "set_aside",
    "The coding calls that are judged germline or artefacts. No test, frequency or figure counts them.",
    gene=_GENE,
    sample=_SAMPLE,
    effect=(TEXT, "The effect on the protein."),
    protein_change=(TEXT, "The change."),
    chrom=(TEXT, "The chromosome."),
    pos=(INT, "The position, as in a MAF."),
    ref=(TEXT, "The reference allele."),
    alt=(TEXT, "The called allele."),
    verdict=(TEXT, "`germline` or `artefact`, whichever is the likelier."),
    probability=(REAL, "The fitted probability that the change is one or the other, and not somatic."),
    reason=(TEXT, "The signs that the change shows."),
)

COPY_NUMBER = Table(
    "copy_number",
    "Each tumour's copy-number events.",
    event=_EVENT,
    sample=_SAMPLE,
)

FUSIONS = Table(
    "fusions",
    "Each tumour's fusions and structural variants, as an event of each of their genes.",
    event=_EVENT,
    sample=_SAMPLE,
    fusion=(TEXT, "The genes that are joined, as in `EML4::ALK`; one gene if no other is named."),
    leading=(
        FLAG,
        "False if the partner is fused in more tumours, and stands for this event in the analyses.",
    ),
)

EVENT_GAPS = Table(
    "event_gaps",
    "The events that are unknown in tumours which were assayed for others of their kind.",
    gaps=(TEXT, "As in `samples`."),
    event=_EVENT,
)

EVENT_GENES = Table("event_genes", "The genes in each event.", event=_EVENT, gene=_GENE)

PANEL_GENES = Table(
    "panel_genes",
    "What each panel assays. A tumour's state is unknown for a gene outside its panel.",
    panel=(TEXT, "The gene panel."),
    gene=_GENE,
)

DOMAINS = Table(
    "domains",
    "The reference's domains for the genes in `proteins`.",
    gene=_GENE,
    domain=(TEXT, "The domain's name."),
    start=(INT, "First residue."),
    end=(INT, "Last residue."),
)
