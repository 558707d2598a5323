"""The `oncoscale` command and its subcommands."""

import importlib
import inspect
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from oncoscale import __version__
from oncoscale.analysis import ANALYSES
from oncoscale.cli.adapter import analysis_command
from oncoscale.errors import OncoscaleError
from oncoscale.pipeline import run

#: Each of these commands is the function (or the Typer app) of its name in the module of its name.
_OTHERS = {
    "Start here": ("demo", "summary"),
    "From a result folder": ("report", "plot"),
    "Data": ("download", "reference", "simulate", "prior"),
}


def _in_plain_words(params: list[Any]) -> list[Any]:
    """Help would give a Python type for an argument, and for an option that has no word for its value."""
    for param in params:
        if isinstance(param, TyperArgument):
            vars(param)["display_type_rich"] = lambda ctx: None
        elif param.metavar is None:
            param.metavar = "" if getattr(param, "is_flag", False) else "N"
    return params


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _in_plain_words(super().get_params(ctx))


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _in_plain_words(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option's last value would silently win."""
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for param, times in Counter(given).items():
            if times > 1 and not (param.multiple or param.is_flag):
                raise OncoscaleError(f"{param.opts[0]} takes one value, and was given {times} times")
        return super().parse_args(ctx, args)


def _version(asked: bool) -> None:
    if asked:
        print(f"oncoscale {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find what drives a cancer cohort: residues, 3D clusters, genes, pathways and combinations.

    Try `oncoscale demo`, then `oncoscale run cohort.maf.gz -o out`. For research, not for clinical decisions.
    """


def _commands(called: Collection[str] | None) -> dict[str, dict[str, Any]]:
    """Each part of the help, with its commands by name. An analysis that is not ``called`` is only its function."""
    others = {
        panel: {name: getattr(importlib.import_module(f"oncoscale.cli.{name}"), name) for name in names}
        for panel, names in _OTHERS.items()
    }

    def adapted(name: str, function: Any, **how: bool) -> Any:
        return (
            analysis_command(name, function, **how)
            if called is None or name in called
            else inspect.unwrap(function)
        )

    analyses = {
        item.command: adapted(
            item.command, item.function, takes_matrix=item.takes_matrix, takes_catalogue=item.takes_catalogue
        )
        for item in ANALYSES
        if item.name
    }
    start = {"run": adapted("run", run, report=True)} | others.pop("Start here")
    return {"Start here": start, "One analysis": analyses, **others}


def build(called: Collection[str] | None = None) -> typer.Typer:
    """The application. Options are slow to prepare, so commands that are not ``called`` are only listed."""
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, commands in _commands(called).items():
        for name, command in commands.items():
            if called is not None and name not in called:
                about = command.info.help if isinstance(command, typer.Typer) else inspect.getdoc(command)
                app.command(name, help=about, rich_help_panel=panel)(lambda: None)
            elif isinstance(command, typer.Typer):
                for part in command.registered_commands:
                    part.cls = _Command
                app.add_typer(command, name=name, cls=_Group, rich_help_panel=panel)
            else:
                app.command(name, cls=_Command, rich_help_panel=panel)(command)
    return app
