"""Notices impacts: which points are about to hit, and then what impulse the step gave them."""

import math

from ..constants import REFERENCE_GRAVITY
from ..layout import MAX_POINTS, Contacts
from ..native.algebra import ZERO, Record, cross, dot, put, vec
from ..native.jit import function, inline

LEAST_FALL = 0.004  # of the smaller body's size: what meets more slowly only touches
EARLY = 1.1  # a bounce may come a tenth of a substep before the touch


@inline
def is_fast(speed: float, size: float) -> bool:
    return speed * abs(speed) > 2.0 * REFERENCE_GRAVITY * LEAST_FALL * size


@inline
def foresee(pair: Record, a: Record, b: Record, contacts: Contacts, step: float) -> None:
    """Marks the points that will hit during the coming step, and when the first one will."""
    for p in range(pair.patches):
        patch = contacts.patches[pair.first_patch + p]
        normal = vec(patch.normal)
        straight = dot(vec(a.velocity) - vec(b.velocity) - vec(patch.surface_velocity), normal)
        of_a, of_b = cross(normal, vec(a.spin)), cross(normal, vec(b.spin))
        for k in range(patch.points):
            point = contacts.points[(pair.first_patch + p) * MAX_POINTS + k]
            speed = straight + dot(of_a, vec(point.arm_a)) - dot(of_b, vec(point.arm_b))
            reach = (EARLY * speed + REFERENCE_GRAVITY * step / 2) * step
            if is_fast(speed, pair.size) and point.gap < reach:
                gap, gain = max(point.gap, 0.0), vec(a.acceleration) - vec(b.acceleration)
                arrival = math.sqrt(speed * speed + 2.0 * max(dot(gain, normal), 0.0) * gap)
                meeting = min(2.0 * gap / (speed + arrival), step)
                if not pair.hitting or meeting < pair.meeting:
                    pair.meeting, pair.approach = meeting, arrival
                pair.hitting |= 1 << (p * MAX_POINTS + k)


@function
def confirm(pair: Record, a: Record, contacts: Contacts, time: float, step: float) -> None:
    """Adds up the step that ended at `time`. A pair's first blow in a tick speaks for them all."""
    for p in range(pair.patches):
        patch, arms, count = contacts.patches[pair.first_patch + p], ZERO, 0
        for k in range(patch.points):
            if pair.hitting >> (p * MAX_POINTS + k) & 1:
                arms += vec(contacts.points[(pair.first_patch + p) * MAX_POINTS + k].arm_a)
                count += 1
        if count and patch.impulse > 0.0:
            if pair.blow == 0.0:
                since = step - pair.meeting
                pair.blow_time, pair.blow_speed = time - since, pair.approach
                pair.blow_materials[0], pair.blow_materials[1] = patch.material_a, patch.material_b
                center = vec(a.position) - vec(a.velocity) * since
                put(pair.blow_place, center + arms * (1.0 / count))
                put(pair.blow_normal, vec(patch.normal))
            pair.blow += patch.impulse
