"""Which objects the overlay draws."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from mathutils import Vector

from ..properties.joints import markers_of
from ..properties.objects import BODILESS, role_of
from ..read.cast import body_of
from ..read.forces import carrier_of
from ..read.joints import is_used
from ..read.rigs import armature_of
from .shapes import cast_of


class Subjects(NamedTuple):
    bodies: list[Any]  # with ragdolls
    joints: list[Any]  # with all else that has a symbol


def subjects_of(scene: Any, objects: Iterable[Any], focus: Vector) -> Subjects:
    """The objects' bodies and those bodies' joints, the nearest to `focus` first."""
    roles = {ob: role_of(ob) for ob in objects}
    bodies = {ob for ob, role in roles.items() if role == "BODY"}
    bodies |= {body_of(ob) for ob, role in roles.items() if role == "PART"} - {None}
    bodies |= {rig for ob in roles if (rig := armature_of(ob)) and role_of(rig) == "RAGDOLL"}
    joints = {ob for ob, role in roles.items() if role in BODILESS}
    if ends := bodies | {ob for ob, role in roles.items() if role == "NONE" and ob.type == "EMPTY"}:
        cast = cast_of(scene)
        joints.update(ob for ob in (*cast.forces, *cast.triggers) if carrier_of(ob) in bodies)
        for ob in cast.joints:
            joint = ob.kiln.joint
            if ends & {joint.body_a, joint.body_b, *markers_of(joint).values()} and is_used(ob):
                joints.add(ob)

    def distance(ob: Any) -> float:
        return (ob.matrix_world.translation - focus).length

    return Subjects(sorted(bodies, key=distance), sorted(joints, key=distance))
