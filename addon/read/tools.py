"""Vehicles, characters and colliding cameras, as parts of a Model."""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Camera, Character, Model
from ..properties.objects import role_of
from ..properties.ragdolls import limbs_of
from ..properties.tools import DIRECTIONS
from . import transforms
from .cast import Cast, body_id, can_be
from .layers import layer_names, named
from .paths import paths_of
from .shapes import subject
from .stage import Stage
from .tracks import Samples
from .transforms import typed

# The settings that are fields of the same name, in the same units.
VEHICLE_NUMBERS = (
    *("frequency", "damping_ratio", "travel", "max_steering", "acceleration", "braking"),
    *("max_speed", "steering", "throttle", "brake", "speed", "cornering"),
)
CHARACTER_NUMBERS = ("max_speed", "step_height", "slope_limit", "push_force")
CAMERA_NUMBERS = ("radius", "ease")


def direction(ob: bpy.types.Object, axis: str, matrix: np.ndarray | None = None) -> np.ndarray:
    """One of an object's own DIRECTIONS, in the world."""
    vector = np.array(ob.matrix_world if matrix is None else matrix)[:3, :3] @ DIRECTIONS[axis]
    return vector / np.linalg.norm(vector)


def nearest_direction(ob: bpy.types.Object, to: Any, matrix: np.ndarray | None = None) -> str:
    return max(DIRECTIONS, key=lambda axis: float(np.dot(direction(ob, axis, matrix), to)))


class ToolsReader:
    """Looks at the stage's first frame. `Samples` must then take in `followed`."""

    def __init__(self, stage: Stage, cast: Cast) -> None:
        self._scene, self._tools = stage.scene, cast.tools
        self._unit, self._present = transforms.unit_scale(stage.scene), set(cast.objects)
        self.followed: list[bpy.types.Object] = []
        for ob in cast.tools["character"]:
            self.followed.append(self._target(ob, ob.kiln.character))
        for ob in cast.tools["camera"]:
            ends = ob, self._target(ob, ob.kiln.camera)
            self.followed += [*ends, *filter(None, map(_carrier, ends))]
        objects = [*self.followed, *cast.tools["vehicle"], *cast.tools["character"]]
        self._starts = dict(zip(objects, stage.matrices(objects), strict=True)) if objects else {}
        self._paths = {ob: self._path(ob) for ob in cast.tools["vehicle"]}

    def complete(self, model: Model, samples: Samples) -> Model:
        if not self._starts:
            return model
        from ...physics_core.model.vehicles import with_vehicle  # loads SciPy

        for ob in self._tools["vehicle"]:
            model = with_vehicle(model, self._vehicle(ob, samples))
        characters = [self._character(ob, samples) for ob in self._tools["character"]]
        cameras = [self._camera(ob, samples) for ob in self._tools["camera"]]
        return replace(model, forces=(*model.forces, *characters), cameras=tuple(cameras))

    def _target(self, ob: bpy.types.Object, settings: Any) -> bpy.types.Object:
        if settings.target not in self._present or settings.target == ob:
            raise KilnError(f"{subject(ob)} has no target in this scene; pick another object")
        return settings.target

    def _path(self, ob: bpy.types.Object) -> dict[str, Any]:
        if (curve := ob.kiln.vehicle.curve) is None:
            return {}
        with naming(f'Vehicle "{ob.name_full}"'):
            if curve not in self._present or curve.type != "CURVE":
                raise KilnError(f'"{curve.name}" is no curve in this scene; pick another, or none')
            (points, closed), *others = paths_of(curve)
            if others:
                raise KilnError(f'"{curve.name}" has {len(others) + 1} splines; leave it one')
        return {"path": points * self._unit, "cyclic": closed}

    def _vehicle(self, ob: bpy.types.Object, samples: Samples) -> Any:
        from ...physics_core.model.vehicles import Vehicle, Wheel

        settings, matrix = ob.kiln.vehicle, self._starts[ob]
        rotation = transforms.split(matrix)[0]
        axes = settings.forward, nearest_direction(ob, (0, 0, 1), matrix)
        forward, up = (direction(ob, axis, matrix) @ rotation for axis in axes)
        wheels = [w for w in settings.wheels if w.object in self._present]
        return Vehicle(
            body_id(ob),
            tuple(Wheel(body_id(w.object), w.steers, w.drives) for w in wheels),
            forward=forward,
            up=up,
            ride_height=typed(settings.ride_height) * self._unit,
            **_numbers(settings, VEHICLE_NUMBERS, samples),
            **self._paths[ob],
        )

    def _character(self, ob: bpy.types.Object, samples: Samples) -> Character:
        settings = ob.kiln.character
        if _carrier(settings.target):
            raise KilnError(
                f'{subject(ob)}: its target "{settings.target.name}" moves with a dynamic body;'
                " pick one that is keyed, and not parented to the character"
            )
        ahead = direction(ob, settings.forward, self._starts[ob])
        return Character(
            body_id(ob),
            body=body_id(ob),
            target=samples.track(self._frames(settings.target, samples)[:, :3, 3]),
            turns=settings.turns,
            facing=math.atan2(ahead[1], ahead[0]),
            **_numbers(settings, CHARACTER_NUMBERS, samples),
        )

    def _camera(self, ob: bpy.types.Object, samples: Samples) -> Camera:
        settings, target = ob.kiln.camera, ob.kiln.camera.target
        frames, body = self._carried(ob, samples)
        places, target_body = self._carried(target, samples)
        if role_of(target) == "RAGDOLL" and limbs_of(target):  # its armature stays behind
            places, target_body = np.eye(4)[None], body_id(limbs_of(target)[0])
        mask, carriers = settings.mask[:], (*lineage(ob), *lineage(target))
        own = [target, *(each for each in carriers if can_be(each, "ANIMATED"))]
        return Camera(
            body_id(ob),
            samples.track(frames[:, :3, 3]),
            samples.track(places[:, :3, 3]),
            rotation=samples.track(transforms.to_quaternions(frames[:, :3, :3])),
            body=body,
            target_body=target_body,
            height=typed(settings.height) * self._unit,
            aim=settings.aim,
            mask=None if all(mask) else named(mask, layer_names(self._scene)),
            ignores=tuple(body_id(each) for each in own if not can_be(each, "DYNAMIC")),
            **_numbers(settings, CAMERA_NUMBERS, samples),
        )

    def _frames(self, ob: bpy.types.Object, samples: Samples) -> np.ndarray:
        """Rigid and in meters, on each frame; or only once, if it never moves."""
        matrices = samples.matrices.get(ob, self._starts[ob][None])
        with naming(subject(ob)):
            transforms.check_usable(matrices)
        frames = transforms.rigid(matrices)
        frames[:, :3, 3] *= self._unit
        return frames

    def _carried(self, ob: bpy.types.Object, samples: Samples) -> tuple[np.ndarray, str | None]:
        """Its frames as seen from the dynamic body that will carry it, and that body."""
        frames = self._frames(ob, samples)
        if not (carrier := _carrier(ob)):
            return frames, None
        both = np.broadcast_arrays(self._frames(carrier, samples), frames)
        return transforms.relative(*both), body_id(carrier)


def lineage(ob: bpy.types.Object | None) -> list[bpy.types.Object]:
    return [ob, *lineage(ob.parent)] if ob else []


def _carrier(ob: bpy.types.Object) -> bpy.types.Object | None:
    return next((each for each in lineage(ob) if can_be(each, "DYNAMIC")), None)


def _numbers(settings: Any, names: tuple[str, ...], samples: Samples) -> dict[str, Any]:
    return {name: samples.value(settings, name, typed) for name in names}
