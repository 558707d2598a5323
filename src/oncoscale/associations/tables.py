"""Result tables of the associations with expression, drug response and tumour type."""

from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_FEATURE = {
    "gene": (TEXT, "The feature's gene; for a module or a wide copy-number event, its genes."),
    "kind": (
        TEXT,
        "`gene` (any mutation), `hotspot`, `structure`, `domain`, `outside` (in no cluster), `module`, "
        "`amplification`, `deletion` or `fusion`.",
    ),
}
_GROUP = (TEXT, "The stratum tested, or `all`.")
_NAME = (TEXT, "The feature, such as `KRAS`, `KRAS:12-13` or `KRAS:outside`.")
_MEASURE = (TEXT, "What the responses are, such as `ln IC50` or `AUC`, if that is known.")
_BOX = {
    "low": (REAL, "5th percentile."),
    "lower_quartile": (REAL, "25th percentile."),
    "median": (REAL, "Median."),
    "upper_quartile": (REAL, "75th percentile."),
    "high": (REAL, "95th percentile."),
}

EXPRESSION = Table(
    "expression",
    "Each feature against the expression of all genes, and of each gene set.",
    group=_GROUP,
    feature=_NAME,
    gene_set=(TEXT, "The gene set, or `all` for every measured gene."),
    samples=(INT, "Tumours with the feature and with expression."),
    p=(
        REAL,
        "P-value that any gene differs in these tumours; for a gene set, that it moves more than the other genes. "
        "As published it is `p_brown`.",
    ),
    q=(
        REAL,
        "Weighted false discovery rate over the tests of all genes. For a gene set: over this feature's sets, and "
        "unless its test of all genes has q < 0.01, no lower than over all features' sets.",
    ),
    **_FEATURE,
    controls=(INT, "Tumours that were assayed and lack the feature."),
    measured=(INT, "Genes combined."),
    direction=(REAL, "Mean z of those genes; above 0, they tend to be higher with the feature."),
    leading_genes=(TEXT, "For a significant set: the five genes that moved most in its direction."),
    represented_by=(
        TEXT,
        "For a significant set: the stronger set that shares half of its moved genes, else itself.",
    ),
    p_self_contained=(
        REAL,
        "P-value that any gene of the set differs, whatever the other genes do. Where the sets list over 100,000 "
        "genes in all, only the most significant sets have it.",
    ),
    log10_p=(REAL, "log10 of `p`, which does not underflow."),
    p_brown=(REAL, "The paper's form of `p_self_contained`, by Empirical Brown's Method."),
    p_any=(REAL, "For a part of a gene: `p` of any mutation in the gene."),
    p_outside=(REAL, "For a part of a gene: `p` of the gene's mutations outside clusters."),
)

_GENE_EFFECT = (
    REAL,
    "Mean expression with the feature minus that of the rest, within strata and allowing for burden: a log2 fold "
    "change for counts, TPM or log2 values, else in the matrix's units.",
)

EXPRESSION_GENES = Table(
    "expression_genes",
    "Under `all`, every gene whose expression differs with a feature at q < 0.1. Under a significant set (and "
    "under `all` as published), its strongest 100 genes with q < 0.01 within it.",
    group=_GROUP,
    feature=_NAME,
    gene_set=(TEXT, "The gene set, or `all`."),
    target=(TEXT, "The gene whose expression differs."),
    direction=(TEXT, "`up` or `down` in the tumours with the feature."),
    z=(REAL, "The rank statistic; as published, its square is Kruskal-Wallis's H."),
    p=(REAL, "P-value of this gene."),
    q=(
        REAL,
        "False discovery rate within the gene set. Under `all`, unless the feature's test of all genes has q < 0.01, "
        "it is no lower than over all features.",
    ),
    effect=_GENE_EFFECT,
    effect_size=(REAL, "`effect` in standard deviations of the gene's expression within strata."),
    own=(FLAG, "Whether the target is the feature's own gene."),
    **_FEATURE,
)

EXPRESSION_BACKGROUND = Table(
    "expression_background",
    "For volcano plots: up to 150 of the genes that do not differ with a feature, at even steps of their ranking.",
    group=_GROUP,
    feature=_NAME,
    gene=_FEATURE["gene"],
    target=(TEXT, "The gene whose expression was tested."),
    effect=_GENE_EFFECT,
    p=(REAL, "P-value of this gene."),
)

#: The samples without any of a gene's features.
WILD_TYPE, NO_DRIVER = "wild type", "no likely driver"
_LEVEL_OF = (TEXT, f"A feature of the gene, or `{WILD_TYPE}`; with `--drivers-only`, `{NO_DRIVER}`.")
EXPRESSION_LEVELS = Table(
    "expression_levels",
    "Expression by cluster: the spread of a mutated gene's own expression and of its strongest targets.",
    group=_GROUP,
    gene=(TEXT, "The mutated gene."),
    target=(TEXT, "The gene whose expression is summarised."),
    feature=_LEVEL_OF,
    samples=(INT, "Tumours summarised."),
    **_BOX,
    q=(REAL, "The feature's `q` for this target in `expression_genes`, if it is listed."),
)

DRUGS = Table(
    "drugs",
    "Each feature against the response to each drug.",
    feature=_NAME,
    drug=(TEXT, "The drug."),
    samples=(INT, "Samples with the feature and a response."),
    effect=(
        REAL,
        "Mean response with the feature minus that of the rest, within strata and allowing for burden.",
    ),
    p=(REAL, "P-value of the rank test."),
    q=(REAL, "False discovery rate over all features and drugs, each test weighted by `weight`."),
    response=(TEXT, "`more sensitive` or `more resistant` with the feature, if the measure is known."),
    measure=_MEASURE,
    drug_id=(TEXT, "With `--drug-names`: the drug as the table of responses names it."),
    acts_on=(TEXT, "With `--drug-names`: the drug's targets, if that table has them."),
    weight=(REAL, "The test's prior weight, which averages 1 under the null."),
    **_FEATURE,
    controls=(INT, "Samples that were assayed, lack the feature and have a response."),
    median_shift=(REAL, "Median response with the feature minus that of the rest, without regard to strata."),
    effect_size=(REAL, "`effect` in standard deviations of the response within strata."),
    p_any=(REAL, "For a part of a gene: `p` of any mutation in the gene."),
    p_outside=(REAL, "For a part of a gene: `p` of the gene's mutations outside clusters."),
)

DRUG_LEVELS = Table(
    "drug_levels",
    "Drug response by cluster: its spread for each gene's most strongly associated drugs.",
    gene=(TEXT, "The mutated gene."),
    drug=(TEXT, "The drug."),
    feature=_LEVEL_OF,
    samples=(INT, "Samples summarised."),
    **_BOX,
    q=(REAL, "The feature's `q` for this drug, if it was tested."),
    measure=_MEASURE,
)

CONTRASTS = Table(
    "contrasts",
    "Two parts of one gene tested directly against each other, in the tumours that have exactly one.",
    group=_GROUP,
    gene=(TEXT, "The gene."),
    a=(TEXT, "One cluster."),
    b=(TEXT, "Another cluster, or the mutations outside clusters."),
    outcome=(TEXT, "`expression` or `drug`."),
    target=(TEXT, "The gene set (`all` for every gene) or the drug."),
    samples_a=(INT, "Tumours with `a` alone."),
    samples_b=(INT, "Tumours with `b` alone."),
    effect=(REAL, "`a` minus `b`: the mean z of the genes, or the difference in response."),
    p=(REAL, "P-value for a difference between the two, by the test of `expression` or `drugs`."),
    q=(REAL, "False discovery rate over the contrasts with all genes, with gene sets or with drugs."),
    response=(
        TEXT,
        "For a drug whose measure is known: whether `a` is `more sensitive` or `more resistant`.",
    ),
)

ENRICHMENT = Table(
    "enrichment",
    "Each feature's enrichment in each tumour type or clinical group.",
    feature=_NAME,
    group=(TEXT, "The tumour type, or the value of `--by`."),
    odds_ratio=(
        REAL,
        "Odds of the feature in the group over its odds in the rest (0.5 added if a cell is 0).",
    ),
    p=(REAL, "P-value for more tumours of the group than chance gives."),
    q=(REAL, "Weighted false discovery rate over all features and groups."),
    **_FEATURE,
    samples=(INT, "Tumours of the group with the feature."),
    assayed=(INT, "Tumours of the group assayed for it."),
    expected=(REAL, "Tumours expected under the null of `p`."),
    p_fisher=(REAL, "One-sided Fisher's exact test, which ignores that groups differ in burden."),
    p_within_gene=(REAL, "For a part of a gene: Fisher's test among the tumours mutated in that gene."),
)

BURDEN_ASSOCIATIONS = Table(
    "burden_associations",
    "Associations that hold only when mutation burden is ignored, for features that go with it: the strongest 20 of "
    "each. Burden may be the biology, as with mismatch repair, or may be all that there is.",
    feature=_NAME,
    outcome=(TEXT, "`expression`, `drug` or `group`."),
    target=(TEXT, "The gene, the drug or the group."),
    direction=(
        TEXT,
        "`up` or `down` with the feature: the expression, the response, or the share in the group.",
    ),
    samples=(INT, "Tumours with the feature and with the outcome."),
    p=(REAL, "P-value of the rank test, with burden ignored."),
    q=(REAL, "Weighted false discovery rate over these features and this kind of outcome."),
    burden_z=(
        REAL,
        "The rank statistic of these tumours' mutations in other genes; above 0, they have more.",
    ),
    **_FEATURE,
)

CLUSTER_SHARES = Table(
    "cluster_shares",
    "Each group's share of mutations that lie in clusters, over the genes that have one.",
    group=(TEXT, "The tumour type, or the value of `--by`."),
    mutations=(INT, "Mutated genes, counted once in each tumour."),
    in_clusters=(INT, "Those with a mutation in a cluster."),
    share=(REAL, "`in_clusters` / `mutations`."),
)

TRANSFERRED_CLUSTERS = Table(
    "transferred_clusters",
    "Clusters found in another cohort: are this cohort's mutations enriched in them?",
    feature=(TEXT, "The cluster, `GENE:clusters` for all of a gene's together, or `all` for every gene's."),
    gene=(TEXT, "Its gene."),
    mutations=(INT, "This cohort's non-silent mutations in the cluster."),
    gene_mutations=(INT, "Those with a residue anywhere in the gene."),
    expected=(REAL, "Expected in the cluster, given that number."),
    p=(REAL, "P-value for enrichment."),
    q=(REAL, "False discovery rate over the rows other than `all`."),
    p_uniform=(REAL, "The binomial p-value, which takes every residue to mutate equally."),
)

ASSOCIATION_VALIDATION = Table(
    "association_validation",
    "Split-half cross-validation: associations found in one half of the tumours, tested in the other.",
    group=_GROUP,
    feature=_NAME,
    outcome=(TEXT, "`expression` or `drug`."),
    target=(TEXT, "The gene set (`all` for every gene) or the drug."),
    half=(INT, "The half, 1 or 2, in which the association was significant."),
    p=(REAL, "P-value in that half."),
    p_held_out=(REAL, "P-value of the same feature in the other half, if enough tumours have it there."),
    replicated=(FLAG, "Whether `p_held_out` is below 0.05, with the same sign if the test has one."),
    q_held_out=(REAL, "False discovery rate of the same feature in the other half."),
    kind=_FEATURE["kind"],
    matched=(
        TEXT,
        "For a cluster: the other half's own cluster that overlaps it by half, with the smallest p.",
    ),
    p_matched=(REAL, "P-value of that cluster in its half."),
    conserved=(FLAG, "For a cluster: whether `matched` has q < 0.1 in its half, with the same sign."),
)
