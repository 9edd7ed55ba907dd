"""The table of bodies. Its last row stands for the world, which joints can be tied to."""

from functools import cache

import numpy as np

from ...errors import naming
from ...geometry import quaternions
from ...model import Model
from ...model.mass import mass_properties
from ...model.scene import QUALITIES
from ..layout import BODY
from ..native.records import aligned
from .shapes import PackedShape, ShapePacker


def pack_bodies(model: Model, packer: ShapePacker) -> tuple[np.ndarray, list[PackedShape]]:
    """Everything about the bodies that never changes, and their shapes."""
    bits = {name: 1 << bit for bit, name in enumerate(model.layers)}

    @cache
    def layer_bits(names: tuple[str, ...] | None) -> int:
        return 2**32 - 1 if names is None else sum(bits.get(name, 0) for name in set(names))

    shapes, rows, measured = [], [], {}
    for body in model.bodies:
        with naming(f'Body "{body.id}"'):
            shapes.append(shape := packer.shape(body.shape))
        mass, center, inertia = np.inf, np.zeros(3), np.eye(3)
        if body.ever_dynamic:
            properties = mass_properties(body)
            mass, center, inertia = properties.mass, properties.center, properties.inertia
        if (key := (shape.node, center.tobytes())) not in measured:
            measured[key] = _measure(shape, center)
        rows.append(
            (
                center,
                *measured[key],
                shape.node,
                packer.material(body.material),
                layer_bits(body.layers),
                layer_bits(body.mask),
                shape.simple,
                shape.round,
                bool(shape.deformations),
                mass,
                inertia,
                body.lock_position,
                body.lock_rotation,
            )
        )

    table = aligned(len(rows) + 1, BODY)
    table["rotation"][:, 0], table["size"], table["inertia"][:, :3] = 1, 1, 1
    if rows:
        bodies = table[:-1]
        *plain, masses, inertia, lock_position, lock_rotation = map(
            np.array, zip(*rows, strict=True)
        )
        for name, values in zip(_PLAIN_FIELDS, plain, strict=True):
            bodies[name] = values
        bodies["inverse_mass"] = ~lock_position / masses[:, None]
        bodies["free_axes"] = ~lock_rotation
        bodies["inertia"] = inertia[:, (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
    table["tolerance"] = model.tolerance or table["size"] * QUALITIES[model.quality]
    return table, shapes


_PLAIN_FIELDS = (
    *("center", "radius", "corner_radius", "size", "node", "material", "layers", "mask"),
    *("simple", "round", "deforms"),
)


def _measure(shape: PackedShape, center: np.ndarray) -> tuple[float, float, float]:
    """A body's radius, corner radius and size."""
    reach = np.linalg.norm(shape.outline[:, :3] - center, axis=1)
    radius = float((reach + shape.outline[:, 3]).max())
    if shape.deformations:
        radius = 1e9
    is_ball = reach.max() < 1e-6 * radius and not shape.deformations
    extents = np.sort(shape.upper - shape.lower)
    return radius, 0.0 if is_ball else radius, float(max(extents[1], 1e-3 * extents[2], 1e-9))


def origins(bodies: np.ndarray) -> np.ndarray:
    return bodies["position"] - quaternions.rotate(bodies["rotation"], bodies["center"])
