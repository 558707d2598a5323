"""Result tables: pairs, sets of features, rules, and differences between groups."""

from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_GROUP = (TEXT, "The stage or other group; `all` is the whole cohort.")
_SAMPLES = (INT, "Tumours of the group with every member.")
_SUPPORT = (REAL, "Their share of the group's tumours that were assayed for every member.")
_Q = (REAL, "False discovery rate over every set that could have been formed, in all groups.")

PAIRS = Table(
    "pairs",
    "Every pair of features tested for mutual exclusivity and co-occurrence, with burden held equal.",
    a=(TEXT, "One feature."),
    b=(TEXT, "The other."),
    relation=(
        TEXT,
        "`exclusive` if they share fewer tumours than expected, else `co-occurring`. Of an explained pair, the "
        "relation that is explained.",
    ),
    both=(INT, "Tumours with both. The four counts are of tumours assayed for both."),
    a_only=(INT, "Tumours with only a."),
    b_only=(INT, "Tumours with only b."),
    neither=(INT, "Tumours with neither."),
    expected=(REAL, "Tumours with both by chance, given burden, hypermutation and strata."),
    odds_ratio=(REAL, "Of the four counts, with 0.5 added to each. It ignores burden and strata."),
    fisher_p=(REAL, "Fisher's two-sided test of the four counts. It ignores burden and strata."),
    p=(REAL, "Two-sided mid-p, with burden, hypermutation and strata held equal; 1 for a linked pair."),
    q=(REAL, "False discovery rate over all pairs, by their `weight`."),
    explained=(FLAG, "Significant only while what `explained_by` names is ignored."),
    explained_by=(TEXT, "`groups` (of `--by` or `--within`), `cancer type` or `hypermutation`."),
    ungrouped_expected=(REAL, "`expected` without the groups of `--by` and `--within` held equal."),
    ungrouped_p=(REAL, "`p` without those groups held equal."),
    ungrouped_q=(REAL, "`q` without those groups held equal."),
    weight=(REAL, "The pair's share of the error rate, over an even share. Common drivers get the most."),
    linked=(TEXT, "Why the pair cannot be a finding: `same gene`, `neighbours` or `position unknown`."),
)

ITEMSETS = Table(
    "itemsets",
    "Sets of features that occur together beyond chance; as published, every frequent set.",
    group=_GROUP,
    genes=(TEXT, "The members."),
    size=(INT, "How many members."),
    samples=_SAMPLES,
    support=_SUPPORT,
    unique=(FLAG, "Found in no other group of the same cancer, `all` aside."),
    expected=(REAL, "Tumours with every member by chance, given the rest of the set. Empty as published."),
    p=(REAL, "The largest p of any member against the rest of the set. Empty as published."),
    q=_Q,
)

RULES = Table(
    "rules",
    "Tumours with the antecedent tend to have the consequent. A rule is no evidence of order or cause.",
    group=_GROUP,
    antecedent=(TEXT, "The features on the left."),
    consequent=(TEXT, "The features on the right."),
    samples=_SAMPLES,
    support=_SUPPORT,
    confidence=(REAL, "The share of tumours with the antecedent that have the consequent."),
    lift=(REAL, "Confidence over the consequent's frequency. It ignores burden."),
    kulczynski=(REAL, "The mean of the confidences in both directions."),
    interchangeable=(FLAG, "The reverse rule passes the same thresholds."),
    unique=(FLAG, "Found in no other group of the same cancer, `all` aside."),
    drawn=(FLAG, "Part of the network. As published, that takes a Kulczynski measure above 0.7."),
    p=(REAL, "With burden and strata held equal: the set's p, or as published the weakest consequent's."),
    q=_Q,
)

EXPLAINED_SETS = Table(
    "explained_sets",
    "Sets that occur together only because their members favour the same cancer type or subtype.",
    genes=(TEXT, "The members."),
    samples=(INT, "Tumours with every member."),
    stratum=(TEXT, "The stratum that holds most of those tumours."),
    pooled_expected=(REAL, "Tumours with every member by chance, ignoring the strata."),
    pooled_q=(REAL, "False discovery rate, ignoring the strata."),
    expected=(REAL, "Tumours with every member by chance, within the strata."),
    within_p=(REAL, "The set's p within the strata."),
)

RULE_GROUPS = Table(
    "rule_groups",
    "How many sets and rules each group has. As published, beside what shuffled data gives.",
    group=_GROUP,
    samples=(INT, "Tumours in the group."),
    min_samples=(INT, "The fewest tumours that a set needs."),
    closed=(FLAG, "Only closed sets are listed: those that no larger set matches in support."),
    itemsets=(INT, "Sets."),
    maximal_itemsets=(INT, "As published, sets within no larger one. The paper's table calls these unique."),
    unique_itemsets=(INT, "Sets found in no other group."),
    rules=(INT, "Rules."),
    unique_rules=(INT, "Rules found in no other group."),
    shuffled_itemsets=(REAL, "Median number of sets in shuffles that keep every tumour's and gene's total."),
    shuffled_maximal_itemsets=(REAL, "Median number of maximal sets in the shuffles."),
    shuffled_unique_itemsets=(REAL, "Median number of unique sets in the shuffles."),
    shuffled_rules=(REAL, "Median number of rules in the shuffles."),
    shuffled_unique_rules=(REAL, "Median number of unique rules in the shuffles."),
    shuffled_rules_low=(REAL, "The 2.5% point of the shuffles' rules."),
    shuffled_rules_high=(REAL, "The 97.5% point. A shuffled count is empty where it is too large to reach."),
    excess_p=(REAL, "The share of shuffles with as many rules, counting the data as one of them."),
)

SET_SIZES = Table(
    "set_sizes",
    "How many sets of each size each group has.",
    group=_GROUP,
    size=(INT, "Members."),
    sets=(INT, "Sets of this size."),
    shuffled=(REAL, "Their median number in the shuffles. Only as published."),
)

GROUP_GENES = Table(
    "group_genes",
    "The gene-by-stage table: each feature's frequency in each group.",
    group=_GROUP,
    gene=(TEXT, "The feature. As published, the genes that are frequent in some group."),
    samples=(INT, "Tumours of the group that have it."),
    frequency=(REAL, "Their share of the group's tumours that were assayed for it."),
    frequent=(FLAG, "It reaches the group's least support."),
    sets=(INT, "The group's sets of two or more that hold it."),
)

TOP_GENE_SETS = Table(
    "top_gene_sets",
    "For the five commonest features of each group, how many sets of each size hold them.",
    group=_GROUP,
    gene=(TEXT, "The feature."),
    size=(INT, "Members of the set."),
    sets=(INT, "Sets of this size that hold the feature."),
)

DIFFERENCES = Table(
    "differences",
    "Features and sets in each group against the other groups, in the whole cohort and in each cancer type.",
    genes=(TEXT, "A feature, or the members of a set."),
    group=(TEXT, "The group. Of two groups, only the one with the excess is listed."),
    samples=(INT, "Tumours of the group that have it."),
    expected=(REAL, "How many would under the null of `p`."),
    frequency=(REAL, "Their share of the group's assayed tumours."),
    other_frequency=(REAL, "The same in the other groups together."),
    p=(
        REAL,
        "Two-sided mid-p within strata: `equal_burden_p`, but for a driver in a group that burden itself sets "
        "apart, the p with burden ignored.",
    ),
    q=(REAL, "False discovery rate. A gene or set that was chosen for its excess pays for that choice."),
    with_burden=(FLAG, "The frequencies differ (`any_burden_q`), but that is not shown at equal burden."),
    cancer_type=(TEXT, "The type within which the groups are compared, or `all`."),
    odds_ratio=(
        REAL,
        "In the group against the others, ignoring burden and strata: the conditional maximum-likelihood estimate, "
        "as in R's fisher.test. An empty cell makes it 0 or `inf`.",
    ),
    low=(REAL, "Lower end of its exact 95% interval."),
    high=(REAL, "Upper end of that interval."),
    fisher_p=(REAL, "Fisher's two-sided exact test of the same four counts."),
    equal_burden_p=(REAL, "The larger of the p with burden held equal and the p with it ignored."),
    any_burden_q=(REAL, "False discovery rate within strata, with burden ignored."),
)
