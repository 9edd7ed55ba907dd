"""Structured arrays, which kernels see as arrays of C structs."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import WIDTH

CACHE_LINE = 64

REAL, INT, FLAG = np.float64, np.int32, np.bool_
SHORT = np.float32  # enough for what is not added up from step to step
VEC, QUAT, SYMMETRIC = (REAL, 3), (REAL, 4), (REAL, 6)
SHORT_VEC = (SHORT, 3)


def record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def padded(**fields: Any) -> np.dtype:
    """A record that fills whole cache lines."""
    spare = -record(**fields).itemsize % CACHE_LINE
    return record(**fields, _pad=(np.uint8, spare)) if spare else record(**fields)


def wide(*rows: int, dtype: Any = REAL) -> tuple:
    """A field with the lanes as its last axis."""
    return dtype, (*rows, WIDTH)


def aligned(count: int, dtype: np.dtype, make: Any = np.zeros) -> np.ndarray:
    """An array that starts on a cache line, so that no row of lanes straddles two."""
    raw = make(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + count * dtype.itemsize].view(dtype)


def at_least(count: int, records: np.ndarray) -> np.ndarray:
    """The same array if it has room, or else a larger, empty one."""
    return records if len(records) >= count else aligned(count + count // 2, records.dtype)


def as_bytes(records: np.ndarray) -> np.ndarray:
    """One row of bytes for each record. NumPy copies these far faster than it does fields."""
    return records.view(np.uint8).reshape(len(records), records.dtype.itemsize)


def copied(records: np.ndarray) -> np.ndarray:
    copy = aligned(len(records), records.dtype, np.empty)
    copy.view(np.uint8)[:] = records.view(np.uint8)
    return copy


@intrinsic(prefer_literal=True)
def prefetch(_: Any, table: Any, index: Any, lines: Any) -> Any:
    """Starts to load the first cache lines of a record, or all of it if `lines` is 0.

    A large scene waits on memory more than on arithmetic. Any index is safe: this never faults.
    """

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> None:
        first = builder.gep(context.make_array(table)(context, builder, args[0]).data, [args[1]])
        word = cgutils.int32_t
        hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        load = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        for offset in range(0, lines.literal_value * CACHE_LINE or table.dtype.size, CACHE_LINE):
            address = cgutils.pointer_add(builder, first, offset, cgutils.voidptr_t)
            builder.call(load, [address, word(0), word(2), word(1)])

    return types.void(table, types.int64, lines), emit
