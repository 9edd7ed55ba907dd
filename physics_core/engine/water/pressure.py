"""Adds up pressure and drag over the wet part of each hull. All is in the water's axes.

Pressure is linear on each triangle and is integrated exactly, so in still water the sum is the
weight of the submerged volume, through that volume's center.
"""

import math
from typing import NamedTuple

import numpy as np

from ..native.algebra import Record, Vec3, cross, dot, length, put, quat, rotate, vec
from ..native.jit import function, inline, kernel
from ..native.records import INT, QUAT, REAL, VEC, record

FLOATER = record(
    vertices=(INT, 2),  # the first, and the one after the last
    triangles=(INT, 2),
    blur=REAL,  # it feels the water no nearer the surface than this, if its triangles are coarse
    center=VEC,
    rotation=QUAT,
    velocity=VEC,  # less the current
    spin=VEC,
    # The sums. Pressures are in meters of water, and arms are from its center.
    area=REAL,  # wet
    inside=REAL,  # how much of that lies within the shore
    lift=VEC,
    lift_torque=VEC,
    sunk=REAL,  # the submerged volume × the depth of its center
    waterplane=(REAL, 6),  # the integrals of 1, x, y, xx, yy and xy
    flow=VEC,  # over the wet area
    # These four are for the faces that lead, and for those that trail.
    exposure=(REAL, 2),  # area × the speed of the water across it
    drag=(REAL, (2, 3)),
    drag_torque=(REAL, (2, 3)),
    levers=(REAL, (2, 3, 3)),  # the exposure's second moments
    deepest=REAL,
    keel=VEC,  # the middle of what is wet, by depth
    keel_weight=REAL,
)


class Sea(NamedTuple):
    fields: np.ndarray  # [channel, layer, x, y]: pressure, and with waves the flow too
    sources: np.ndarray  # [layer, x, y], in m³/s
    inside: np.ndarray  # [x, y]: the distance from the shore
    x: float  # of the first point
    y: float
    step_x: float
    step_y: float
    cell: float
    depth: float


class Hulls(NamedTuple):
    vertices: np.ndarray  # from the center of mass
    triangles: np.ndarray
    arms: np.ndarray  # scratch, for one hull: each vertex as it is turned, and its pressure


class _Corner(NamedTuple):
    arm: Vec3
    head: float


@inline
def _between(position: float, count: int) -> tuple[int, int, float]:
    position = min(position, count - 1.0) if position > 0.0 else 0.0  # NaN too
    first = int(position)
    return first, min(first + 1, count - 1), position - first


@inline
def _layer(sea: Sea, depth: float) -> tuple[int, int, float]:
    cells, layer, thickness = depth / sea.cell, 0.0, 1.0
    while cells > thickness and layer < len(sea.sources):
        cells, layer, thickness = cells - thickness, layer + 1.0, 2.0 * thickness
    return _between(layer + cells / thickness, len(sea.sources))


@inline
def _on_plane(sea: Sea, values: np.ndarray, at: Vec3) -> float:
    i, next_i, s = _between((at.x - sea.x) / sea.step_x, values.shape[0])
    j, next_j, t = _between((at.y - sea.y) / sea.step_y, values.shape[1])
    near = values[i, j] * (1 - t) + values[i, next_j] * t
    return near * (1 - s) + (values[next_i, j] * (1 - t) + values[next_i, next_j] * t) * s


@function
def _sample(sea: Sea, field: np.ndarray, at: Vec3, depth: float) -> float:
    upper, lower, share = _layer(sea, depth)
    value = _on_plane(sea, field[upper], at)
    return value + (_on_plane(sea, field[lower], at) - value) * share if share else value


@inline
def _spill(sea: Sea, at: Vec3, depth: float, amount: float) -> None:
    i, next_i, s = _between((at.x - sea.x) / sea.step_x, sea.sources.shape[1])
    j, next_j, t = _between((at.y - sea.y) / sea.step_y, sea.sources.shape[2])
    upper, lower, share = _layer(sea, depth)
    for layer, part in (upper, amount * (1 - share)), (lower, amount * share):
        for row, weight in (i, part * (1 - s)), (next_i, part * s):
            sea.sources[layer, row, j] += weight * (1 - t)
            sea.sources[layer, row, next_j] += weight * t


@inline
def _is_inside(sea: Sea, at: Vec3) -> bool:
    """A body against a pool's wall is in the pool."""
    x, y = (at.x - sea.x) / sea.step_x, (at.y - sea.y) / sea.step_y
    on_grid = -1.0 < x < sea.inside.shape[0] and -1.0 < y < sea.inside.shape[1]
    return on_grid and _on_plane(sea, sea.inside, at) > -sea.cell / 2


@inline
def _add(total: np.ndarray, more: Vec3) -> None:
    put(total, vec(total) + more)


@inline
def _add_buoyancy(body: Record, area: Vec3, a: _Corner, b: _Corner, c: _Corner) -> None:
    arms, heads = a.arm + b.arm + c.arm, a.head + b.head + c.head
    moment = (a.arm * a.head + b.arm * b.head + c.arm * c.head + arms * heads) * (1 / 12)
    _add(body.lift, area * (-heads / 3))
    _add(body.lift_torque, cross(area, moment))
    _add(body.keel, moment * length(area))
    body.keel_weight += heads / 3 * length(area)
    body.sunk -= area.z * (a.head**2 + b.head**2 + c.head**2 + heads**2) / 24

    plane = body.waterplane  # it closes the wet surface, so their shadows cancel
    plane[0] -= area.z
    plane[1] -= area.z * arms.x / 3
    plane[2] -= area.z * arms.y / 3
    for arm in a.arm, b.arm, c.arm, arms:
        plane[3] -= area.z * arm.x * arm.x / 12
        plane[4] -= area.z * arm.y * arm.y / 12
        plane[5] -= area.z * arm.x * arm.y / 12


@function
def _wet(body: Record, sea: Sea, stirs: bool, a: _Corner, b: _Corner, c: _Corner) -> None:
    area = cross(b.arm - a.arm, c.arm - a.arm) * 0.5
    arm, head = (a.arm + b.arm + c.arm) * (1 / 3), (a.head + b.head + c.head) / 3
    place, depth = vec(body.center) + arm, max(head, body.blur)
    inside, fields = _is_inside(sea, place), sea.fields
    if not stirs:
        body.area += length(area)
        body.inside += length(area) * inside
        _add_buoyancy(body, area, a, b, c)
    if head > sea.depth * (1 - 1e-9):
        return
    flow = Vec3(0.0, 0.0, 0.0)
    if len(fields) > 1:
        x, y = _sample(sea, fields[1], place, depth), _sample(sea, fields[2], place, depth)
        flow = Vec3(x, y, _sample(sea, fields[3], place, depth))
    past = vec(body.velocity) + cross(vec(body.spin), arm) - flow
    flux = dot(past, area)
    if stirs:
        if inside:
            _spill(sea, place, depth, flux)
        return
    _add(body.flow, flow * length(area))
    side, flux = int(flux < 0.0), abs(flux)
    body.exposure[side] += flux
    _add(body.drag[side], past * -flux)
    _add(body.drag_torque[side], cross(past, arm) * flux)
    _add(body.levers[side, 0], arm * (arm.x * flux))
    _add(body.levers[side, 1], arm * (arm.y * flux))
    _add(body.levers[side, 2], arm * (arm.z * flux))


@inline
def _waterline(a: _Corner, b: _Corner) -> _Corner:
    return _Corner(a.arm + (b.arm - a.arm) * (a.head / (a.head - b.head)), 0.0)


@inline
def _corner(row: np.ndarray) -> _Corner:
    return _Corner(Vec3(row[0], row[1], row[2]), row[3])


@kernel
def press(floaters: np.ndarray, hulls: Hulls, sea: Sea, stirs: bool) -> None:
    """Fills in the sums; or, if it `stirs`, gives the sea what each hull displaces."""
    for body in floaters:
        rotation, center, deepest = quat(body.rotation), vec(body.center), -math.inf
        for i in range(body.vertices[1] - body.vertices[0]):
            arm = rotate(rotation, vec(hulls.vertices[body.vertices[0] + i]))
            place = center + arm
            # Depths are from the moving surface, so that pressure is zero just there (Wheeler).
            head = _sample(sea, sea.fields[0], place, body.blur) - place.z
            if head > body.blur:
                head = _sample(sea, sea.fields[0], place, head) - place.z
            put(hulls.arms[i], (arm.x, arm.y, arm.z, min(head, sea.depth)))
            deepest = max(deepest, head)
        body.deepest = deepest
        for t in range(body.triangles[0], body.triangles[1] if deepest > 0.0 else 0):
            i, j, k = hulls.triangles[t]
            a, b, c = _corner(hulls.arms[i]), _corner(hulls.arms[j]), _corner(hulls.arms[k])
            wet = int(a.head > 0.0) + int(b.head > 0.0) + int(c.head > 0.0)
            if wet == 3:
                _wet(body, sea, stirs, a, b, c)
            elif wet:
                while (a.head > 0.0) != (wet == 1):  # until A is the odd one out
                    a, b, c = b, c, a
                ab, ac = _waterline(a, b), _waterline(a, c)
                if wet == 1:
                    _wet(body, sea, stirs, a, ab, ac)
                else:
                    _wet(body, sea, stirs, ab, b, c)
                    _wet(body, sea, stirs, ab, c, ac)
