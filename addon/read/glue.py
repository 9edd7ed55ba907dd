"""Glued pieces, which are the children of their intact form or of an Empty."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import bpy

from ...physics_core.model import Body, Glue
from ...physics_core.model.mass import mass_properties
from ..properties.objects import role_of
from .cast import body_id
from .transforms import typed

_INHERITED = ("layers", "mask", "linear_damping", "angular_damping", "gravity_scale")


def is_piece(ob: bpy.types.Object) -> bool:
    return role_of(ob) == "BODY" and ob.kiln.glue.is_piece and ob.parent is not None


def is_generated(ob: bpy.types.Object) -> bool:
    """Whether Fracture made it: a piece, or one of a piece's colliders."""
    return role_of(ob) != "NONE" and ob.kiln.glue.generated


def pieces_in(objects: Iterable[bpy.types.Object]) -> dict[bpy.types.Object, list]:
    """By the object that holds them."""
    held = defaultdict(list)
    for ob in filter(is_piece, objects):
        held[ob.parent].append(ob)
    return dict(held)


def read_glues(bodies: dict[bpy.types.Object, Body]) -> tuple[Glue, ...]:
    """Also gives the pieces among `bodies` what they inherit from their intact form."""
    glues = []
    for holder, pieces in pieces_in(bodies).items():
        if intact := bodies.get(holder):
            bodies.update(zip(pieces, _heirs(intact, pieces, bodies), strict=True))
        settings = holder.kiln.glue
        glues.append(
            Glue(
                body_id(holder),
                tuple(map(body_id, pieces)),
                strength=typed(settings.strength),
                anchored=settings.anchored,
                intact=intact.id if intact else None,
            )
        )
    return tuple(glues)


def _heirs(intact: Body, pieces: list, bodies: dict[bpy.types.Object, Body]) -> list[Body]:
    shared = {name: getattr(intact, name) for name in _INHERITED}
    heirs = [
        replace(
            bodies[ob],
            material=(bodies[ob] if ob.kiln.collider.material else intact).material,
            **shared,
        )
        for ob in pieces
    ]
    if intact.mass is None:
        return heirs
    masses = [mass_properties(heir).mass for heir in heirs]
    scale = intact.mass / sum(masses)
    return [replace(heir, mass=mass * scale) for heir, mass in zip(heirs, masses, strict=True)]
