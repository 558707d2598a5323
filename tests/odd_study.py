"""A small simulated study with every input, in which each kind of name is markup, a path or a formula."""

import polars as pl

from oncoscale.reference.build import build_reference
from oncoscale.signatures.classes import CLASSES
from oncoscale.signatures.sets import built_in
from oncoscale.simulate import simulate_cohort, simulate_genome

MARKUP = "</script><img/src=x/onerror=alert(1)>'&{{7*7}}"
GROUP, SIGNATURE, DOMAIN, GENE_SET = (f"=../{kind}{MARKUP}" for kind in "RSDP")
#: A symbol is read in capitals, and without anything in brackets.
GENE = "=../G</SCRIPT><IMG/SRC=X>"
SAMPLE = f"@{MARKUP}"


def write_study(folder):
    """Write its files, and return the words with which a command reads them."""
    genome = simulate_genome(2500)
    simulation = simulate_cohort(120, all_inputs=True, genome=genome)
    gene = simulation.truth.filter(kind="survival")["feature"].item()
    drivers = simulation.truth.filter(kind="oncogene")["feature"].to_list()
    sample = pl.col("Tumor_Sample_Barcode").str.replace("SAMPLE", SAMPLE, literal=True)
    genes = genome.genes.select(
        pl.col("gene").replace(gene, GENE),
        "length",
        uniprot=pl.format("P{}", pl.int_range(pl.len()) + 10_000),
        sequence=pl.Series(["".join(genome.protein(row)) for row in range(len(genome.genes))]),
    )
    known = built_in()
    names = [SIGNATURE if name == "SBS2" else name for name in known.names]
    tables = {
        "mutations.maf": simulation.maf.with_columns(sample, pl.col("Hugo_Symbol").replace(gene, GENE)),
        "clinical.tsv": simulation.clinical.with_columns(
            sample, arm=pl.when(pl.col("stage") == "IV").then(pl.lit(GROUP)).otherwise(pl.lit("-other"))
        ),
        "signatures.tsv": pl.DataFrame(known.values.T, names, orient="row").insert_column(
            0, pl.Series("Type", CLASSES)
        ),
        "sets.tsv": pl.DataFrame({"gene_set": GENE_SET, "gene": [GENE, *drivers]}),
        "proteins.tsv": genes,
        "domains.tsv": genes.filter(pl.col("gene").is_in([GENE, *drivers])).select(
            "gene", domain=pl.lit(DOMAIN), start=20, end=pl.col("length") // 2
        ),
    }
    for name, table in tables.items():
        table.write_csv(folder / name, separator="\t")
    build_reference(
        folder / "reference",
        build="GRCh37",
        lengths=[folder / "proteins.tsv"],
        domains=[folder / "domains.tsv"],
    )
    return [
        folder / "mutations.maf",
        *("--clinical", folder / "clinical.tsv"),
        *("--reference", folder / "reference"),
        *("--signatures", folder / "signatures.tsv"),
    ]
