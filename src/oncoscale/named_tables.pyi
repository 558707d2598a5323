# Written by docs/stubs.py.

from collections.abc import Mapping
from typing import Literal, TypeAlias

import polars as pl

TableName: TypeAlias = Literal[
    "drivers",
    "drivers_by_group",
    "genes",
    "dnds",
    "characteristic_residuals",
    "characteristic_correlations",
    "characteristic_univariate",
    "characteristic_terms",
    "characteristic_models",
    "characteristic_trends",
    "characteristic_roles",
    "hotspots",
    "hotspot_genes",
    "hotspot_members",
    "doubtful_hotspots",
    "hotspot_validation",
    "structure_clusters",
    "joined_hotspots",
    "structure_genes",
    "structure_pairings",
    "structure_paths",
    "structure_traces",
    "gene_domains",
    "domain_families",
    "domain_positions",
    "domain_residues",
    "driver_mutations",
    "tumour_drivers",
    "drivers_per_tumour",
    "set_drivers",
    "signatures",
    "processes",
    "exposures",
    "tumour_processes",
    "catalogue",
    "signature_profiles",
    "extracted",
    "signature_links",
    "hotspot_processes",
    "pathways",
    "modules",
    "module_members",
    "module_edges",
    "module_samples",
    "module_tumours",
    "module_pairs",
    "module_gene_sets",
    "module_interactions",
    "module_subtypes",
    "set_tests",
    "pairs",
    "itemsets",
    "rules",
    "explained_sets",
    "rule_groups",
    "set_sizes",
    "group_genes",
    "top_gene_sets",
    "differences",
    "expression",
    "expression_genes",
    "expression_background",
    "expression_levels",
    "drugs",
    "drug_levels",
    "contrasts",
    "enrichment",
    "burden_associations",
    "cluster_shares",
    "transferred_clusters",
    "association_validation",
    "survival",
    "survival_contrasts",
    "survival_curves",
    "tumour_burden",
    "group_burden",
    "atlas_types",
    "samples",
    "clinical",
    "dropped",
    "spectrum",
    "proteins",
    "gene_aliases",
    "gene_mutations",
    "set_aside",
    "copy_number",
    "fusions",
    "event_gaps",
    "event_genes",
    "panel_genes",
    "domains",
]

class NamedTables:
    tables: Mapping[str, pl.DataFrame]
    drivers: pl.DataFrame
    drivers_by_group: pl.DataFrame
    genes: pl.DataFrame
    dnds: pl.DataFrame
    characteristic_residuals: pl.DataFrame
    characteristic_correlations: pl.DataFrame
    characteristic_univariate: pl.DataFrame
    characteristic_terms: pl.DataFrame
    characteristic_models: pl.DataFrame
    characteristic_trends: pl.DataFrame
    characteristic_roles: pl.DataFrame
    hotspots: pl.DataFrame
    hotspot_genes: pl.DataFrame
    hotspot_members: pl.DataFrame
    doubtful_hotspots: pl.DataFrame
    hotspot_validation: pl.DataFrame
    structure_clusters: pl.DataFrame
    joined_hotspots: pl.DataFrame
    structure_genes: pl.DataFrame
    structure_pairings: pl.DataFrame
    structure_paths: pl.DataFrame
    structure_traces: pl.DataFrame
    gene_domains: pl.DataFrame
    domain_families: pl.DataFrame
    domain_positions: pl.DataFrame
    domain_residues: pl.DataFrame
    driver_mutations: pl.DataFrame
    tumour_drivers: pl.DataFrame
    drivers_per_tumour: pl.DataFrame
    set_drivers: pl.DataFrame
    signatures: pl.DataFrame
    processes: pl.DataFrame
    exposures: pl.DataFrame
    tumour_processes: pl.DataFrame
    catalogue: pl.DataFrame
    signature_profiles: pl.DataFrame
    extracted: pl.DataFrame
    signature_links: pl.DataFrame
    hotspot_processes: pl.DataFrame
    pathways: pl.DataFrame
    modules: pl.DataFrame
    module_members: pl.DataFrame
    module_edges: pl.DataFrame
    module_samples: pl.DataFrame
    module_tumours: pl.DataFrame
    module_pairs: pl.DataFrame
    module_gene_sets: pl.DataFrame
    module_interactions: pl.DataFrame
    module_subtypes: pl.DataFrame
    set_tests: pl.DataFrame
    pairs: pl.DataFrame
    itemsets: pl.DataFrame
    rules: pl.DataFrame
    explained_sets: pl.DataFrame
    rule_groups: pl.DataFrame
    set_sizes: pl.DataFrame
    group_genes: pl.DataFrame
    top_gene_sets: pl.DataFrame
    differences: pl.DataFrame
    expression: pl.DataFrame
    expression_genes: pl.DataFrame
    expression_background: pl.DataFrame
    expression_levels: pl.DataFrame
    drugs: pl.DataFrame
    drug_levels: pl.DataFrame
    contrasts: pl.DataFrame
    enrichment: pl.DataFrame
    burden_associations: pl.DataFrame
    cluster_shares: pl.DataFrame
    transferred_clusters: pl.DataFrame
    association_validation: pl.DataFrame
    survival: pl.DataFrame
    survival_contrasts: pl.DataFrame
    survival_curves: pl.DataFrame
    tumour_burden: pl.DataFrame
    group_burden: pl.DataFrame
    atlas_types: pl.DataFrame
    samples: pl.DataFrame
    clinical: pl.DataFrame
    dropped: pl.DataFrame
    spectrum: pl.DataFrame
    proteins: pl.DataFrame
    gene_aliases: pl.DataFrame
    gene_mutations: pl.DataFrame
    set_aside: pl.DataFrame
    copy_number: pl.DataFrame
    fusions: pl.DataFrame
    event_gaps: pl.DataFrame
    event_genes: pl.DataFrame
    panel_genes: pl.DataFrame
    domains: pl.DataFrame
