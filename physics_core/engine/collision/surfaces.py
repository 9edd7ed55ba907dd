"""Surfaces that slide along themselves, and those that give way."""

import numpy as np

from ..layout import Contacts
from ..native.algebra import ZERO, Record, dot, put, quat, rotate, vec
from ..native.jit import function


@function
def adjust(pair: Record, a: Record, b: Record, contacts: Contacts, materials: np.ndarray) -> None:
    """Gives a pair's patches what its belts and soft materials are set to now."""
    belt = rotate(quat(b.rotation), vec(b.belt)) - rotate(quat(a.rotation), vec(a.belt))
    for p in range(pair.first_patch, pair.first_patch + pair.patches):
        patch = contacts.patches[p]
        normal = vec(patch.normal)
        drift = vec(patch.surface_velocity) if a.deforms or b.deforms else ZERO
        put(patch.surface_velocity, drift + belt - normal * dot(belt, normal))

        # Two springs in a row. Each has its share of the motion, and damps by the square of that.
        first, second = materials[patch.material_a], materials[patch.material_b]
        compliance = first.compliance + second.compliance
        if compliance > 0.0:
            damping = first.damping * first.compliance**2 + second.damping * second.compliance**2
            patch.stiffness, patch.damping = 1.0 / compliance, damping / compliance**2
            patch.restitution = 0.0
