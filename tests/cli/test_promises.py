"""What every command promises: the same tables on a cluster, and earlier output whole after a fault."""

import csv
import shutil

import pytest
from full_disk import room_for
from interruptions import states_during
from odd_study import DOMAIN, GENE, GENE_SET, GROUP, SAMPLE, SIGNATURE, write_study
from typer.testing import CliRunner

from oncoscale import OncoscaleError, load
from oncoscale.cli.app import build
from oncoscale.folders import settled

#: Each command's own options, and a table in which it must show one of the user's names.
COMMANDS = {
    "mutations": (["--gene-sets", "sets.tsv"], "set_drivers", GENE_SET),
    "signatures": (["--restarts", "2", "--by", "arm"], "exposures", SIGNATURE),
    "survival": (["--by", "sex"], "survival", GENE),
    "compare": (["--by", "arm"], "differences", GROUP),
    "domains": ([], "gene_domains", DOMAIN),
}


def oncoscale(*words):
    done = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def tables(folder):
    return {file.name: file.read_bytes() for file in settled(folder).glob("*.tsv")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, write_study(folder)


@pytest.fixture(scope="module", params=COMMANDS)
def ran(request, study):
    """A command's name, its words, and the folder that they gave on one thread."""
    name, (folder, reading) = request.param, study
    words = [name, *reading, *(folder / word if "." in word else word for word in COMMANDS[name][0])]
    oncoscale(*words, "-o", folder / name, "--threads", 1)
    return name, words, folder / name


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path_factory.mktemp("dask"),
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_bytes(ran, cluster, tmp_path):
    _, words, folder = ran
    before = cluster.scheduler.n_tasks
    oncoscale(*words, "-o", tmp_path, "--scheduler", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks > before
    assert tables(tmp_path) == tables(folder)


def test_a_full_disk_or_a_kill_leaves_one_whole_result(ran, tmp_path, monkeypatch):
    _, words, earlier = ran
    out = shutil.copytree(earlier, tmp_path / "out")
    again = [*words, "--where", "age>50", "-o", out]
    with room_for(20_000), pytest.raises(OncoscaleError, match="cannot write"):
        oncoscale(*again)
    assert tables(out) == tables(earlier)

    states = states_during(lambda: oncoscale(*again), out, tmp_path / "states", monkeypatch)
    assert len(states) > len(tables(out)) and tables(out) != tables(earlier)
    assert all(tables(state) in (tables(earlier), tables(out)) for state in states)
    assert load(states[len(states) // 2]).record == load(earlier).record


def test_names_are_no_formulas_and_come_back_whole(ran):
    name, _, folder = ran
    for file in folder.glob("*.tsv"):
        with file.open(encoding="utf-8", newline="") as lines:
            cells = {cell for row in csv.reader(lines, delimiter="\t") for cell in row}
        assert not [cell for cell in cells if cell.startswith(("=", "@", "-other"))], file.name
    results, (_, table, text) = load(folder), COMMANDS[name]
    assert any(text in row for row in results.tables[table].rows())
    assert results.samples["sample"].str.starts_with(SAMPLE).all()


def test_a_fault_leaves_the_earlier_prior_and_a_type_s_name_stays_text(study, tmp_path, monkeypatch):
    maf, out = shutil.copy(study[0] / "mutations.maf", tmp_path / "=A<b>.maf"), tmp_path / "out"
    oncoscale("prior", study[0] / "mutations.maf", "-o", out)
    earlier = (out / "prior.parquet").read_bytes()
    with room_for(20_000), pytest.raises(OncoscaleError, match="cannot write"):
        oncoscale("prior", maf, "-o", out)
    assert (out / "prior.parquet").read_bytes() == earlier

    states = states_during(lambda: oncoscale("prior", maf, "-o", out), out, tmp_path / "states", monkeypatch)
    later = (out / "prior.parquet").read_bytes()
    assert {(state / "prior.parquet").read_bytes() for state in states} == {earlier, later}

    oncoscale("compare", maf, "--prior", out / "prior.parquet", "--with", "=A<b>", "-o", tmp_path / "against")
    assert "'=A<b>" in (tmp_path / "against" / "atlas_types.tsv").read_text()
