"""On real cohorts, sentences and figures say what the tables hold, and a residue has one count."""

import functools
import re

import polars as pl
import pytest
from scene import drawn
from shared_data import shared, tcga

import oncoscale
from oncoscale.report.findings import topics
from oncoscale.report.wording import NoFinding, say
from oncoscale.structure.plots import model

FOUND = pl.col("q") < 0.1
#: A feature's name as the tables have it, and what Vega or Python write for a value that is missing.
CODES = re.compile(r"\w:(\d|3D|outside)|\([ADF]\)|\w\|\w|undefined|NaN|None\b(?! of)|1\.0e-300")


def structures(*accessions):
    return [shared(f"structures/alphafold/AF-{name}-F1-model_v6.pdb.gz") for name in accessions]


@functools.cache
def results_of(name):
    if name == "LUAD":
        return oncoscale.run(
            tcga(name, clinical=True),
            expression=shared("associations/expression/LUAD.zscores.tsv.gz"),
            gene_sets=shared("associations/nci_pid.gmt"),
            structures=structures("P01116", "P04637"),
        )
    if name == "COAD":
        return oncoscale.run(tcga(name, clinical=True), structures=structures("P15056", "P42336"))
    if name == "GDSC":
        folder = shared("associations/gdsc")
        lines = pl.read_csv(folder / "cell_lines.tsv", separator="\t", infer_schema=False).filter(
            sequenced="1"
        )
        cohort = oncoscale.read(folder / "mutations.tsv.gz", clinical=lines, columns={"sample": "cosmic_id"})
        return oncoscale.run(cohort, drugs=folder / "ln_ic50.tsv.gz", by="tissue_group")
    return oncoscale.run(oncoscale.read(shared("formats/cbioportal/lung_msk_2017")))


def sentences(results):
    return {
        topic.table: list(topic.write(results))
        for section, topic in topics()
        if section != "mutations" and len(results.tables.get(topic.table, ()))
    }


def plain(sentence):
    return say("{}", sentence).striptags()


def counts(results):
    """For each table, the numbers that its sentences must give: a pattern, and the count where it is not zero."""
    empty = pl.DataFrame()

    def found(name, *conditions, **equal):
        return results.tables[name].filter(FOUND, *conditions, **equal) if name in results.tables else empty

    pairs, modules, sets = results.pairs, results.modules.filter(pl.col("p") < 0.1), found("itemsets")
    unexplained = results.differences.filter(
        pl.col("with_burden").any().over("genes"), ~FOUND.any().over("genes")
    )
    wanted = {
        "drivers": {
            "# genes are called drivers": len(found("drivers")),
            "Of # genes tested": len(results.drivers),
            r"strong \(q < 0.01\) for #": len(found("drivers", pl.col("q") < 0.01)),
            r"marginal \(q < 0.1\) for #": len(found("drivers", pl.col("q") >= 0.01)),
            "# drivers? (?:is|are) new": len(found("drivers", "new")),
            "# drivers? (?:is|are) called only": len(found("drivers", pl.col("q_alone") >= 0.1)),
        },
        "drivers_by_group": {"give # calls": len(found("drivers_by_group"))},
        "hotspots": {
            "in # hotspots": len(found("hotspots")),
            "of # genes": found("hotspots")["gene"].n_unique(),
        },
        "structure_clusters": {"form # clusters": len(found("structure_clusters"))},
        "modules": {
            "# sets? of genes": len(modules),
            "(?:# of them|It) looks? like": modules["split_by"].count(),
        },
        "pairs": {
            "[Oo]f # tested": pairs["linked"].null_count(),
            "# pairs? (?:is|are) mutually": len(found("pairs", relation="exclusive")),
            "# pairs? co-occur": len(found("pairs", relation="co-occurring")),
            "# other pairs? (?:is|are) significant only if hyper": len(
                pairs.filter(~FOUND, explained_by="hypermutation")
            ),
        },
        "itemsets": {"(?:apart from|^) ?(?:#|one) (?:that|sets?) ": len(sets)},
        "differences": {
            "show # differences?": len(found("differences")),
            "frequencies of # ": unexplained["genes"].n_unique(),
        },
        "expression": {
            "have # associations with expression": len(found("expression")),
            "# with all genes": len(found("expression", gene_set="all")),
            "# with a gene set": len(found("expression", pl.col("gene_set") != "all")),
            "by gene, they have # ": len(found("expression_genes", gene_set="all")),
        },
        "drugs": {"have # associations": len(found("drugs"))},
        "enrichment": {"In # cases?": len(found("enrichment"))},
        "burden_associations": {"# further": len(results.tables.get("burden_associations", ()))},
        "contrasts": {"matters in # ": len(found("contrasts"))},
        "survival_contrasts": {"matters in # ": len(found("survival_contrasts"))},
        "survival": {"In all, # of": len(found("survival", endpoint="OS"))},
    }
    return {name: own for name, own in wanted.items() if len(results.tables.get(name, ()))}


@pytest.mark.parametrize("name", ["LUAD", "COAD", "GDSC", "panel"])
def test_sentences_count_their_tables_rows(name):
    results = results_of(name)
    said = sentences(results)
    for table, patterns in counts(results).items():
        text = " ".join(map(plain, said[table]))
        for pattern, count in patterns.items():
            match = re.search(pattern.replace("#", r"([\d,]+)"), text)
            assert (int((match[1] or "1").replace(",", "")) if match else 0) == count, (pattern, text)
    for table, own in said.items():
        assert not CODES.search(" ".join(map(plain, own))), own
        assert all(plain(sentence).endswith(".") for sentence in own)
        if all(isinstance(sentence, NoFinding) for sentence in own):
            assert plain(own[0]).startswith("No ")
            assert (
                table == "itemsets"
                or "q" not in results.tables[table]
                or results.tables[table].filter(FOUND).is_empty()
            )


@pytest.mark.parametrize("name", ["LUAD", "COAD", "GDSC"])
def test_named_results_have_their_rows_numbers(name):
    results = results_of(name)
    said = {table: plain(own[0]) for table, own in sentences(results).items()}
    shares = re.findall(r"(\w+) \((?:mutated in )?(\d+)%", said["drivers"])
    assert len(shares) == 6
    for gene, share in shares:
        assert int(share) == round(100 * results.drivers.filter(FOUND, gene=gene)["frequency"].item())
    spots = re.findall(r"(\w+) residues? ([\d–]+) \((\d+) tumours\)", said["hotspots"])
    assert len(spots) == 3
    for gene, span, tumours in spots:
        assert (
            int(tumours)
            == results.hotspots.filter(feature=f"{gene}:{span.replace('–', '-')}")["samples"].item()
        )


@pytest.mark.parametrize("name", ["LUAD", "COAD"])
def test_a_residue_has_one_count_in_every_table_and_figure(name):
    results = results_of(name)

    def tumours(gene, residues):
        calls = results.gene_mutations.filter(pl.col("residue").is_in(list(residues)), gene=gene)
        return calls["sample"].n_unique()

    for row in results.hotspots.to_dicts():
        assert row["samples"] == tumours(row["gene"], range(row["start"], row["end"] + 1))
        assert 0 < row["tested"] <= row["mutations"]
    for row in (*results.structure_clusters.to_dicts(), *results.joined_hotspots.to_dicts()):
        assert row["samples"] == tumours(row["gene"], map(int, row["residues"].split(";")))
        assert row.get("tested", 0) <= row["mutations"]
    gene, site, count = {"LUAD": ("KRAS", "G12", 143), "COAD": ("BRAF", "V600", 46)}[name]
    heads = {
        head["tooltip"]["Residue"]: head["tooltip"]["Tumours"]
        for head in drawn(results.plot("lollipop", gene=gene).spec, "symbol")
    }
    spheres = {sphere["name"]: sphere["count"] for sphere in model(results.tables, gene=gene)["sites"]}
    assert spheres[site] == count
    assert all(
        heads[int(sphere[1:])] == own == tumours(gene, [int(sphere[1:])]) for sphere, own in spheres.items()
    )


def test_a_lollipop_has_the_whole_protein_and_names_each_hotspot():
    results = results_of("LUAD")
    assert results.plot("lollipop", gene="TP53").spec["datasets"]["protein"][0]["length"] == 393
    named = {
        gene: {text["text"] for text in drawn(results.plot("lollipop", gene=gene).spec, "text")}
        for gene in ("KRAS", "EGFR")
    }
    assert {"G12", "G13", "Q61"} <= named["KRAS"] and {"E746 del", "L858R"} <= named["EGFR"]


#: Figures that name features, each with a cohort that has clusters or events for it.
NAMING = {
    "LUAD": ("cluster_survival", "gene_set_heat_map", "volcano", "expression_by_cluster", "contact_map"),
    "GDSC": ("enrichment", "drug_response"),
    "panel": (
        "pairs",
        "rule_network",
        "module_oncoprint",
        "module_matrix",
        "module_graph",
        "odds_ratios",
        "group_genes",
    ),
}


@pytest.mark.parametrize("name", NAMING)
def test_figures_and_their_tooltips_are_in_plain_words(name):
    for figure in map(results_of(name).plot, NAMING[name]):
        texts = re.findall(r">([^<]+)<", figure._repr_svg_())
        texts += {str(mark["tooltip"]) for mark in drawn(figure.spec) if "tooltip" in mark}
        assert [text for text in texts if CODES.search(text)] == [], figure


def test_a_drug_figure_says_which_way_is_sensitive_and_gives_q():
    results = results_of("GDSC")
    picture = results.plot("drug_response", gene="BRAF")._repr_svg_()
    assert "ln IC50" in picture and "← more sensitive" in picture
    assert f"q = {results.drugs.filter(feature='BRAF:600')['q'].min():.1e}".replace("e-0", "e-") in picture


def test_the_gene_set_map_points_each_finding_up_or_down():
    marks = drawn(results_of("LUAD").plot("gene_set_heat_map").spec, "symbol")
    signs = {(mark["shape"], mark["tooltip"]["Mean z"][0] == "−") for mark in marks}
    assert signs == {("triangle-up", False), ("triangle-down", True)}
