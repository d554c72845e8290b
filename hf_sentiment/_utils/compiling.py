"""Loops that numba compiles on first use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "nnan"}}


def compiled(function: Function, nogil: bool = True) -> Function:
    """The machine code is kept beside the source or, in a read-only install, in the user's cache folder."""
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=nogil, **_OPTIONS))
    except RuntimeError:  # neither can be written
        return cast(Function, numba.njit(function, nogil=nogil, **_OPTIONS))


def compiled_exclusive(function: Function) -> Function:
    """For a loop that writes what threads share: it keeps the interpreter's lock."""
    return compiled(function, nogil=False)
