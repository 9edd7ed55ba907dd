"""A Model's forces, triggers and releases as editable objects and settings."""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...physics_core.model import Compound, Hull, Model, Plane, Release, Shape
from ...physics_core.model.surfaces import surface
from ...physics_core.model.triggers import Fixture
from .forces import new_force_object, type_of, write_force, write_value
from .joint_settings import Setter


class Tools(NamedTuple):
    """What the importer of bodies has already."""

    collection: bpy.types.Collection
    unit: float
    set_value: Setter
    by_frame: Callable[[Any], Any]  # gives a rotation a key on every frame
    bits: Callable[[tuple[str, ...]], Any]
    mesh: Callable[[str, Shape], bpy.types.Mesh]
    warnings: list[str]


def import_fixtures(model: Model, bodies: dict[str, Any], tools: Tools) -> None:
    triggers = {}
    for trigger in model.triggers:
        shape = trigger.shape
        if isinstance(shape, Compound | Plane):
            tools.warnings.append(f'The trigger "{trigger.id}" became one convex hull')
            corners = surface(shape)[0]
            below = [corners - (0, 0, 100)] if isinstance(shape, Plane) else []
            shape = Hull(np.vstack([corners, *below]))
        ob = triggers[trigger.id] = bpy.data.objects.new(trigger.id, tools.mesh(trigger.id, shape))
        tools.collection.objects.link(ob)
        ob.display_type, ob.hide_render = "WIRE", True
        ob.kiln.role, ob.kiln.trigger.shape = "TRIGGER", type(shape).__name__.upper()
        _mount(ob, ob.kiln.trigger, trigger, bodies, tools)

    for force in model.forces:
        if (kind := type_of(force)) is None:
            continue
        settings = (ob := new_force_object(force.id, kind, tools.collection)).kiln.force
        _mount(ob, settings, force, bodies, tools)
        if not getattr(force, "turns", True):  # its rotation is the world's, not its parent's
            ob.delta_rotation_quaternion = ob.parent.rotation_quaternion.inverted()
        write_force(settings, force, tools.unit, tools.set_value)
        settings.trigger, settings.delay = triggers.get(force.trigger or ""), force.delay
        if force.time is not None:
            settings.use_frame = True
            settings.frame = model.frame_start + force.time * model.frame_rate

    for release in model.releases:
        for name in release.bodies:
            _wait(bodies[name].kiln.release, release, triggers, tools)


def _mount(ob: Any, settings: Any, fixture: Fixture, bodies: dict, tools: Tools) -> None:
    ob.parent, ob.rotation_mode = bodies.get(fixture.body), "QUATERNION"
    write_value(ob, "location", fixture.position, tools.unit, tools.set_value)
    tools.set_value(ob, "rotation_quaternion", tools.by_frame(fixture.rotation), tuple)
    tools.set_value(settings, "enabled", fixture.enabled, bool)
    if fixture.mask is not None:
        settings.mask = tools.bits(fixture.mask)


def _wait(settings: Any, release: Release, triggers: dict, tools: Tools) -> None:
    if len(release.bodies) > 1 and not settings.group:
        settings.group = release.id
    if release.trigger is not None:
        settings.trigger, settings.delay = triggers[release.trigger], release.delay
    if release.on_hit and not settings.on_hit:
        settings.on_hit = True
        write_value(settings, "min_speed", release.min_speed, tools.unit, tools.set_value)
        write_value(settings, "min_impulse", release.min_impulse, 1.0, tools.set_value)
