import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import oncoscale
from oncoscale.analysis import ANALYSES, OVERVIEW

ANALYSIS_FOLDERS = {analysis.folder for analysis in (*ANALYSES, OVERVIEW)}
#: What no method's module may import: a method draws nothing, words nothing and knows of no command.
PRESENTATION = re.compile(
    r"oncoscale\.(cli|report|plots|results|\w+\.(plots|text|words|lollipop|oncoplot|tracks)$)"
)


def imports():
    """What each of the package's modules imports of it when it runs, at its top or inside a function."""
    package = Path(oncoscale.__file__).parent
    files = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in package.rglob("*.py")
    }
    graph = nx.DiGraph()
    for module, file in files.items():
        tree = ast.parse(file.read_text(encoding="utf-8"))
        for node in tree.body:
            if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
                node.body = []
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module in files:
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    graph.add_edge(module, name if name in files else node.module)
    return graph


def test_no_imports_go_round_in_a_circle():
    assert list(nx.simple_cycles(imports(), length_bound=12))[:3] == []


def test_methods_import_no_plots_text_or_command():
    shows = {"cli", "report", "plots", "results", "recorder", "study", "__main__"}
    found = [
        (module, other)
        for module, other in imports().edges
        if PRESENTATION.match(other.replace(".io.", ".io_"))
        and not PRESENTATION.match(module.replace(".io.", ".io_"))
        and module.partition(".")[2].partition(".")[0] not in shows
    ]
    assert found == []


def test_the_shell_of_figures_and_report_names_no_analysis_but_for_what_the_browser_draws():
    found = {
        (module, other)
        for module, other in imports().edges
        if re.match(r"oncoscale\.(plots|report)\b", module) and other.split(".")[1] in ANALYSIS_FOLDERS
    }
    drawn = ("hotspots.lollipop", "mutations.marks", "overview.oncoplot", "overview.tracks")
    assert found == {("oncoscale.report.genes", "oncoscale.structure.plots")} | {
        ("oncoscale.report.cohort", f"oncoscale.{module}") for module in drawn
    }


@pytest.mark.parametrize("name", [name for name in oncoscale.__all__ if name.islower()])
def test_public_functions_take_data_first_and_options_by_keyword(name):
    function = getattr(oncoscale, name)
    parameters = inspect.signature(function).parameters.values()
    assert all(parameter.kind is parameter.KEYWORD_ONLY for parameter in list(parameters)[1:])
    assert all(parameter.annotation is not parameter.empty for parameter in parameters)
    assert function.__doc__


def test_help_loads_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "oncoscale", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pathways" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "numba", "scipy"}
