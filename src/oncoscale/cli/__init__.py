"""The command line: options in, calls of the public functions, progress and messages out."""

import atexit
import gc
import io
import signal
import sys
from typing import Any

from oncoscale.errors import OncoscaleError


def main() -> None:
    """Run the `oncoscale` command. It ends with status 2 after an error that a user can mend, and 130 after Ctrl-C."""
    # Searching the libraries' objects for cycles, as they load and at exit, takes a sixth of a small run.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    interrupts = []

    def interrupt(*_: Any) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from oncoscale.cli.app import build

        build(sys.argv[1:])(prog_name="oncoscale")
    except BaseException as error:
        if interrupts:  # a library that is interrupted as it loads may raise anything
            print("oncoscale: interrupted", file=sys.stderr)
            sys.exit(130)
        if not isinstance(error, OncoscaleError):
            raise
        print("oncoscale:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
