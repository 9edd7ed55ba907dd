"""One of Blender's rigid body constraints as a joint that acts as it did."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import bpy
import numpy as np

from ..properties.freedoms import Way
from ..properties.joints import WAYS_OF
from ..read import transforms
from ..read.animation import animated_paths
from ..read.stage import staged
from ..read.tracks import frame_rate
from ..write.curves import CONSTANT, LINEAR, add_curves, own_channelbag

_PREFIX = "rigid_body_constraint."
_UNBREAKABLE = 1e20
_DEFAULT_SUBSTEPS = 10

History = dict[str, list]  # each keyed setting's value on every frame


class Constraints:
    """Samples the constraints on these objects, so that `take` can convert each one."""

    def __init__(self, scene: bpy.types.Scene, objects: list) -> None:
        world = scene.rigidbody_world
        self.unit, self.speed = transforms.unit_scale(scene), world.time_scale if world else 1.0
        self.rate = frame_rate(scene) * (world.substeps_per_frame if world else _DEFAULT_SUBSTEPS)
        self.frames = np.arange(scene.frame_start, scene.frame_end + 1)
        self._histories: dict[Any, History] = {
            ob: {name: [] for name in _keyed(ob)} for ob in objects
        }
        self._mirrored = {}
        if objects:
            with staged(scene, objects, scene.frame_start) as stage:
                mirrored = transforms.mirrored(stage.matrices(objects))
                self._mirrored = dict(zip(objects, mirrored, strict=True))
                keyed = {ob: history for ob, history in self._histories.items() if history}
                for frame in self.frames.tolist() if keyed else ():
                    stage.go_to(frame)
                    for ob, history in keyed.items():
                        for name, values in history.items():
                            values.append(getattr(ob.rigid_body_constraint, name))

    def take(self, ob: bpy.types.Object, joint: Any) -> None:
        """Fills `joint`, a `kiln.joint`, from the constraint on `ob`."""
        own = ob.rigid_body_constraint
        joint.type, fill = _TYPES[own.type]
        joint.body_a, joint.body_b = own.object1, own.object2
        joint.collide, joint.grab = not own.disable_collisions, False
        converter = _Converter(self, own, joint, self._histories[ob], self._mirrored[ob])
        converter.switches()
        fill(converter)


def _keyed(ob: bpy.types.Object) -> set[str]:
    names = {path.removeprefix(_PREFIX) for path in animated_paths(ob) if path.startswith(_PREFIX)}
    return {name for name in names if hasattr(ob.rigid_body_constraint, name)}


class _Converter:
    """Blender's solver counts in Blender units, on a clock that runs at its world's Speed."""

    def __init__(
        self, world: Constraints, own: Any, joint: Any, history: History, mirrored: bool
    ) -> None:
        self._world, self._own, self._joint, self._history = world, own, joint, history
        self._slide_sign = -1 if mirrored else 1  # Blender undoes a mirror by flipping every axis

    def switches(self) -> None:
        world = self._world
        self._put("enabled", self._played("enabled").astype(bool))
        if (on := self._played("use_breaking")).any():
            self._joint.use_break_force = self._joint.use_break_torque = True
            # The threshold is an impulse in one substep. Kiln's must be more than zero.
            load = self._played("breaking_threshold").clip(1e-9) * world.rate * world.speed
            self._put("break_force", np.where(on, load * world.unit, _UNBREAKABLE))
            self._put("break_torque", np.where(on, load * world.unit**2, _UNBREAKABLE))

    def hinge(self) -> None:
        self._limits(WAYS_OF["HINGE"][0], "z")

    def slider(self) -> None:
        self._joint.axis = "X"
        self._limits(WAYS_OF["PRISMATIC"][0], "x")

    def piston(self) -> None:
        for way, axis in self._six_ways("x"):
            if axis == "x":
                self._limits(way, axis, turn_sign=1)
            else:
                for name, value in zip(way.limits, (True, 0, 0), strict=True):
                    setattr(self._joint, name, value)

    def generic(self) -> None:
        def room(axis: str) -> float:
            ends = self._range(f"ang_{axis}")
            return ends[1] - ends[0] if ends else math.inf

        # Only the twist can go round and round, so the freest turn becomes that.
        for way, axis in self._six_ways(max("zxy", key=room)):
            self._limits(way, axis)
            if self._own.type == "GENERIC_SPRING":
                self._spring(way, f"ang_{axis}" if way.turns else axis)

    def motor(self) -> None:
        world = self._world
        for way, axis in self._six_ways("x"):
            kind = "ang" if way.turns else "lin"
            if axis == "x" and (on := self._played(f"use_motor_{kind}")).any():
                group = getattr(self._joint, way.name)
                group.use_motor = group.use_max_force = True
                sign = -1 if way.turns else -self._slide_sign
                speed = self._played(f"motor_{kind}_target_velocity") * world.speed * sign
                self._put(f"{way.name}.speed", speed)
                # Despite its name, Max Impulse acts as a force, whatever the substeps.
                force = self._played(f"motor_{kind}_max_impulse") * on * world.speed**2
                self._put(f"{way.name}.max_force", force * world.unit ** (1 + way.turns))

    def _six_ways(self, main: str) -> list[tuple[Way, str]]:
        """Makes `main` the joint's axis. Gives each way with the name of Blender's axis for it."""
        self._joint.axis = main.upper()
        first = "xyz".index(main) + 1
        return [(way, "xyz"[(first + way.axis) % 3]) for way in WAYS_OF["SIX_AXIS"]]

    def _range(self, name: str) -> tuple[float, float] | None:
        """Reversed limits are no limits."""
        low, high = (self._first(f"limit_{name}_{end}") for end in ("lower", "upper"))
        return (low, high) if self._first(f"use_limit_{name}") and low <= high else None

    def _limits(self, way: Way, axis: str, turn_sign: int = -1) -> None:
        """But for a piston, Blender measures the first body's turn from the second's."""
        if ends := self._range(f"{'ang' if way.turns else 'lin'}_{axis}"):
            sign = turn_sign if way.turns else self._slide_sign
            values = True, *sorted(end * sign + 0.0 for end in ends)
            for name, value in zip(way.limits, values, strict=True):
                setattr(self._joint, name, value)

    def _spring(self, way: Way, axis: str) -> None:
        if not self._first(f"use_spring_{axis}"):
            return
        group, speed = getattr(self._joint, way.name), self._world.speed
        group.use_spring, group.spring_mode = True, "STIFFNESS"
        scale = speed * (self._world.unit**2 if way.turns else 1.0)
        self._put(f"{way.name}.stiffness", self._played(f"spring_stiffness_{axis}") * scale * speed)
        damps = self._own.spring_type == "SPRING2"  # the older kind bounces on, whatever it says
        self._put(f"{way.name}.damping", self._played(f"spring_damping_{axis}") * scale * damps)

    def _first(self, name: str) -> Any:
        """For the settings whose keys Blender ignores once it has started."""
        return self._history[name][0] if name in self._history else getattr(self._own, name)

    def _played(self, name: str) -> np.ndarray:
        """By frame, or one value. Blender uses a frame's value for the step up to that frame."""
        values = self._history.get(name) or [getattr(self._own, name)]
        return np.array([*values[1:], values[-1]], float)

    def _put(self, path: str, values: np.ndarray) -> None:
        group, _, name = path.rpartition(".")
        setattr(attrgetter(group)(self._joint) if group else self._joint, name, values[0].item())
        if (values != values[0]).any():
            bag, path = own_channelbag(self._joint.id_data), f"kiln.joint.{path}"
            if not bag.fcurves.find(path):  # objects may share an action
                steps = CONSTANT if values.dtype == bool else LINEAR
                add_curves(bag, path, self._world.frames, values[:, None], steps)


_TYPES: dict[str, tuple[str, Callable[[_Converter], None]]] = {
    "FIXED": ("FIXED", lambda _: None),
    "POINT": ("BALL", lambda _: None),
    "HINGE": ("HINGE", _Converter.hinge),
    "SLIDER": ("PRISMATIC", _Converter.slider),
    "PISTON": ("SIX_AXIS", _Converter.piston),
    "GENERIC": ("SIX_AXIS", _Converter.generic),
    "GENERIC_SPRING": ("SIX_AXIS", _Converter.generic),
    "MOTOR": ("SIX_AXIS", _Converter.motor),
}
