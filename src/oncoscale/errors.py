"""The errors that a user can cause and mend."""

from os import PathLike


class OncoscaleError(Exception):
    """A fault in the input, the options or the surroundings, with a message of one line."""


class InputError(OncoscaleError):
    """A file or table that cannot be used; names the file and line where they are known."""

    def __init__(
        self, problem: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(place + problem)


class MissingInputError(InputError):
    """An analysis lacks an input, and the message says what to give. `run` skips that analysis and goes on."""


class NotAnnotatedError(InputError):
    """Calls without genes or effects, of which only the signatures can be found."""
