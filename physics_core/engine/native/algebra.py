"""Vectors, quaternions and symmetric matrices of anything with arithmetic: floats or lanes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .jit import INLINE, inline
from .lanes import select

Real = Any  # a float, or eight of them
Record = Any  # one element of a structured array: see `layout`

# Added under a root or to a divisor, it changes nothing but zero. Short lanes lose it.
TINY = 1e-150


class Vec3(NamedTuple):
    x: Real
    y: Real
    z: Real

    def __add__(self, other: Any) -> Vec3:  # type: ignore[override]
        return Vec3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Any) -> Vec3:
        return Vec3(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: Any) -> Vec3:  # type: ignore[override]
        return Vec3(self.x * other, self.y * other, self.z * other)

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)


class Quat(NamedTuple):
    w: Real
    x: Real
    y: Real
    z: Real


class Symmetric(NamedTuple):
    xx: Real
    yy: Real
    zz: Real
    xy: Real
    xz: Real
    yz: Real


ZERO = Vec3(0.0, 0.0, 0.0)


def _compile_as(method: Callable, *operators: Callable) -> None:
    """Numba ignores a NamedTuple's methods, so hand it each one."""

    def pick(self: Any) -> Callable | None:
        return method if getattr(self, "instance_class", None) is Vec3 else None

    unary = method.__code__.co_argcount == 1
    for symbol in operators:
        overload(symbol, jit_options=INLINE, strict=False)(
            pick if unary else lambda self, other: pick(self)
        )


_compile_as(Vec3.__add__, operator.add, operator.iadd)
_compile_as(Vec3.__sub__, operator.sub, operator.isub)
_compile_as(Vec3.__mul__, operator.mul, operator.imul)
_compile_as(Vec3.__neg__, operator.neg)


def _elements(context: Any, builder: Any, kind: Any, row: Any, count: int) -> list[Any]:
    array = context.make_array(kind)(context, builder, row)
    stride = builder.extract_value(array.strides, 0)
    offsets = (builder.mul(stride, stride.type(k)) for k in range(count))
    return [cgutils.pointer_add(builder, array.data, offset) for offset in offsets]


def _reader(kind: Any) -> Any:
    """A compiled `kind(*row)`. Written in Python, each use would cost far more to compile."""
    result = types.NamedUniTuple(types.float64, len(kind._fields), kind)

    def read(_: Any, row: Any) -> Any:
        def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            elements = _elements(context, builder, row, args[0], len(result))
            values = [
                context.cast(builder, builder.load(e), row.dtype, result.dtype) for e in elements
            ]
            return context.make_tuple(builder, result, values)

        return result(row), emit

    return intrinsic(read)


vec, quat, symmetric = _reader(Vec3), _reader(Quat), _reader(Symmetric)


@intrinsic
def put(_: Any, row: Any, values: Any) -> Any:
    """Writes a tuple of floats to the start of a row."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> None:
        elements = _elements(context, builder, row, args[0], len(values))
        for value, element in zip(cgutils.unpack_tuple(builder, args[1]), elements, strict=True):
            builder.store(context.cast(builder, value, values.dtype, row.dtype), element)

    return types.void(row, values), emit


@inline
def dot(a: Vec3, b: Vec3) -> Real:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def each_times(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@inline
def each_min(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@inline
def each_max(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@inline
def each_abs(a: Vec3) -> Vec3:
    return Vec3(abs(a.x), abs(a.y), abs(a.z))


@inline
def length(a: Vec3) -> Real:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vec3) -> Vec3:
    return a * (1.0 / math.sqrt(dot(a, a) + TINY))


@inline
def clamp_length(a: Vec3, limit: Real) -> Vec3:
    return a * min(1.0, limit / math.sqrt(dot(a, a) + TINY))  # in this order, 0 ÷ 0 gives 1


@inline
def perpendicular(n: Vec3) -> Vec3:
    """A unit vector at right angles to the unit vector `n`."""
    flat = n.z * n.z < 0.5
    return unit(Vec3(select(flat, n.y, 0.0), select(flat, -n.x, n.z), select(flat, 0.0, -n.y)))


@inline
def conjugate(q: Quat) -> Quat:
    return Quat(q.w, -q.x, -q.y, -q.z)


@inline
def compose(a: Quat, b: Quat) -> Quat:
    """The rotation `b` followed by `a`."""
    return Quat(
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    )


@inline
def normalized(q: Quat) -> Quat:
    scale = 1.0 / math.sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z)
    return Quat(q.w * scale, q.x * scale, q.y * scale, q.z * scale)


@inline
def turned(q: Quat, turn: Vec3) -> Quat:
    """`q` followed by a rotation vector of under a radian; its tangent is taken as a series."""
    square = dot(turn, turn)
    half = turn * (0.5 + square * (1 / 24 + square * (1 / 240 + square * (17 / 40320))))
    return normalized(compose(Quat(square * 0.0 + 1.0, half.x, half.y, half.z), q))


@inline
def angle_between(a: Quat, b: Quat) -> Real:
    """The chord that a unit arm sweeps between two rotations: their angle, while it is small."""
    change = compose(a, conjugate(b))
    return 2.0 * length(Vec3(change.x, change.y, change.z))


@inline
def rotate(q: Quat, v: Vec3) -> Vec3:
    axis = Vec3(q.x, q.y, q.z)
    twice = cross(axis, v) * 2.0
    return v + twice * q.w + cross(axis, twice)


@inline
def axes_of(q: Quat) -> tuple[Vec3, Vec3, Vec3]:
    """Where the rotation takes X, Y and Z."""
    x, y, z = q.x + q.x, q.y + q.y, q.z + q.z
    xx, yy, zz, xy, xz, yz = q.x * x, q.y * y, q.z * z, q.x * y, q.x * z, q.y * z
    wx, wy, wz = q.w * x, q.w * y, q.w * z
    return (
        Vec3(1.0 - yy - zz, xy + wz, xz - wy),
        Vec3(xy - wz, 1.0 - xx - zz, yz + wx),
        Vec3(xz + wy, yz - wx, 1.0 - xx - yy),
    )


@inline
def turned_extent(q: Quat, half: Vec3) -> Vec3:
    """The half extents of the bounds of a turned box."""
    x, y, z = axes_of(q)
    return each_abs(x) * half.x + each_abs(y) * half.y + each_abs(z) * half.z


@inline
def times(m: Symmetric, v: Vec3) -> Vec3:
    return Vec3(
        m.xx * v.x + m.xy * v.y + m.xz * v.z,
        m.xy * v.x + m.yy * v.y + m.yz * v.z,
        m.xz * v.x + m.yz * v.y + m.zz * v.z,
    )


@inline
def sandwich(m: Symmetric, x: Vec3, y: Vec3, z: Vec3) -> Symmetric:
    """A m Aᵀ, where x, y and z are the rows of A."""
    mx, my, mz = times(m, x), times(m, y), times(m, z)
    return Symmetric(dot(x, mx), dot(y, my), dot(z, mz), dot(x, my), dot(x, mz), dot(y, mz))


@inline
def rotate_tensor(q: Quat, m: Symmetric) -> Symmetric:
    x, y, z = axes_of(conjugate(q))
    return sandwich(m, x, y, z)


@inline
def inverse(m: Symmetric) -> Symmetric:
    xx, xy, xz = m.yy * m.zz - m.yz * m.yz, m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy
    yy, zz, yz = m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy, m.xy * m.xz - m.xx * m.yz
    scale = 1.0 / (m.xx * xx + m.xy * xy + m.xz * xz + TINY)
    return Symmetric(xx * scale, yy * scale, zz * scale, xy * scale, xz * scale, yz * scale)
