"""Forces, triggers and waiting bodies as the Model's records."""

import math
from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Compound, Falloff, Force, Pose, Release, Shape, Trigger
from ...physics_core.model.forces import BodyForce
from ..properties.forces import FIELDS, FORCE_KINDS
from ..properties.objects import role_of
from ..properties.triggers import waits
from . import transforms
from .animation import has_plain_parent, moves_itself
from .cast import Cast, body_id, can_be
from .colliders import Recipe, cube_of, make_collider
from .joints import joint_frames
from .layers import layer_names, named
from .meshes import geometry_of
from .stage import Stage
from .tracks import Samples, frame_rate
from .transforms import typed

_AXIAL = ("torque", "angular_impulse")


def carrier_of(ob: bpy.types.Object) -> Any:
    """The nearest body or ragdoll's limb among its parents, if any."""
    while parent := ob.parent:
        if role_of(parent) == "RAGDOLL" and ob.parent_type == "BONE":
            bone = parent.pose.bones.get(ob.parent_bone)
            while bone and role_of(bone) != "BODY":
                bone = bone.parent
            if bone:
                return bone
        if role_of(parent) == "BODY":
            return parent
        ob = parent
    return None


def frames_of(matrices: np.ndarray) -> np.ndarray:
    """Rigid frames that keep each matrix's X and Z. A mirrored one's Y is flipped."""
    return joint_frames(matrices, ["Z"] * len(matrices))


def scale_of(settings: Any, name: str, unit: float, mirrored: bool = False) -> Any:
    """What takes a number or a vector among the settings to the Model's."""
    prop = settings.bl_rna.properties[name]
    scale = unit if prop.unit in ("LENGTH", "VELOCITY") else 1.0
    if mirrored and prop.is_array:
        return np.array((-1, 1, -1) if name in _AXIAL else (1, -1, 1)) * scale
    return scale


def falloff_unit(force: Any, name: str, unit: float) -> float:
    return math.radians(1) if (name, force.spread) == ("across", "CONE") else unit


def volume_of(ob: bpy.types.Object, depsgraph: bpy.types.Depsgraph, unit: float) -> Shape:
    """A trigger's shape, in its frame."""
    cube = cube_of(ob.empty_display_size)
    if not (geometry := cube if ob.type == "EMPTY" else geometry_of(ob.evaluated_get(depsgraph))):
        raise KilnError("its mesh is empty; give it one, or use an Empty")
    matrix, settings = np.array(ob.matrix_world), ob.kiln.trigger
    stretch = transforms.relative(frames_of(matrix[None])[0], matrix)[:3, :3]
    # As a part of a dynamic body would, a flat mesh becomes a hull.
    recipe = Recipe(settings.shape, dynamic=True, alone=False, axis="XYZ".index(settings.axis))
    child = make_collider(geometry, transforms.rounded(stretch) * unit, recipe)
    return child.shape if child.pose == Pose() else Compound((child,))


def _world_matrix(owner: Any) -> np.ndarray:
    if isinstance(owner, bpy.types.PoseBone):
        return np.array(owner.id_data.matrix_world @ owner.matrix)
    return np.array(owner.matrix_world) if owner else np.eye(4)


def _moves_on(ob: bpy.types.Object, carrier: Any) -> bool:
    if isinstance(carrier, bpy.types.PoseBone):
        return False
    while ob and ob != carrier:
        if moves_itself(ob) or (ob.parent and not has_plain_parent(ob)):
            return True
        ob = ob.parent
    return False


class ForcesReader:
    """Places forces and triggers as on the stage's frame; `read` then adds what is keyed."""

    def __init__(self, stage: Stage, cast: Cast, warnings: list[str]) -> None:
        self._scene, self._cast, self._warnings = stage.scene, cast, warnings
        self._unit, self._layers = transforms.unit_scale(stage.scene), layer_names(stage.scene)
        self.objects = cast.forces + cast.triggers
        self._carriers = {ob: carrier_of(ob) for ob in self.objects}
        owners = (*self.objects, *self._carriers.values())
        self._starts = {owner: _world_matrix(owner) for owner in owners}
        self._volumes = {}
        for ob in self.objects:
            with naming(_subject(ob)):
                transforms.check_usable(self._starts[ob])
                if role_of(ob) == "TRIGGER":
                    self._volumes[ob] = volume_of(ob, stage.depsgraph, self._unit)
        self._waiting = [ob for ob in cast.bodies if waits(ob) and can_be(ob, "DYNAMIC")]
        self._moving = [ob for ob in self.objects if _moves_on(ob, self._carriers[ob])]
        carriers = filter(None, map(self._carriers.get, self._moving))
        self.followed = [*self._waiting, *self._moving, *carriers]  # for Samples

    def read(self, samples: Samples) -> tuple[tuple[Any, ...], ...]:
        """The forces, the triggers and the releases."""
        self._samples = samples
        forces = tuple(map(self._force, self._cast.forces))
        return forces, tuple(map(self._trigger, self._cast.triggers)), tuple(self._releases())

    def _force(self, ob: bpy.types.Object) -> Force:
        settings = ob.kiln.force
        kind, mirrored = FORCE_KINDS[settings.type], bool(transforms.mirrored(self._starts[ob]))
        with naming(_subject(ob)):
            if issubclass(kind.record, BodyForce) and not self._carriers[ob]:
                raise KilnError("it has no body to act on; parent it to one")
            fields = {FIELDS.get(n, n): self._value(settings, n, mirrored) for n in kind.settings}
            fields |= self._fixture(ob, settings, fields.get("turns", True)) | self._cue(settings)
        if settings.use_frame:
            frames = max(typed(settings.frame) - self._scene.frame_start, 0)
            fields["time"] = frames / frame_rate(self._scene)
            if settings.frame >= (last := self._scene.frame_end):
                self._warnings.append(
                    f"{_subject(ob)} starts on frame {settings.frame:g}, and the scene ends on "
                    f"frame {last}, so it does nothing; start it earlier"
                )
        return kind.record(ob.name_full, **fields)

    def _trigger(self, ob: bpy.types.Object) -> Trigger:
        if ob in self._moving and ob in self._samples.matrices:
            sizes = np.linalg.norm(self._samples.matrices[ob][:, :3, :3], axis=1)
            if abs(sizes - sizes[0]).max() > 1e-4 * sizes[0].max():
                self._warnings.append(
                    f"{_subject(ob)} changes its scale, but keeps the size that it starts with"
                )
        with naming(_subject(ob)):
            fields = self._fixture(ob, ob.kiln.trigger)
        return Trigger(ob.name_full, self._volumes[ob], **fields)

    def _releases(self) -> list[Release]:
        groups = defaultdict(list)
        for ob in self._waiting:
            groups[ob.kiln.release.group or ob].append(ob)
        releases = []
        for members in groups.values():
            seen = []
            for ob in members:
                settings = ob.kiln.release
                with naming(f'Body "{ob.name_full}"'):
                    fields = self._cue(settings)
                for name in "on_hit", "min_speed", "min_impulse":
                    fields[name] = self._value(settings, name)
                if fields not in seen:  # each way to be freed frees the whole group
                    seen.append(fields)
                    releases.append(Release(body_id(ob), tuple(map(body_id, members)), **fields))
        return releases

    def _cue(self, settings: Any) -> dict[str, Any]:
        if not (trigger := settings.trigger):
            return {}
        if trigger not in self._volumes:
            raise KilnError(
                f'"{trigger.name_full}" was deleted or is not a trigger in this scene; '
                "pick another trigger, or none"
            )
        return {"trigger": trigger.name_full, "delay": typed(settings.delay)}

    def _fixture(self, ob: bpy.types.Object, settings: Any, turns: bool = True) -> dict[str, Any]:
        carrier, samples = self._carriers[ob], self._samples
        own, under = (
            samples.matrices.get(owner, self._starts[owner][None])
            if ob in self._moving
            else self._starts[owner][None]
            for owner in (ob, carrier)
        )
        transforms.check_usable(own)
        world = frames_of(own)
        local = transforms.relative(transforms.rigid(under), world)
        mask = settings.mask[:]
        return {
            "body": carrier and body_id(carrier),
            "position": samples.track(local[:, :3, 3] * self._unit),
            "rotation": samples.track(
                transforms.to_quaternions((local if turns else world)[:, :3, :3])
            ),
            "enabled": samples.value(settings, "enabled", bool),
            "mask": None if all(mask) else named(mask, self._layers),
        }

    def _value(self, settings: Any, name: str, mirrored: bool = False, unit: float = 0.0) -> Any:
        """`unit` is for a length that Blender does not know to be one."""
        value = getattr(settings, name)
        if not getattr(settings, f"use_{name}", True):
            return None
        if isinstance(value, bool | str):
            return value.lower() if isinstance(value, str) else value
        if isinstance(value, bpy.types.PropertyGroup):
            unit = falloff_unit(settings, name, self._unit)
            lengths = {n: self._value(value, n, unit=unit) for n in ("start", "end", "scale")}
            return Falloff(power=self._value(value, "power"), **lengths)
        scale = unit or scale_of(settings, name, self._unit, mirrored)
        return self._samples.value(
            settings, name, lambda each: (np.vectorize(typed)(each) * scale + 0.0).tolist()
        )


def _subject(ob: bpy.types.Object) -> str:
    return f'{role_of(ob).title()} "{ob.name_full}"'
