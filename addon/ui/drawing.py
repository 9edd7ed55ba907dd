"""The lines that the overlay draws, worked out with no need of a GPU."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from mathutils import Vector

from ...physics_core.errors import KilnError
from ...physics_core.model import Plane, Shape
from ..api.joint_ranges import placed_joint
from ..api.limb_places import bone_matrix, limb_middle, placed_limb_joint
from ..properties.joints import markers_of
from ..properties.objects import BODILESS, role_of
from ..properties.ragdolls import limbs_of
from ..read import transforms
from ..read.cast import body_of
from ..read.forces import carrier_of, frames_of, volume_of
from ..read.joints import is_used
from ..read.limbs import shape_of
from ..read.rigs import armature_of
from ..read.stage import evaluate
from . import shapes
from .force_lines import force_lines
from .joint_lines import joint_lines
from .soft_lines import soft_lines
from .tool_lines import tool_lines
from .water_lines import water_lines

# A shape with more lines than this stays on the GPU, and is drawn once for each body. Smaller ones
# are merged, since a draw call from Python costs more than they do.
MERGE_LINES = 512

# Reading a shape takes half a millisecond, so selecting a whole heap must not read them all.
MOST_BODIES, MOST_JOINTS = 500, 100

_outlines: WeakKeyDictionary[Shape, np.ndarray] = WeakKeyDictionary()


class Subjects(NamedTuple):
    bodies: list[Any]
    joints: list[Any]  # with forces and triggers
    whole: bool  # False if some were left out


@dataclass
class Drawing:
    """A style is a body's type, a role or "GROUND". Lines are (n, 2, 3), in the world."""

    lines: defaultdict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    large: list[tuple[str, Shape, np.ndarray]] = field(default_factory=list)  # with its matrix

    def add(self, style: str, lines: np.ndarray, matrices: Iterable[np.ndarray]) -> None:
        stack = np.array(matrices)
        points = lines.reshape(-1, 3) @ stack[:, :3, :3].swapaxes(1, 2) + stack[:, None, :3, 3]
        self.lines[style].append(points.reshape(-1, 2, 3))


def outline_of(shape: Shape) -> np.ndarray:
    from ...physics_core.model.surfaces import outline  # slow to import

    if shape not in _outlines:
        _outlines[shape] = outline(shape)
    return _outlines[shape]


def subjects_of(scene: Any, objects: Iterable[Any], focus: Vector) -> Subjects:
    """The objects' bodies and those bodies' joints: of too many, the nearest to `focus`."""
    objects = list(objects)
    roles = {ob: role for ob in objects if (role := role_of(ob)) != "NONE"}
    bodies = {
        ob if role == "BODY" else body_of(ob) for ob, role in roles.items() if role not in BODILESS
    }
    bodies.discard(None)
    bodies |= {rig for ob in objects if (rig := armature_of(ob)) and role_of(rig) == "RAGDOLL"}
    joints = {ob for ob, role in roles.items() if role in BODILESS}
    ends = bodies | {ob for ob in objects if ob.type == "EMPTY" and ob not in roles}
    for ob in scene.objects if ends else ():
        if role_of(ob) in ("FORCE", "TRIGGER") and carrier_of(ob) in bodies:
            joints.add(ob)
        if role_of(ob) != "JOINT":
            continue
        joint = ob.kiln.joint
        if ends & {joint.body_a, joint.body_b, *markers_of(joint).values()} and is_used(ob):
            joints.add(ob)

    def nearest(found: set, count: int) -> list[Any]:
        return heapq.nsmallest(
            count, found, lambda ob: (ob.matrix_world.translation - focus).length
        )

    whole = len(bodies) <= MOST_BODIES and len(joints) <= MOST_JOINTS
    return Subjects(nearest(bodies, MOST_BODIES), nearest(joints, MOST_JOINTS), whole)


def drawing_of(scene: Any, bodies: list[Any], joints: list[Any]) -> Drawing:
    """With the ground, if there are bodies. The panels tell of what cannot be drawn."""
    drawing, unit = Drawing(), transforms.unit_scale(scene)
    ragdolls = [ob for ob in bodies if role_of(ob) == "RAGDOLL"]
    if others := [ob for ob in bodies if role_of(ob) != "RAGDOLL"]:
        _add_bodies(drawing, others, unit)
    for armature in ragdolls:
        _add_ragdoll(drawing, armature)
    for ob in bodies:
        for style, lines in tool_lines(scene, ob):
            drawing.lines[style].append(lines)
    for ob in joints:
        with suppress(KilnError):
            lines, matrix = _SYMBOLS[role_of(ob)](ob, scene)
            drawing.add(role_of(ob), lines, [matrix])
    if scene.kiln.use_ground and bodies:
        lifted = np.diag([1 / unit] * 3 + [1])
        lifted[2, 3] = scene.kiln.ground_height
        drawing.add("GROUND", outline_of(Plane()), [lifted])
    return drawing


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
            drawing.add(bone.kiln.body.type, outline_of(shape_of(bone)), [bone_matrix(bone)])
            if bone.kiln_pin and limb.pin_target:
                ends = [limb_middle(bone), limb.pin_target.matrix_world.translation]
                drawing.add("JOINT", np.array([ends]), [np.eye(4)])
            # Blender 5 moved selection from the bone to the pose bone.
            selected = (bone if hasattr(bone, "select") else bone.bone).select
            if selected and armature.mode == "POSE" and (joint := placed_limb_joint(bone)):
                drawing.add("JOINT", joint_lines(joint), [joint.matrix])


def _add_bodies(drawing: Drawing, bodies: list[Any], unit: float) -> None:
    worlds = np.array([ob.matrix_world for ob in bodies])
    entries = shapes.of_all(bodies, worlds)
    worlds[~transforms.usable(worlds)] = np.eye(4)  # these have no shape
    frames = transforms.rigid(worlds)
    frames[:, :3, :3] /= unit
    placed: defaultdict[tuple[str, Shape], list[np.ndarray]] = defaultdict(list)
    for ob, entry, frame in zip(bodies, entries, frames, strict=True):
        if entry.shape:
            placed[ob.kiln.body.type, entry.shape].append(frame)
    for (style, shape), matrices in placed.items():
        with suppress(KilnError):
            if len(lines := outline_of(shape)) <= MERGE_LINES:
                drawing.add(style, lines, matrices)
            else:
                drawing.large += [(style, shape, matrix) for matrix in matrices]
