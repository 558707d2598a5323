"""The one way to compile a kernel: cached on disk, free of the GIL, with exact arithmetic."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use. Where no cache folder is writable, each process compiles anew."""
    compiler: Any = functools.partial(numba.jit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        compiled = compiler(cache=True)(function)
    except RuntimeError:
        compiled = compiler(cache=False)(function)
    compiled.compile = functools.partial(_with_room, compiled.compile)
    return compiled


def _with_room(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function with a megabyte of Python's stack of frames already allocated.

    CPython allocates that stack 16 kB at a time, and frees each piece as soon as it is empty. The compiler's deep
    recursion crosses their borders 400,000 times in a first run, which costs a fifth of its time. A frame that is
    declared to need just over a megabyte gets a piece of two.
    """
    return function(*arguments)


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**17)


def _popcount(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


#: The number of set bits in a uint64, for use inside kernels.
popcount = cast("Callable[[Any], int]", intrinsic(_popcount))


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("oncoscale"):
            self.said = True
            logging.getLogger("oncoscale").info(
                "Compiling kernels. This happens once and takes under a minute."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
