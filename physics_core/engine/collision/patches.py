"""A pair's lasting contacts: gathered from its parts, kept from step to step, warm started."""

import numpy as np

from ..constants import SAME_NORMAL
from ..layout import MAX_PATCHES, MAX_POINTS, Contacts
from ..native.algebra import (
    ZERO,
    Record,
    Vec3,
    conjugate,
    dot,
    length,
    put,
    quat,
    rotate,
    vec,
)
from ..native.jit import function, inline
from ..native.records import prefetch
from .manifold import CAPACITY, GAP, SLID, copy_point, reduce

SIMILAR_NORMAL = 0.9  # a new patch takes the forces of an old one within this cosine

AVERAGE, MINIMUM, MULTIPLY, MAXIMUM = range(4)  # in the order of COMBINE_RULES


@inline
def prefetch_patch(contacts: Contacts, patch: int, points: int) -> None:
    if points:
        prefetch(contacts.patches, patch, 2)
    for k in range(points):
        prefetch(contacts.points, patch * MAX_POINTS + k, 0)


@inline
def _combine(rule: int, a: float, b: float) -> float:
    return ((a + b) / 2, min(a, b), a * b, max(a, b))[rule]


@function
def merge(found: Record, groups: np.ndarray, count: int, tolerance: float) -> int:
    """Adds one part's points to the group with their normal. Returns the number of groups."""
    target, mildest = count, 0
    for g in range(count):
        group = groups[g]
        if (
            dot(vec(group.normal), vec(found.normal)) > SAME_NORMAL
            and group.material_a == found.material_a
            and group.material_b == found.material_b
            and length(vec(group.surface_velocity) - vec(found.surface_velocity)) < tolerance
        ):
            target = g
        if group.urgency > groups[mildest].urgency:
            mildest = g
    if target == count:
        if count < MAX_PATCHES:
            count += 1
        elif found.urgency < groups[mildest].urgency:
            target = mildest
        else:
            return count
        group = groups[target]
        group.size, group.urgency = 0, np.inf
        group.material_a, group.material_b = found.material_a, found.material_b
        put(group.normal, vec(found.normal))
        put(group.surface_velocity, vec(found.surface_velocity))

    group = groups[target]
    if group.size + found.size > CAPACITY:
        reduce(group, tolerance)
    for k in range(found.size):
        copy_point(found, k, group, group.size + k)
    group.size += found.size
    group.urgency = min(group.urgency, found.urgency)
    return count


@function
def replace(
    pair: Record,
    a: Record,
    b: Record,
    contacts: Contacts,
    materials: np.ndarray,
    groups: np.ndarray,
    travel: Vec3,
    old: np.ndarray,
) -> None:
    """Makes `groups` the pair's patches. Each old point's force goes to the nearest new point."""
    remembered, usual, torque = 0, 0.0, ZERO
    for p in range(pair.first_patch, pair.first_patch + pair.patches):
        patch = contacts.patches[p]
        torque += vec(patch.rolling_torque)
        usual = max(usual, patch.usual_force)
        for k in range(patch.points):
            point = contacts.points[p * MAX_POINTS + k]
            if dot(vec(point.force), vec(patch.normal)) > 0.0:
                put(old[remembered, 0], vec(point.arm_b))
                put(old[remembered, 1], vec(point.force))
                put(old[remembered, 2], vec(patch.normal))
                remembered += 1

    into_a, into_b = conjugate(quat(a.rotation)), conjugate(quat(b.rotation))
    center_a = vec(a.position) - vec(b.position)
    pair.patches = len(groups)
    for g in range(len(groups)):
        group, p = groups[g], pair.first_patch + g
        if group.size > MAX_POINTS:
            reduce(group, pair.tolerance)
        patch, normal = contacts.patches[p], vec(group.normal)
        patch.points, patch.expected_overlap, patch.usual_force = group.size, 0.0, usual
        put(patch.local_normal, rotate(into_a, normal))
        put(patch.normal, normal)
        put(patch.surface_velocity, vec(group.surface_velocity))
        put(patch.rolling_torque, torque * (1.0 / len(groups)))
        patch.material_a, patch.material_b, patch.stiffness = group.material_a, group.material_b, 0
        _mix(patch, materials[group.material_a], materials[group.material_b])
        for k in range(group.size):
            point, on_a = contacts.points[p * MAX_POINTS + k], vec(group.points[k])
            slid, gap = travel * group.points[k, SLID], group.points[k, GAP]
            arm_b, point.gap = on_a - slid + normal * (gap + dot(slid, normal)), gap
            put(point.arm_a, on_a - center_a)
            put(point.arm_b, arm_b)
            put(point.anchor_a, rotate(into_a, on_a))
            put(point.anchor_b, rotate(into_b, arm_b))
            put(point.force, ZERO)

    for i in range(remembered):
        heir, nearest = -1, np.inf
        for p in range(pair.first_patch, pair.first_patch + pair.patches):
            if dot(vec(contacts.patches[p].normal), vec(old[i, 2])) > SIMILAR_NORMAL:
                for k in range(p * MAX_POINTS, p * MAX_POINTS + contacts.patches[p].points):
                    offset = vec(contacts.points[k].arm_b) - vec(old[i, 0])
                    if dot(offset, offset) < nearest:
                        heir, nearest = k, dot(offset, offset)
        if heir >= 0:
            put(contacts.points[heir].force, vec(contacts.points[heir].force) + vec(old[i, 1]))


@inline
def _mix(patch: Record, a: Record, b: Record) -> None:
    rule = max(a.friction_combine, b.friction_combine)
    patch.friction = _combine(rule, a.friction, b.friction)
    patch.static_friction = _combine(rule, a.static_friction, b.static_friction)
    patch.rolling_friction = max(a.rolling_friction, b.rolling_friction)  # the softer one gives
    rule = max(a.restitution_combine, b.restitution_combine)
    patch.restitution = _combine(rule, a.restitution, b.restitution)


@function
def follow(pair: Record, a: Record, b: Record, contacts: Contacts) -> None:
    """Moves the pair's points along with its bodies, instead of finding them again."""
    turn_a, turn_b, offset = quat(a.rotation), quat(b.rotation), vec(b.position) - vec(a.position)
    for p in range(pair.first_patch, pair.first_patch + pair.patches):
        patch = contacts.patches[p]
        normal = rotate(turn_a, vec(patch.local_normal))
        put(patch.normal, normal)
        for k in range(patch.points):
            point = contacts.points[p * MAX_POINTS + k]
            arm_a = rotate(turn_a, vec(pair.position) + vec(point.anchor_a))
            arm_b = rotate(turn_b, vec(point.anchor_b))
            put(point.arm_a, arm_a)
            put(point.arm_b, arm_b)
            point.gap = dot(offset + arm_b - arm_a, normal)
