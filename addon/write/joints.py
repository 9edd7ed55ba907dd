"""The Empties that stand for a joint and for its other places."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.model import Joint, Pose, PulleyJoint
from ..properties.joints import TWO_ENDED
from .joint_settings import Setter, write_settings

_MARKER_NAMES = {"anchor": "End", "pulley_a": "Wheel 1", "pulley_b": "Wheel 2"}


def new_joint_object(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    ob = bpy.data.objects.new(name, None)
    ob.empty_display_type, ob.show_in_front = "SINGLE_ARROW", True
    ob.kiln.role = "JOINT"
    collection.objects.link(ob)
    return ob


def new_marker(
    joint: bpy.types.Object, setting: str, collection: bpy.types.Collection
) -> bpy.types.Object:
    """An Empty for one of the joint's MARKERS."""
    ob = bpy.data.objects.new(f"{joint.name} {_MARKER_NAMES[setting]}", None)
    ob.empty_display_type, ob.show_in_front = "PLAIN_AXES", True
    ob.empty_display_size = joint.empty_display_size / 2
    collection.objects.link(ob)
    setattr(joint.kiln.joint, setting, ob)
    return ob


def import_joint(
    joint: Joint,
    bodies: tuple[Any, Any],
    start: np.ndarray,
    collection: bpy.types.Collection,
    unit: float,
    put: Setter,
) -> bpy.types.Object:
    """`bodies` are the objects of A and B, and `start` is B's frame in A's, in Blender units."""
    ob = new_joint_object(joint.id, collection)
    settings = ob.kiln.joint
    settings.body_a, settings.body_b = bodies
    write_settings(settings, joint, unit, put)
    _mount(ob, bodies[0], joint.frame_a, unit)
    if settings.type in TWO_ENDED:
        _mount(new_marker(ob, "anchor", collection), bodies[1], joint.frame_b, unit)
    else:
        settings.start_offset = start[:3, 3]
        settings.start_rotation = Matrix(start[:3, :3].tolist()).to_euler()
    for name in ("pulley_a", "pulley_b") if isinstance(joint, PulleyJoint) else ():
        put(
            new_marker(ob, name, collection),
            "location",
            getattr(joint, name),
            lambda at: np.divide(at, unit),
        )
    return ob


def _mount(ob: bpy.types.Object, body: bpy.types.Object | None, pose: Pose, unit: float) -> None:
    ob.parent, ob.location = body, np.divide(pose.position, unit)
    ob.rotation_mode, ob.rotation_quaternion = "QUATERNION", pose.rotation
