"""Eight floats that compute as one: an LLVM vector.

Lanes support + - * / < >, min, max, math.sqrt and select, and mix freely with scalars. They are
float64 or, for twice the speed, short: float32. The two do not mix.
Nothing checks bounds: every row loaded, stored or gathered must hold eight values.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from .jit import inline

WIDTH = 8


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


REALS, SHORTS, MASK = Lanes(types.float64), Lanes(types.float32), Lanes(types.boolean)
_VECTORS = {
    REALS: ir.VectorType(ir.DoubleType(), WIDTH),
    SHORTS: ir.VectorType(ir.FloatType(), WIDTH),
}


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, WIDTH)(picks))


@lower_cast(types.Number, Lanes)
def _splat(context: Any, builder: ir.IRBuilder, scalar: Any, lanes: Lanes, value: Any) -> ir.Value:
    value = context.cast(builder, value, scalar, lanes.dtype)
    first = builder.insert_element(context.get_constant_null(lanes), value, cgutils.int32_t(0))
    return _shuffle(builder, first, first, [0] * WIDTH)


def _lanewise(function: Callable, emit: Callable, result: Lanes | None = None) -> None:
    """Compiles `function` on lanes to `emit(builder, *vectors)`, splatting any scalars."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: tuple, kwargs: dict) -> Any:
            kinds = {arg for arg in args if not isinstance(arg, types.Number)}
            for lanes in _VECTORS:
                if kinds - {MASK} == {lanes}:
                    return (result or lanes)(*(MASK if arg == MASK else lanes for arg in args))
            return None

    lower_builtin(function, types.VarArg(Lanes))(lambda _, b, sig, args: emit(b, *args))


def _sqrt(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    name = f"llvm.sqrt.v{WIDTH}{x.type.element.intrinsic_name}"
    sqrt = cgutils.get_or_insert_function(builder.module, ir.FunctionType(x.type, [x.type]), name)
    return builder.call(sqrt, [x])


@inline
def select(condition: Any, yes: Any, no: Any) -> Any:
    """The `if` that also works on lanes."""
    return yes if condition else no


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _lanewise(getattr(operator, _name), getattr(ir.IRBuilder, _opcode))
    _lanewise(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _opcode))
_lanewise(operator.neg, ir.IRBuilder.fneg)
_lanewise(operator.lt, lambda b, x, y: b.fcmp_ordered("<", x, y), MASK)
_lanewise(operator.gt, lambda b, x, y: b.fcmp_ordered(">", x, y), MASK)
_lanewise(min, lambda b, x, y: b.select(b.fcmp_ordered("<", y, x), y, x))
_lanewise(max, lambda b, x, y: b.select(b.fcmp_ordered(">", y, x), y, x))
_lanewise(math.sqrt, _sqrt)
_lanewise(select, ir.IRBuilder.select)


def _intrinsic(typing: Callable) -> Any:
    return intrinsic(prefer_literal=True)(typing)


@_intrinsic
def splat(_: Any, value: Any) -> Any:
    """A scalar in every short lane."""
    return SHORTS(SHORTS), lambda context, builder, sig, args: args[0]


@_intrinsic
def anywhere(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> ir.Value:
        bits = builder.bitcast(args[0], ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(MASK), emit


def _rows(context: Any, builder: ir.IRBuilder, field: Any, value: ir.Value) -> list[ir.Value]:
    data = context.make_array(field)(context, builder, value).data
    first = builder.bitcast(data, _VECTORS[Lanes(field.dtype)].as_pointer())
    count = 1 if field.ndim == 1 else field.shape[0]
    return [builder.gep(first, [cgutils.int32_t(k)]) for k in range(count)]


def _loaded_type(field: Any) -> Any:
    lanes = Lanes(field.dtype)
    return lanes if field.ndim == 1 else types.UniTuple(lanes, field.shape[0])


@_intrinsic
def load(_: Any, field: Any) -> Any:
    """A record's field of shape (8,) as lanes, or one of shape (n, 8) as a tuple of them."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> ir.Value:
        rows = [builder.load(row, align=4) for row in _rows(context, builder, field, args[0])]
        return rows[0] if field.ndim == 1 else context.make_tuple(builder, sig.return_type, rows)

    return _loaded_type(field)(field), emit


@_intrinsic
def store(_: Any, field: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> None:
        values = [args[1]] if field.ndim == 1 else cgutils.unpack_tuple(builder, args[1])
        for value, row in zip(values, _rows(context, builder, field, args[0]), strict=True):
            builder.store(value, row, align=4)

    return types.void(field, _loaded_type(field) if field.ndim == 1 else lanes), emit


def _transpose(builder: ir.IRBuilder, r: list[ir.Value]) -> list[ir.Value]:
    for bit in (1, 2, 4):  # swap off-diagonal blocks of each size, in registers
        low = [WIDTH + k - bit if k & bit else k for k in range(WIDTH)]
        picks = {0: low, bit: [k + bit for k in low]}
        r = [_shuffle(builder, r[i & ~bit], r[i | bit], picks[i & bit]) for i in range(WIDTH)]
    return r


def _picked(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> list[ir.Value]:
    """Where the named field lies in each of eight records."""
    table, name, indices = sig.args[:3]
    data = context.make_array(table)(context, builder, args[0]).data
    picks = context.make_array(indices)(context, builder, args[2]).data
    rows = []
    for lane in range(WIDTH):
        index = builder.load(builder.gep(picks, [cgutils.int32_t(lane)]))
        record = builder.gep(data, [builder.zext(index, cgutils.intp_t)])
        offset = table.dtype.offset(name.literal_value)
        rows.append(cgutils.pointer_add(builder, record, offset, _VECTORS[REALS].as_pointer()))
    return rows


def _gatherer(lanes: Lanes) -> Any:
    def typing(_: Any, table: Any, name: Any, indices: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> ir.Value:
            rows = [builder.load(row, align=8) for row in _picked(context, builder, sig, args)]
            rows = [builder.fptrunc(row, _VECTORS[lanes]) for row in rows]
            return context.make_tuple(builder, sig.return_type, _transpose(builder, rows)[:6])

        return types.UniTuple(lanes, 6)(table, name, indices), emit

    return _intrinsic(typing)


# The first six columns of the float64 field `name` of eight records, as a tuple of lanes.
gather, gather_short = _gatherer(REALS), _gatherer(SHORTS)


def _scatterer(add: bool) -> Any:
    def typing(_: Any, table: Any, name: Any, indices: Any, columns: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, sig: Any, args: Any) -> None:
            unused = [_VECTORS[columns.dtype](None)] * (WIDTH - len(columns))
            rows = _transpose(builder, cgutils.unpack_tuple(builder, args[3]) + unused)
            for value, row in zip(rows, _picked(context, builder, sig, args), strict=True):
                value = builder.fpext(value, _VECTORS[REALS])
                value = builder.fadd(builder.load(row, align=8), value) if add else value
                builder.store(value, row, align=8)

        return types.void(table, name, indices, columns), emit

    return _intrinsic(typing)


# The reverse of `gather`, and the same but adding to what is there.
scatter, scatter_add = _scatterer(add=False), _scatterer(add=True)
