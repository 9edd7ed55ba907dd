"""Turns Blender's own Force and Wind fields into Kiln's, as they act in Blender's solver."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..read.animation import animated_paths
from ..read.shapes import subject
from ..read.stage import on_each_frame, view_layer_of
from ..read.transforms import unit_scale
from ..write.curves import add_curves, own_channelbag
from ..write.forces import new_force_object
from ..write.switching import setup_shown
from .arguments import Scene

Leave = Callable[[bpy.types.Object, str], None]


def is_adoptable(ob: bpy.types.Object) -> bool:
    """Whether it is a Force or Wind field that Kiln has not taken yet."""
    if not ob.field or ob.field.type not in ("FORCE", "WIND"):
        return False
    return not any(
        role_of(o) == "FORCE" and o.kiln.force.type == "FIELD" for o in (ob, *ob.children)
    )


def adopt_field(ob: bpy.types.Object, *, scene: Scene | None = None) -> tuple[str, ...]:
    """Takes one field, in a scene that need not have Blender's rigid bodies. Returns notes."""
    if not is_adoptable(ob):
        raise KilnError(f"{subject(ob)} is no Force or Wind field, or was adopted already")
    scene, notes = scene or bpy.context.scene, []
    with setup_shown(scene):
        _take(scene, ob, lambda _, note: notes.append(note))
    return tuple(notes)


def adopt_fields(scene: Scene, leave: Leave) -> int:
    """Takes those that act on Blender's rigid bodies, and counts them. `leave` hears of others."""
    world, count, shown = scene.rigidbody_world, 0, view_layer_of(scene).objects
    group = world and world.effector_weights.collection
    for ob in sorted(scene.objects, key=lambda ob: ob.name_full):
        if not ob.field or ob.field.type == "NONE":
            continue
        if ob.field.type not in ("FORCE", "WIND"):
            leave(ob, "Fields other than Force and Wind are not taken")
        elif (
            ob.hide_viewport
            or ob.name not in shown
            or not ob.field.apply_to_location
            or (group and ob.name not in group.all_objects)
        ):
            leave(ob, "Not taken, since these fields do not act on rigid bodies")
        elif is_adoptable(ob):
            _take(scene, ob, leave)
            count += 1
    return count


def _take(scene: Scene, ob: bpy.types.Object, leave: Leave) -> None:
    field, taker = ob.field, ob
    if role_of(ob) != "NONE" or ob.type != "EMPTY" or not ob.is_editable:
        taker = new_force_object(f"Field {ob.name}", "FIELD", scene.collection)
        taker.parent = ob
    taker.kiln.role, settings = "FORCE", taker.kiln.force
    settings.type, settings.radial = "FIELD", field.type == "FORCE"
    settings.inverse_square = settings.radial and field.use_gravity_falloff
    settings.side, settings.spread = field.z_direction, field.falloff_type
    settings.source = field.shape if field.shape in ("LINE", "PLANE") else "POINT"
    settings.along.use_end, settings.across.use_end = field.use_max_distance, field.use_radial_max
    if field.shape in ("SURFACE", "POINTS") and ob.type != "EMPTY":
        leave(ob, "These fields now act from their origins, not from their surfaces or points")
    if field.noise or field.use_absorption:
        leave(ob, "The noise and absorption of fields are not taken")

    numbers = _numbers(scene, field)
    for name, value in numbers.items():
        group, _, last = f"force.{name}".rpartition(".")
        setattr(attrgetter(group)(taker.kiln), last, value)
    if any(path.startswith("field.") for path in animated_paths(ob)):
        _take_keys(scene, ob, taker)


def _numbers(scene: Scene, field: Any) -> dict[str, float]:
    """Blender divides the strength by the frame rate, and its solver knows no unit of length."""
    world, unit, weight, speed = scene.rigidbody_world, unit_scale(scene), 1.0, 1.0
    if world:
        weights, speed = world.effector_weights, world.time_scale
        weight = weights.all * getattr(weights, field.type.lower())
    lengths = 3 if field.type == "FORCE" and field.use_gravity_falloff else 1
    return {
        "strength": field.strength * weight * speed**2 * unit**lengths / scene.render.fps,
        "flow": field.flow * weight * speed,
        "along.power": field.falloff_power,
        "along.start": field.distance_min * field.use_min_distance,
        "along.end": field.distance_max,
        "across.power": field.radial_falloff,
        "across.start": field.radial_min * field.use_radial_min,
        "across.end": field.radial_max,
    }


def _take_keys(scene: Scene, ob: bpy.types.Object, taker: bpy.types.Object) -> None:
    frames = np.arange(scene.frame_start, scene.frame_end + 1)
    rows = on_each_frame(scene, [ob], lambda: _numbers(scene, ob.field))
    for name in rows[0]:
        values, path = np.array([[row[name]] for row in rows]), f"kiln.force.{name}"
        if np.ptp(values) and not (bag := own_channelbag(taker)).fcurves.find(path):
            add_curves(bag, path, frames, values)
