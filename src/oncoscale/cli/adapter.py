"""Commands made from public functions: the options come from their signatures, and the work is their call."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oncoscale.defaults import DEFAULT_SEED
from oncoscale.errors import InputError, NotAnnotatedError, OncoscaleError
from oncoscale.io import read, read_catalogue, read_matrix
from oncoscale.options import Input, Option, Parameter, Seed, checked, parameters
from oncoscale.pipeline import run

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.features import Features
    from oncoscale.results import Results


def _running(
    out: Annotated[
        Path | None, Option("The folder to write.", flag="--out -o", metavar="DIR", shown="oncoscale-COMMAND")
    ] = None,
    seed: Seed = DEFAULT_SEED,
    threads: Annotated[
        int | None, Option("Threads to use.", least=1, shown="all cores", panel="Running")
    ] = None,
    scheduler: Annotated[
        str | None, Option("Run on this Dask cluster.", metavar="ADDRESS", panel="Running")
    ] = None,
    quiet: Annotated[bool, Option("Print nothing but errors.", flag="--quiet -q", panel="Running")] = False,
) -> None:
    """Declares the options that only commands have."""


RUNNING = parameters(_running)
READING = parameters(read)
_BATCH = {"batch": parameters(run)["batch"]}


@dataclass
class Job:
    """One call of a command, with the options that were given, checked."""

    name: str
    given: dict[str, Any]

    @property
    def folder(self) -> Path:
        return self.given.get("out") or Path(f"oncoscale-{self.name}")

    @property
    def quiet(self) -> bool:
        return self.given.get("quiet", False)

    @property
    def seed(self) -> int:
        return self.given.get("seed", DEFAULT_SEED)

    def options(self, function: Callable[..., Any]) -> dict[str, Any]:
        """Those that a public function takes."""
        return {name: value for name, value in self.given.items() if name in parameters(function)}

    def cohort(self, **changes: Any) -> "Cohort":
        return read(**self.options(read) | changes)

    def finish(self, results: "Results", *, report: bool) -> None:
        """Write the result folder, and say what was found."""
        from oncoscale.cli.closing import closing

        results.save(self.folder, report=report)
        if not self.quiet:
            print(closing(results, self.folder, report=report))


def command(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the named options of `READING`, `RUNNING` or ``batch``, and the job as its first argument."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(function).parameters.values())[1:]

        @wraps(function)
        def call(**values: Any) -> None:
            rest = {parameter.name: values.pop(parameter.name) for parameter in own}
            with _job(function.__name__, values, [read, run]) as job:
                function(job, **rest)

        return _taking(call, [(READING | RUNNING | _BATCH)[name] for name in names], own)

    return decorate


def analysis_command(
    name: str,
    function: Callable[..., "Results"],
    *,
    takes_matrix: bool = False,
    takes_catalogue: bool = False,
    report: bool = False,
) -> Callable[..., None]:
    """The command that reads a cohort, calls an analysis's public function on it, and saves the results."""

    def call(**values: Any) -> None:
        samples_in = values.pop("samples_in", None)
        with _job(name, values, [read, function]) as job:
            from oncoscale.cohort import Cohort

            options = {key: value for key, value in job.options(function).items() if key not in READING}
            if takes_matrix:
                data = _cohort_or_matrix(job, options, samples_in)
            else:
                data = _cohort_or_catalogue(job) if takes_catalogue else job.cohort()
            if isinstance(data, Cohort):
                data = replace(data, disposable=True)
            job.finish(function(data, **options), report=report)

    call.__doc__ = inspect.getdoc(inspect.unwrap(function))
    own = parameters(function) | (
        {"samples_in": parameters(read_matrix)["samples_in"]} if takes_matrix else {}
    )
    first = {"inputs": READING["inputs"], "out": RUNNING["out"]}
    return _taking(call, (first | own | READING | RUNNING).values())


def _cohort_or_matrix(job: Job, options: dict[str, Any], samples_in: Any) -> "Cohort | Features":
    """The input as a cohort, or as a matrix, whose reading takes ``by`` out of the options.

    A file that is neither gets the cohort's error.
    """
    from oncoscale.io.events import NotAMatrixError, is_m2

    inputs, not_a_cohort = job.given["inputs"], None
    if not samples_in and not any(map(is_m2, inputs)):
        try:
            return job.cohort()
        except InputError as error:
            if len(inputs) > 1 or not inputs[0].is_file():
                raise
            not_a_cohort = error
    clinical, *more = job.given.get("clinical", [None])
    if (by := options.pop("by", None)) and not clinical:
        raise not_a_cohort or OncoscaleError("--by needs a --clinical table")
    try:
        features = read_matrix(inputs[0], clinical=clinical, by=by, samples_in=samples_in)
    except NotAMatrixError as error:
        raise not_a_cohort or error from None
    if len(inputs) > 1 or more or job.options(read).keys() - {"inputs", "clinical", "reference"}:
        raise OncoscaleError("a ready matrix is used as given: alone, or with one --clinical table")
    return features


def _cohort_or_catalogue(job: Job) -> "Cohort":
    """The input as a ready catalogue, or as a cohort; or, if it is no cohort but has a genome, as bare calls."""
    from oncoscale.io.catalogues import is_catalogue

    given = job.options(read)
    unused = [READING[name].flag for name in given.keys() - {*parameters(read_catalogue), "reference"}]
    if any(map(is_catalogue, given["inputs"])):
        if unused := unused + [READING[name].flag for name in ("genome", "columns") if name in given]:
            raise OncoscaleError(f"{min(unused)} does not go with an INPUT that is a catalogue")
        return read_catalogue(**job.options(read_catalogue))
    try:
        return job.cohort()
    except NotAnnotatedError:
        if unused or "genome" not in given:
            raise
        return read_catalogue(**job.options(read_catalogue))


@contextmanager
def _job(name: str, values: Mapping[str, Any], functions: Iterable[Callable[..., Any]]) -> Iterator[Job]:
    """Check the options of each function and the folder to write, then run with messages and workers."""
    from oncoscale.cli.console import messages
    from oncoscale.folders import check_writable
    from oncoscale.parallel import workers

    job = Job(name, {})
    for function in (*functions, _running):
        declared = parameters(function)
        given = {key: _meant(declared[key], value) for key, value in values.items() if key in declared}
        job.given |= checked(function, given, flags=True)
    if threads := job.given.get("threads"):
        os.environ["POLARS_MAX_THREADS"] = str(threads)
    if "out" in values:
        check_writable(job.folder)
    with (
        messages(job.quiet) as progress,
        workers(threads=threads, scheduler=job.given.get("scheduler"), progress=progress),
    ):
        yield job


def _meant(parameter: Parameter, value: Any) -> Any:
    """The flag of a switch that is on by default turns it off."""
    return not value if parameter.default is True and value is not None else value


def _taking(
    call: Callable[..., None], declared: Iterable[Parameter], own: Iterable[inspect.Parameter] = ()
) -> Callable[..., None]:
    """Give a function the signature from which Typer makes its options. One that is not given is None."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    made = [
        inspect.Parameter(
            item.name,
            keyword,
            default=inspect.Parameter.empty if item.name == "inputs" else None,
            annotation=_annotation(item),
        )
        for item in declared
    ] + [parameter.replace(kind=keyword) for parameter in own]
    call.__signature__ = inspect.Signature(made)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in made}
    return call


def _annotation(parameter: Parameter) -> Any:
    option, flags, leaves = parameter.option, parameter.flag.split(), parameter.leaves
    help = option.help.partition("; in Python")[0].removesuffix(".") + "."
    if parameter.name == "inputs":
        return Annotated[list[Path], typer.Argument(metavar="INPUT", help=help, show_default=False)]
    plain = next((kind for kind in (bool, float, int, Path) if kind in leaves), str)
    kind: Any = option.typed or (Path if isinstance(option, Input) else plain)
    word = {bool: "", int: "N", float: "X", Path: "FILE"}.get(kind, "NAME")
    if kind is bool and option.published:
        flags = [f"{flags[0]}/--no-{flags[0][2:]}"]
    if parameter.choices and not option.typed:
        help += f" Choices: {', '.join(parameter.choices)}."
    if parameter.many and not option.typed:
        kind, help = list[kind], f"{help} Repeatable."
    about = typer.Option(
        *flags,
        help=help,
        metavar=option.metavar or word,
        rich_help_panel=option.panel,
        show_default=parameter.default is not True and (parameter.shown or False),
    )
    return Annotated[kind | None, about]
