"""Joint objects as Joints: which bodies they join, and where."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Joint, Pose
from ..properties.joints import TWO_ENDED, markers_of
from . import transforms
from .animation import animated_paths
from .cast import body_id
from .joint_settings import JointReader
from .stage import Stage
from .tracks import Samples

_FLIP_Y = np.diag([1.0, -1.0, 1.0, 1.0])


def is_used(ob: bpy.types.Object) -> bool:
    """Whether the joint may be on at some time."""
    return ob.kiln.joint.enabled or is_switched(ob)


def is_switched(ob: bpy.types.Object) -> bool:
    return "kiln.joint.enabled" in animated_paths(ob)


def joint_frames(matrices: np.ndarray, axes: list[str]) -> np.ndarray:
    """Rigid frames whose Z lies along the named axis of each matrix."""
    rows, index = np.arange(len(axes)), np.array(["XYZ".index(axis) for axis in axes], int)
    z, x = matrices[rows, :3, index], matrices[rows, :3, (index + 1) % 3]
    z = z / np.linalg.norm(z, axis=1, keepdims=True)
    y = np.cross(z, x)
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    return transforms.compose(np.stack([np.cross(y, z), y, z], axis=-1), matrices[:, :3, 3])


def start_matrix(joint: Any, mirrored: bool = False) -> np.ndarray:
    """The Body's side of a joint as seen from the other, at the start."""
    turn = np.array(Euler(joint.start_rotation).to_matrix())
    start = transforms.compose(turn, np.array(joint.start_offset))
    return _FLIP_Y @ start @ _FLIP_Y if mirrored else start


def far_end(joint: Any, near: np.ndarray) -> np.ndarray:
    """Where a two-ended joint is on its Body, on the current frame. `near` is its own frame."""
    if not joint.anchor:
        return transforms.compose(near[:3, :3], np.array(joint.body_b.matrix_world.translation))
    matrix = np.array(joint.anchor.matrix_world)
    with naming(f'its Other End "{joint.anchor.name_full}"'):
        transforms.check_usable(matrix)
    return joint_frames(matrix[None], [joint.axis])[0]


class JointsReader:
    """Places the joints as they are on the stage's frame; `read` then adds their settings."""

    def __init__(self, stage: Stage, objects: list, frames: dict) -> None:
        """`frames` holds the rigid world frame of each object that is a body."""
        self.objects = objects = [ob for ob in objects if is_used(ob)]
        self._unit = transforms.unit_scale(stage.scene)
        settings, matrices = [ob.kiln.joint for ob in objects], stage.matrices(objects)
        present = set(stage.scene.objects) if objects else set()
        for i, usable in enumerate(transforms.usable(matrices)):
            with naming(f'Joint "{objects[i].name_full}"'):
                if not usable:
                    transforms.check_usable(matrices[i])
                check_ends(settings[i], frames, present)
        self._mirrored = transforms.mirrored(matrices).tolist()
        self._near = joint_frames(matrices, [joint.axis for joint in settings])
        self._far = self._near.copy()
        for i, joint in enumerate(settings):
            if joint.type in TWO_ENDED:
                with naming(f'Joint "{objects[i].name_full}"'):
                    self._far[i] = far_end(joint, self._near[i])
            elif any(joint.start_offset[:] + joint.start_rotation[:]):
                self._far[i] = self._near[i] @ start_matrix(joint, self._mirrored[i])

        def poses(bodies: list, world: np.ndarray) -> list[Pose]:
            own = np.reshape([frames[ob] if ob else np.eye(4) for ob in bodies], (-1, 4, 4))
            return transforms.to_poses(transforms.relative(own, world), self._unit)

        self._poses_a = poses([joint.body_a for joint in settings], self._near)
        self._poses_b = poses([joint.body_b for joint in settings], self._far)
        pulleys = [joint for joint in settings if joint.type == "PULLEY"]
        # Where each pulley's wheel starts, in meters. Samples must follow these.
        self.wheels: dict[bpy.types.Object, np.ndarray] = {
            ob: np.array(ob.matrix_world.translation) * self._unit
            for joint in pulleys
            for ob in (joint.pulley_a, joint.pulley_b)
        }

    def read(self, samples: Samples) -> list[Joint]:
        joints = []
        for i, ob in enumerate(self.objects):
            joint = ob.kiln.joint
            ends = joint.body_a and body_id(joint.body_a), body_id(joint.body_b)
            reader = JointReader(joint, self._unit, self._mirrored[i], samples)
            poses = self._poses_a[i], self._poses_b[i]
            joints.append(reader.joint(ob.name_full, ends, poses, **self._rope(i, joint, samples)))
        return joints

    def _rope(self, i: int, joint: Any, samples: Samples) -> dict[str, Any]:
        near, far = self._near[i, :3, 3] * self._unit, self._far[i, :3, 3] * self._unit
        if joint.type != "PULLEY":
            return {"length": np.linalg.norm(far - near)} if joint.type == "DISTANCE" else {}
        given: dict[str, Any] = {"sides": []}
        for name, end in ("pulley_a", near), ("pulley_b", far):
            start = self.wheels[wheel := getattr(joint, name)]
            given["sides"].append(np.linalg.norm(start - end))
            path = samples.matrices.get(wheel)
            given[name] = start if path is None else samples.track(path[:, :3, 3] * self._unit)
        return given


def check_ends(joint: Any, bodies: Collection, present: Collection) -> None:
    _check_end(joint.body_b, bodies, "its Body")
    if joint.body_a or not joint.to_world:
        _check_end(joint.body_a, bodies, "the body that holds it")
    for name, marker in markers_of(joint).items():
        if marker not in present and (marker or name != "anchor"):
            label = joint.bl_rna.properties[name].name
            raise KilnError(f"its {label} was deleted or never chosen; pick an object for it")


def _check_end(body: bpy.types.Object | None, bodies: Collection, which: str) -> None:
    fix = "pick another body, or remove the joint"
    if body is None:
        raise KilnError(f"{which} was deleted or never chosen; {fix}")
    if body not in bodies:
        raise KilnError(f'"{body.name_full}" was deleted or is not a body in this scene; {fix}')
