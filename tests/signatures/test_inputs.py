import numpy as np
import polars as pl
import pytest
from reference_files import fasta, gtf, invent, write
from signature_inputs import catalogue, draw
from typer.testing import CliRunner

import oncoscale
from oncoscale.cli.app import build
from oncoscale.cohort.codons import reverse_complement
from oncoscale.errors import InputError, OncoscaleError
from oncoscale.io.catalogues import is_catalogue
from oncoscale.io.class_tables import read_counts
from oncoscale.reference.build import build_reference
from oncoscale.report.findings import findings
from oncoscale.signatures.catalogue import count_classes
from oncoscale.signatures.classes import CLASSES
from oncoscale.simulate import simulate_cohort, simulate_genome

COUNTS = draw({"SBS2": np.arange(12) % 2 * 0.7}, np.full(12, 200), np.random.default_rng(0))
TABLE = catalogue(COUNTS)
GENOME, GENES = invent(6)


def command(*words):
    done = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def relabelled(**spellings):
    columns = {name: [spelling.format(*label) for label in CLASSES] for name, spelling in spellings.items()}
    return pl.DataFrame(columns).hstack(TABLE.drop("Type"))


@pytest.mark.parametrize(
    "table",
    [
        TABLE.reverse(),
        TABLE.with_columns(pl.col("Type").str.to_lowercase()),
        TABLE.with_columns(Total=1),
        TABLE.select(pl.exclude("Type"), "Type"),
        TABLE.with_columns(
            change=pl.col("Type").str.slice(2, 3), remark=pl.when(pl.col("T003") > 2).then(pl.lit("high"))
        ),
        TABLE.with_row_index(""),
        relabelled(a="{2}>{4}", b="{0}{2}{6}").select(pl.exclude("a", "b"), "a", "b"),
        relabelled(a="{2}>{4}", b="{0}{2}{6}"),
        relabelled(a="{2}>{4}", b="{0}{2}{6}", c="{0}[{2}>{4}]{6}"),
        relabelled(a="{0}{2}{6}>{0}{4}{6}"),
        relabelled(a="{0}.{2}.{4}.{6}"),
        TABLE.drop("Type").transpose(include_header=True, header_name="sample", column_names=CLASSES),
    ],
)
def test_catalogues_as_tools_write_them(table, tmp_path):
    table.write_csv(tmp_path / "counts.csv")
    assert is_catalogue(tmp_path / "counts.csv")
    found = read_counts(tmp_path / "counts.csv")
    assert found.names == TABLE.columns[1:]
    assert (found.values == COUNTS).all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[1:], r"each of the 96 classes once, but has A\[C>A\]A 0 times"),
        (pl.concat([TABLE, TABLE[:1]]), "2 times"),
        (TABLE.with_columns(T003=pl.int_range(96) - 1), "line 2: has '-1' where a number"),
        (TABLE.with_columns(T003=pl.when(pl.int_range(96) != 5).then(1)), "line 7: has an empty cell"),
        (TABLE.with_columns(pl.exclude("Type") / 200), "holds fractions"),
        (TABLE.select("Type"), "has no sample"),
        (TABLE.drop("Type"), "is no table of the 96 classes"),
    ],
)
def test_faulty_catalogues_are_refused(table, message, tmp_path):
    table.write_csv(tmp_path / "counts.tsv", separator="\t")
    with pytest.raises(InputError, match=message):
        oncoscale.read_catalogue(tmp_path / "counts.tsv")


def test_a_catalogue_as_input_is_chosen_grouped_and_drawn(tmp_path):
    TABLE.write_csv(tmp_path / "counts.csv")
    TABLE.reverse().select("Type", *TABLE.columns[:0:-1]).write_csv(tmp_path / "turned.csv")
    pl.DataFrame({"sample": TABLE.columns[1:], "arm": ["a", "b"] * 6}).write_csv(tmp_path / "arms.csv")
    for name in ("counts", "turned"):
        options = ("--clinical", tmp_path / "arms.csv", "--by", "arm", "--extract", "-o", tmp_path / name)
        said = command("signatures", tmp_path / f"{name}.csv", *options)
    assert "SBS2 (APOBEC) in b (" in said
    for file in (tmp_path / "counts").glob("*.tsv"):
        assert file.read_bytes() == (tmp_path / "turned" / file.name).read_bytes()
    results = oncoscale.load(tmp_path / "counts")
    for figure in ("exposures", "processes", "profiles", "extracted", "signature_links"):
        assert "<svg" in results.plot(figure)._repr_svg_()
    command("report", tmp_path / "counts")
    own = oncoscale.read_catalogue(TABLE, signatures=tmp_path / "counts" / "extracted_signatures.tsv")
    assert oncoscale.find_signatures(own).tumour_processes["cosine"].min() > 0.8
    chosen = oncoscale.read_catalogue(TABLE, where="main_process=APOBEC")
    assert chosen.samples["sample"].to_list() == TABLE.columns[2::2]
    with pytest.raises(OncoscaleError, match="--cna does not go with an INPUT that is a catalogue"):
        command("signatures", tmp_path / "counts.csv", "--cna", tmp_path / "arms.csv", "-o", tmp_path / "no")


def calls_at(positions, genome=GENOME):
    """Substitutions of one tumour, and their counts by class, worked out one by one."""
    rows, counts = [], np.zeros(96)
    for pos in positions:
        bases = genome[pos - 2 : pos + 1]
        alt = "ACGT".replace(bases[1], "")[pos % 3]
        rows.append(("T1", "chr1", pos, bases[1], alt, bases))
        bases, alt = (bases, alt) if bases[1] in "CT" else map(reverse_complement, (bases, alt))
        counts[CLASSES.index(f"{bases[0]}[{bases[1]}>{alt}]{bases[2]}")] += 1
    return pl.DataFrame(rows, ["sample", "chrom", "pos", "ref", "alt", "context"], orient="row"), counts


def annotated(calls):
    """Every other call has no gene."""
    genic = pl.col("pos") % 2 == 0
    effect = pl.when(genic).then(pl.lit("Missense_Mutation")).otherwise(pl.lit("IGR"))
    return calls.with_columns(gene=pl.when(genic).then(pl.lit("TP53")), effect=effect, build=pl.lit("GRCh38"))


def test_a_context_column_and_a_genome_give_the_same_classes_with_or_without_genes(tmp_path):
    (calls, counts), genome = (
        calls_at(range(10, 700, 7)),
        write(tmp_path, g=fasta([("1", GENOME.lower())]))["g"],
    )
    bare = calls.drop("context")
    assert (count_classes(oncoscale.read(annotated(calls))).counts == counts).all()
    assert (count_classes(oncoscale.read(annotated(bare), genome=genome)).counts == counts).all()
    bare.write_csv(tmp_path / "bare.csv")
    command("signatures", tmp_path / "bare.csv", "--genome", genome, "-o", tmp_path / "out")
    found = oncoscale.load(tmp_path / "out").catalogue
    assert dict(found["change", "mutations"].rows()) == {
        name: n for name, n in zip(CLASSES, counts, strict=True) if n
    }


def test_the_reference_gives_the_classes_of_coding_calls(tmp_path):
    files = write(tmp_path, annotation=gtf(GENES), genome=fasta([("chr1", GENOME)]))
    reference = build_reference(tmp_path / "reference", build="GRCh38", **files)
    calls, counts = calls_at(
        [pos for start, end in reference.exons["start", "end"].rows() for pos in range(start, end, 9)]
    )
    assert (count_classes(oncoscale.read(calls.drop("context"), reference=reference)).counts == counts).all()


def test_contexts_of_another_build_are_an_error_that_names_it(tmp_path):
    calls = annotated(calls_at(range(10, 700, 7))[0])
    genome = write(tmp_path, g=fasta([("chr1", GENOME[3:])]))["g"]
    with pytest.raises(InputError, match="the calls are GRCh38, so these bases are probably from GRCh37"):
        oncoscale.read(calls.drop("context"), genome=genome)
    with pytest.raises(InputError, match="probably from GRCh37"):
        oncoscale.find_signatures(oncoscale.read(calls.with_columns(pl.col("context").reverse())))


def test_a_panels_hotspots_do_not_shape_its_spectrum():
    calls = annotated(calls_at([10, 20, 30, 40, 50, 60])[0])
    shared = pl.concat(calls[[0, row]].with_columns(sample=pl.lit(f"T{row}")) for row in range(1, 6))
    assert count_classes(oncoscale.read(shared, panel={"small": ["TP53"]})).counts.sum() == 5


@pytest.fixture(scope="module")
def simulation():
    return simulate_cohort(120, scenario="pooled", all_inputs=True, genome=simulate_genome(1500))


def test_signatures_join_the_rest(simulation):
    cohort = simulation.cohort()
    main = cohort.column("main_process")
    chosen = cohort.samples["sample"].filter(main == "APOBEC").to_list()
    planted = simulation.truth.filter(feature="APOBEC")["samples"].item()
    assert len(chosen) > 20 and set(chosen) <= set(planted)
    assert cohort.subset("main_process=APOBEC").samples["sample"].to_list() == chosen
    # Half of those tumours get a mutation in one more gene.
    extra = simulation.maf.filter(Variant_Classification="Missense_Mutation")[: len(chosen) // 2]
    extra = extra.with_columns(
        Hugo_Symbol=pl.lit("LINKED"), Tumor_Sample_Barcode=pl.Series(chosen[: len(extra)])
    )
    results = oncoscale.find_signatures(oncoscale.read(pl.concat([simulation.maf, extra])), genes=["linked"])
    assert (
        results.signature_links.row(0, named=True).items()
        >= {"feature": "LINKED", "process": "APOBEC"}.items()
    )
    assert set(results.hotspot_processes["feature"]) == set(
        results.hotspots.filter(pl.col("q") < 0.1)["feature"]
    )
    leading = results.processes.row(0, named=True)
    said = next(finding.text for finding in findings(results) if finding.topic == "Signatures")
    assert f"({leading['share']:.0%} of a tumour's substitutions on average)" in said.striptags()
    assert f"{leading['process']} in {leading['main_in']} tumours" in said
    assert leading["main_in"] == (results.tumour_processes["main_process"] == leading["process"]).sum()


def test_a_catalogue_stands_in_for_contexts_and_without_either_the_step_is_skipped(simulation):
    cohort, plain = simulation.cohort(), oncoscale.read(simulation.maf.drop("CONTEXT"))
    counts = count_classes(cohort).counts
    given = catalogue(counts[1:], cohort.samples["sample"].str.to_lowercase().to_list()[1:])
    results = oncoscale.find_signatures(plain, catalogue=given)
    assert results.tumour_processes["substitutions"].to_list() == [0, *counts[1:].sum(axis=1)]
    assert "Tumours that the catalogue lacks: 1" in results.record["notes"]["signatures"][0]
    assert results.hotspot_processes["with_context"].max() == 0
    with pytest.raises(InputError, match="none of its IDs"):
        oncoscale.find_signatures(plain, catalogue=catalogue(COUNTS, list("abcdefghijkl")))
    with pytest.raises(InputError, match="give --genome FASTA"):
        oncoscale.find_signatures(plain)
    assert "--catalogue" in oncoscale.run(plain.take(np.arange(120) < 10)).record["skipped"]["signatures"]


@pytest.mark.parametrize("known", [True, False])
def test_a_hotspot_is_owed_to_the_process_that_makes_its_change(known):
    from oncoscale.signatures.origins import hotspot_processes
    from oncoscale.signatures.steps import exposures

    names = TABLE.columns[1:]
    rows = [(name, "AAA1", "p.E5K", 100, "TCA") for name in names[1::2]]
    rows += [(name, "BBB1", "p.R9H", 900, "ACG") for name in names]
    calls = pl.DataFrame(rows, ["sample", "gene", "protein_change", "pos", "context"], orient="row")
    calls = calls.with_columns(chrom=pl.lit("1"), ref=pl.lit("C"), alt=pl.lit("T"))
    cohort = oncoscale.read(calls if known else calls.drop("context"), catalogue=TABLE)
    fit, _ = exposures(cohort, None, min_mutations=20, rescale="none", extract=False, restarts=1, seed=0)
    members = cohort.mutations.with_columns(feature="gene")
    found = hotspot_processes(cohort, fit, members.select("feature", "gene").unique().sort("gene"), members)
    assert found["process"].to_list() == ["APOBEC", "clock-like"]
    assert found["probability"].min() > (0.8 if known else 0.5)
