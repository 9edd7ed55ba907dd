"""Steps through the frames once, and samples all that is animated."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Track
from . import transforms
from .animation import animated_paths, is_setting, may_deform, may_move
from .cast import can_be
from .materials import SOFTNESS
from .memory import check_fits
from .meshes import gather, geometry_of
from .shapes import subject
from .stage import Stage


class Samples:
    """Values on every frame, for only those things that can change."""

    def __init__(
        self,
        stage: Stage,
        bodies: list,
        meshes: list,
        keyed: Iterable = (),
        followed: Iterable = (),
        posed: Collection = (),
    ) -> None:
        """`meshes` are the bodies whose shape is their own triangle mesh.

        Of objects that are no bodies, `keyed` have their settings sampled, and `followed` their
        matrices. The armatures in `posed` have their settings and `world_poses` sampled.
        """
        scene = stage.scene
        self.frames = frames = range(scene.frame_start, scene.frame_end + 1)
        self._times = np.arange(len(frames)) / frame_rate(scene)
        self.settings: dict[bpy.types.ID, dict[str, list]] = defaultdict(dict)
        for block in scene, *bodies, *keyed, *posed:
            for path in animated_paths(block):
                if is_setting(path) and _resolves(block, path):
                    self.settings[block][path] = []
        movers = [ob for ob in bodies if can_be(ob, "ANIMATED") and may_move(ob)]
        movers = list(dict.fromkeys([*movers, *filter(may_move, followed)]))
        self.vertices: dict[bpy.types.Object, list[np.ndarray]] = {
            ob: []
            for ob in meshes
            if can_be(ob, "ANIMATED") and not can_be(ob, "DYNAMIC") and may_deform(ob)
        }
        check_fits(1000 * len(movers) * len(frames), "The animated bodies' poses")
        matrices = np.empty((len(movers), len(frames), 4, 4))
        self.matrices = dict(zip(movers, matrices, strict=True))
        bones = sum(len(ob.pose.bones) for ob in posed)
        check_fits(200 * bones * len(frames), "The ragdolls' animation")
        self.poses = {ob: np.empty((len(frames), len(ob.pose.bones) + 1, 4, 4)) for ob in posed}
        if not (self.settings or movers or self.vertices or posed):
            return
        for i, frame in enumerate(frames):
            stage.go_to(frame)
            if movers:
                matrices[:, i] = stage.matrices(movers)
            for ob, poses in self.poses.items():
                poses[i] = world_poses(ob)
            for block, paths in self.settings.items():
                for path, values in paths.items():
                    value = block.path_resolve(path)
                    values.append(value if np.isscalar(value) else tuple(value))
            for ob, history in self.vertices.items():
                history.append(_vertices(stage, ob, history, frame))

    def value(self, group: Any, name: str, convert: Callable[[Any], Any]) -> Any:
        """What `convert` makes of a setting: on every frame, if it is animated."""
        keyed = self.settings.get(group.id_data)
        if values := keyed and keyed.get(group.path_from_id(name)):
            return self.track(list(map(convert, values)))
        return convert(getattr(group, name))

    def track(self, values: Sequence[Any] | np.ndarray) -> Any:
        """A Track without the samples that repeat both neighbors, or the value if it holds."""
        if isinstance(values, np.ndarray):
            changes = (values[1:] != values[:-1]).any(axis=1)
        else:
            pairs = pairwise(values)
            changes = np.array([a is not b and bool(np.any(a != b)) for a, b in pairs], bool)
        kept = np.flatnonzero(np.r_[True, changes] | np.r_[changes, False]).tolist()
        picked = (
            values[kept].tolist() if isinstance(values, np.ndarray) else [values[i] for i in kept]
        )
        return Track(self._times[kept], tuple(picked)) if changes.any() else picked[0]


def keyed_materials(stage: Stage) -> dict[bpy.types.Material, dict[str, Any]]:
    """The softness of the materials that have it keyed. The stage ends on its first frame."""
    keyed = [m for m in bpy.data.materials if any(map(is_setting, animated_paths(m)))]
    if not keyed:
        return {}
    samples = Samples(stage, [], [], keyed)
    stage.go_to(stage.scene.frame_start)
    return {m: {n: samples.value(m.kiln, n, transforms.typed) for n in SOFTNESS} for m in keyed}


def world_poses(armature: bpy.types.Object) -> np.ndarray:
    """Its bones' matrices in the world, and then its own."""
    bones = gather(armature.pose.bones, "matrix", np.float32, 4, 4).transpose(0, 2, 1)
    return np.array(armature.matrix_world) @ np.vstack([bones, [np.eye(4)]])


def frame_rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / transforms.typed(scene.render.fps_base)


def _resolves(block: bpy.types.ID, path: str) -> bool:
    """A file from a later Kiln may key a setting that this one does not have."""
    try:
        block.path_resolve(path)
    except ValueError:
        return False
    return True


def _vertices(stage: Stage, ob: bpy.types.Object, history: list, frame: int) -> np.ndarray:
    geometry = geometry_of(ob.evaluated_get(stage.depsgraph))
    if geometry is None or (history and len(geometry.vertices) != len(history[0])):
        raise KilnError(
            f"{subject(ob)}: its number of vertices changes on frame {frame}; "
            "keep it the same, or make the body fixed"
        )
    if history and np.array_equal(geometry.vertices, history[-1]):
        return history[-1]
    frames_left = stage.scene.frame_end - frame + 1
    check_fits(4 * geometry.vertices.nbytes * frames_left * bool(history), f"{subject(ob)}'s mesh")
    return geometry.vertices
