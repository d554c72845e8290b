"""Asking the processor for memory that a compiled loop will soon read. numba has no word for it, but LLVM has."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import void
from numba.extending import intrinsic

from hf_sentiment._utils.compiling import compiled

_CACHE_LINE = 64  # bytes


def aligned_zeros(rows: int, columns: int, dtype: type) -> np.ndarray:
    """A table that starts on a cache line, so that a vector load does not straddle two."""
    size = rows * columns * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(rows, columns)


@compiled
def prefetch(table: np.ndarray, row: int) -> None:
    """Only a hint: it changes no result."""
    for offset in range(0, table.strides[0], _CACHE_LINE):
        _prefetch_line(np.int64(table.ctypes.data) + row * table.strides[0] + offset)  # type: ignore[call-arg]


@intrinsic
def _prefetch_line(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        for_reading, in_every_cache, as_data = flag(0), flag(3), flag(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), for_reading, in_every_cache, as_data])

    return void(address), emit
