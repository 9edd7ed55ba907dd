"""Structured arrays, which kernels see as arrays of C structs."""

from typing import Any

import numpy as np

from .lanes import WIDTH

CACHE_LINE = 64

REAL, INT, FLAG = np.float64, np.int32, np.bool_
VEC, QUAT, SYMMETRIC = (REAL, 3), (REAL, 4), (REAL, 6)


def record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def wide(*rows: int, dtype: Any = REAL) -> tuple:
    """A field with the lanes as its last axis."""
    return dtype, (*rows, WIDTH)


def aligned(count: int, dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no row of lanes straddles two."""
    raw = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + count * dtype.itemsize].view(dtype)


def at_least(count: int, records: np.ndarray) -> np.ndarray:
    """The same array if it has room, or else a larger, empty one."""
    return records if len(records) >= count else aligned(count + count // 2, records.dtype)


def as_bytes(records: np.ndarray) -> np.ndarray:
    """One row of bytes for each record. NumPy copies these far faster than it does fields."""
    return records.view(np.uint8).reshape(len(records), records.dtype.itemsize)


def copied(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)
