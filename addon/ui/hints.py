"""What the Bake panel offers. Finding it out walks the scene, so a redraw never does that."""

from typing import Any, NamedTuple

import bpy

from .. import api
from ..operators import jobs
from ..properties.objects import role_of
from .changes import counts
from .later import Later


class Hints(NamedTuple):
    has_bodies: bool = True
    can_adopt: bool = False
    needs_ground: bool = False


def find(scene: bpy.types.Scene) -> Hints:
    has_bodies = any(role_of(ob) in ("BODY", "RAGDOLL") for ob in scene.objects)
    needs_ground = has_bodies and api.bodies.needs_ground(scene=scene)
    return Hints(has_bodies, api.adoption.can_adopt(scene=scene), needs_ground)


def _find_and_warm_up(scene: bpy.types.Scene) -> Hints:
    hints = find(scene)
    if hints.has_bodies or hints.can_adopt:
        jobs.warm_up()  # the panel is open on something to bake
    return hints


def _stamp(scene: bpy.types.Scene) -> Any:
    world = scene.rigidbody_world
    return counts.of_objects, scene.kiln.use_ground, scene.kiln.adopted, world and world.enabled


_hints = Later(_find_and_warm_up, _stamp)


def of(scene: bpy.types.Scene) -> Hints:
    return _hints.of(scene) or Hints()
