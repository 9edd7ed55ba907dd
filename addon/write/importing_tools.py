"""A Model's characters and cameras as editable objects and settings."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion

from ...physics_core.model import Camera, Character, Driver, Model
from ..properties.tools import DIRECTIONS
from ..read.tools import CAMERA_NUMBERS, CHARACTER_NUMBERS
from .fixtures import Tools
from .forces import write_value


def import_tools(model: Model, bodies: dict[str, Any], tools: Tools) -> None:
    for force in model.forces:
        if isinstance(force, Character):
            _character(force, bodies[force.body or ""], tools)
        elif isinstance(force, Driver):
            tools.warnings.append(
                f'The driver "{force.id}" was left out; to follow a curve, delete the wheel'
                " joints and make the chassis a vehicle"
            )
    for camera in model.cameras:
        _camera(camera, bodies, tools)


def _placed(name: str, data: Any, position: Any, parent: Any, tools: Tools) -> bpy.types.Object:
    tools.collection.objects.link(ob := bpy.data.objects.new(name, data))
    ob.parent, ob.rotation_mode = parent, "QUATERNION"
    write_value(ob, "location", position, tools.unit, tools.set_value)
    return ob


def _character(character: Character, ob: bpy.types.Object, tools: Tools) -> None:
    settings = ob.kiln.character
    settings.enabled, settings.turns = True, character.turns
    settings.target = _placed(f"{ob.name} Target", None, character.target, None, tools)
    facing = math.cos(character.facing), math.sin(character.facing), 0
    ahead = np.dot(facing, Quaternion(ob.rotation_quaternion).to_matrix())
    settings.forward = max(DIRECTIONS, key=lambda axis: np.dot(DIRECTIONS[axis], ahead))
    for name in CHARACTER_NUMBERS:
        tools.set_value(settings, name, getattr(character, name), float)


def _camera(camera: Camera, bodies: dict[Any, Any], tools: Tools) -> None:
    data = bpy.data.cameras.new(camera.id)
    ob = _placed(camera.id, data, camera.position, bodies.get(camera.body), tools)
    tools.set_value(ob, "rotation_quaternion", tools.by_frame(camera.rotation), tuple)
    settings, carrier = ob.kiln.camera, bodies.get(camera.target_body)
    settings.target = _placed(f"{ob.name} Target", None, camera.target, carrier, tools)
    settings.enabled, settings.aim, settings.height = True, camera.aim, camera.height / tools.unit
    for name in CAMERA_NUMBERS:
        setattr(settings, name, getattr(camera, name))
    if camera.mask is not None:
        settings.mask = tools.bits(camera.mask)
    for name in set(camera.ignores) & set(bodies):
        tools.warnings.append(f'The camera "{camera.id}" no longer sees through "{name}"')
