"""The lines that the overlay draws, worked out with no need of a GPU."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Plane, Shape
from ..api.joint_ranges import placed_joint
from ..api.limb_places import limb_middle, placed_limb_joint
from ..properties.joints import TWO_ENDED
from ..properties.objects import role_of
from ..properties.ragdolls import limbs_of
from ..read import transforms
from ..read.animation import own_curves
from ..read.forces import frames_of, volume_of
from ..read.limbs import shape_of
from ..read.stage import evaluate
from . import shapes
from .crack_lines import crack_lines
from .force_lines import force_lines
from .joint_lines import joint_lines
from .soft_lines import soft_lines
from .strokes import Drawing, moved
from .tool_lines import tool_lines
from .water_lines import water_lines

MOST_LINES = 2_000_000  # 64 MB on the GPU
_BODIES_AT_ONCE = 25

_outlines: WeakKeyDictionary[Shape, np.ndarray] = WeakKeyDictionary()


def outline_of(shape: Shape) -> np.ndarray:
    from ...physics_core.model.surfaces import outline  # slow to import

    if shape not in _outlines:
        _outlines[shape] = outline(shape)
    return _outlines[shape]


def add_all(drawing: Drawing, scene: Any, bodies: list[Any], joints: list[Any]) -> Iterator[None]:
    """Yields wherever it may pause. The panels tell of what cannot be drawn."""
    unit = transforms.unit_scale(scene)
    if scene.kiln.use_ground and bodies:
        drawing.add("GROUND", outline_of(Plane()) / unit + (0, 0, scene.kiln.ground_height))
    for first in range(0, len(bodies), _BODIES_AT_ONCE):
        some = bodies[first : first + _BODIES_AT_ONCE]
        if rigid := [ob for ob in some if role_of(ob) == "BODY"]:
            _add_bodies(drawing, rigid, unit)
        for ob in some:
            if role_of(ob) == "RAGDOLL":
                _add_ragdoll(drawing, ob)
            for style, lines in tool_lines(scene, ob):
                drawing.add(style, lines, ob if style == "JOINT" else None)
            for lines in crack_lines(scene, ob):
                if _has_room(drawing):
                    drawing.add_own("FORCE", lines, ob)
                yield
            yield
    for ob in joints:
        if (role := role_of(ob)) in _SYMBOLS and _has_room(drawing):
            with suppress(KilnError):
                drawing.add(role, moved(*_SYMBOLS[role](ob, scene)), ob)
            two_ended = role == "JOINT" and ob.kiln.joint.type in TWO_ENDED
            drawing.is_rigid &= not (two_ended or role == "SOFT" or own_curves(ob))
            yield


def _has_room(drawing: Drawing) -> bool:
    drawing.is_whole &= drawing.line_count < MOST_LINES
    return drawing.is_whole


def _joint(ob: Any, _: Any) -> tuple[np.ndarray, np.ndarray]:
    joint = placed_joint(ob)
    return joint_lines(joint), joint.matrix


def _force(ob: Any, _: Any) -> tuple[np.ndarray, np.ndarray]:
    transforms.check_usable(matrix := np.array([ob.matrix_world]))
    return force_lines(ob), frames_of(matrix)[0]


def _trigger(ob: Any, scene: Any) -> tuple[np.ndarray, np.ndarray]:
    transforms.check_usable(matrix := np.array([ob.matrix_world]))
    return outline_of(volume_of(ob, evaluate(scene), 1.0)), frames_of(matrix)[0]


_SYMBOLS = {
    "JOINT": _joint,
    "FORCE": _force,
    "TRIGGER": _trigger,
    "WATER": water_lines,
    "SOFT": soft_lines,
}


def _add_ragdoll(drawing: Drawing, armature: Any) -> None:
    """Its shapes, its pins, and in Pose Mode the joints of the selected bones."""
    for bone in limbs_of(armature):
        with suppress(KilnError):
            limb = bone.kiln.limb
            index = armature.pose.bones.find(bone.name)
            drawing.add_own(bone.kiln.body.type, outline_of(shape_of(bone)), armature, index)
            if bone.kiln_pin and limb.pin_target:
                ends = [limb_middle(bone), limb.pin_target.matrix_world.translation]
                drawing.add("JOINT", np.array([ends]))
                drawing.is_rigid = False
            # Blender 5 moved selection from the bone to the pose bone.
            selected = (bone if hasattr(bone, "select") else bone.bone).select
            if selected and armature.mode == "POSE" and (joint := placed_limb_joint(bone)):
                drawing.add("JOINT", moved(joint_lines(joint), joint.matrix), armature)
                drawing.is_rigid = False


def _add_bodies(drawing: Drawing, bodies: list[Any], unit: float) -> None:
    if not _has_room(drawing):
        return
    worlds = np.array([ob.matrix_world for ob in bodies])
    entries = shapes.of_all(bodies, worlds)
    worlds[~transforms.usable(worlds)] = np.eye(4)  # these have no shape
    inward = np.linalg.solve(worlds, transforms.rigid(worlds))[:, :3, :3] / unit
    for ob, entry, matrix in zip(bodies, entries, inward, strict=True):
        if entry.shape and _has_room(drawing):
            with suppress(KilnError):
                drawing.add_own(ob.kiln.body.type, outline_of(entry.shape) @ matrix.T, ob)
            drawing.is_rigid &= not shapes.is_changing(ob)
