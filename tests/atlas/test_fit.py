import functools
import io

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import oncoscale
from oncoscale.atlas.fit import assemble, fit_atlas, fit_part
from oncoscale.atlas.model import SCHEMAS, Atlas, load_atlas, shipped_atlas
from oncoscale.cli.app import build
from oncoscale.errors import InputError
from oncoscale.simulate import simulate_cohort, simulate_genome
from oncoscale.study import Study


@functools.cache
def simulations():
    genome = simulate_genome(3000)
    return {
        name: simulate_cohort(150, genome=genome, seed=seed)
        for seed, name in enumerate(("gut", "lung", "skin"))
    }


@functools.cache
def cohort(name):
    return simulations()[name].cohort()


@functools.cache
def fitted():
    return fit_atlas({name: functools.partial(cohort, name) for name in simulations()})


def content(atlas):
    atlas.write(file := io.BytesIO())
    return file.getvalue()


def test_each_type_holds_its_own_drivers_and_frequencies():
    atlas = fitted()
    names = atlas.genes["names"].list.first()
    for column, (name, simulation) in enumerate(simulations().items()):
        planted = set(simulation.truth["genes"].explode())
        drivers = set(names.gather(atlas.selection.filter("driver", type=name)["entry"]))
        assert len(drivers & planted) >= 6
        assert len(drivers - planted) <= 2
        gene = min(drivers & planted)
        carriers = cohort(name).mutations.filter(~pl.col("effect").is_in(["silent", "noncoding"]), gene=gene)
        assert atlas.mutated[names.index_of(gene), column] == carriers["sample"].n_unique()


def test_the_command_writes_the_same_bytes_in_any_order_and_they_read_back(tmp_path):
    for name, simulation in simulations().items():
        simulation.maf.write_csv(tmp_path / f"{name}.maf", separator="\t")
    inputs = [str(tmp_path / f"{name}.maf") for name in ("skin", "gut", "lung")]
    assert (
        CliRunner()
        .invoke(build(), ["prior", *inputs, "-o", str(tmp_path / "out"), "--threads", "2"])
        .exit_code
        == 0
    )
    written = tmp_path / "out/prior.parquet"
    assert written.read_bytes() == content(fitted())
    loaded = load_atlas(written)
    for table in ("genes", "types", *SCHEMAS):
        assert_frame_equal(getattr(loaded, table), getattr(fitted(), table))
    assert np.array_equal(loaded.silent, fitted().silent)


def test_leaving_a_type_out_is_as_if_it_had_not_been_fitted():
    neutral = Atlas(fitted().genes)
    parts = {name: fit_part(cohort(name), neutral.genes) for name in ("gut", "skin")}
    assert content(fitted().without(["lung"])) == content(assemble(neutral.genes, parts))


def test_renamed_tumours_do_not_vouch_for_themselves():
    first = np.arange(150) < 30
    atlas = fit_atlas({"gut": lambda: cohort("gut"), "lung": lambda: cohort("lung").take(first)})

    def types_used(tumours):
        calls = tumours.mutations.select(
            "gene", "effect", "protein_change", sample="other " + pl.col("sample")
        )
        return Study(oncoscale.read(calls), prior=atlas).support.atlas.types["type"].to_list()

    assert types_used(cohort("lung").take(np.arange(150) < 15)) == ["gut"]
    assert types_used(cohort("lung").take(~first)) == ["gut", "lung"]


def test_a_cohort_of_a_few_tumours_is_no_type():
    few = cohort("skin").take(np.arange(150) < 3)
    atlas = fit_atlas({"gut": lambda: cohort("gut"), "few": lambda: few})
    assert atlas.types["type"].to_list() == ["gut"]


def test_the_shipped_atlas_is_small_and_says_nothing_of_one_patient():
    atlas = shipped_atlas()
    assert len(content(atlas)) < 5_000_000
    assert len(atlas.types) == 28
    assert min(atlas.residues["tumours"].min(), atlas.clusters["tumours"].min()) >= 2
    sites = atlas.types["source_sites"].explode()
    assert sites.str.len_chars().max() == 2
    assert sites.is_unique().all()


def test_a_prior_of_format_1_gives_its_rates_and_no_weights(tmp_path):
    plain = {"indel_prone": False, "paralogous": False, "captured": pl.lit(1, pl.Float32)}
    old = fitted().genes.drop(*plain).rename({"log_weight": "promise", "rate_variance": "doubt"})
    old.write_parquet(tmp_path / "prior.parquet")
    results = oncoscale.find_drivers(cohort("gut"), prior=tmp_path / "prior.parquet")
    expected = Study(cohort("gut"), prior=Atlas(fitted().genes.with_columns(**plain))).drivers.drivers
    assert_frame_equal(results.drivers, expected)
    assert "neutral rates only" in results.record["notes"]["atlas"][0]


def test_another_file_is_refused(tmp_path):
    pl.DataFrame({"gene": ["TP53"]}).write_parquet(tmp_path / "table.parquet")
    (tmp_path / "text").write_text("gene\n")
    fitted().genes.write_parquet(tmp_path / "later.parquet", metadata={"oncoscale": '{"format": 99}'})
    for name, message in (
        ("table.parquet", "not a prior"),
        ("text", "not a prior"),
        ("later.parquet", "later release"),
        ("none", "cannot be read"),
    ):
        with pytest.raises(InputError, match=message):
            load_atlas(tmp_path / name)


def test_a_damaged_prior_is_refused(tmp_path):
    with (tmp_path / "prior.parquet").open("wb") as file:
        fitted().write(file)
    content = bytearray((tmp_path / "prior.parquet").read_bytes())
    content[len(content) // 3] ^= 1
    (tmp_path / "prior.parquet").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_atlas(tmp_path / "prior.parquet")
