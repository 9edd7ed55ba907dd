"""The points of a soft thing, as its mesh, curves or bones give them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...physics_core.clips.strands import SEGMENTS_PER_BONE
from ...physics_core.errors import KilnError
from ...physics_core.geometry.strands import evenly
from ...physics_core.model.softs import MAX_PARTICLES
from .meshes import gather, place_in_stack
from .stage import change, evaluate


@contextmanager
def unfinished(objects: list[bpy.types.Object]) -> Iterator[None]:
    """Switches off the modifiers that come after a take's."""
    with ExitStack() as undo:
        for ob in objects:
            for modifier in list(ob.modifiers)[place_in_stack(ob) :]:
                change(modifier, "show_viewport", False, undo)
        yield


def data_of(scene: bpy.types.Scene, ob: bpy.types.Object) -> Any:
    """The evaluated mesh, or hair curves."""
    evaluated = ob.evaluated_get(evaluate(scene))
    if ob.type == "MESH" and ob.data.is_editmode:  # its `data` then reads as empty
        return evaluated.to_mesh()
    return evaluated.data


def own_points(data: Any) -> np.ndarray:
    if not (positions := data.attributes.get("position")) or not len(positions.data):
        raise KilnError("it has no points; give it some")
    return gather(positions.data, "vector", np.float32, 3).astype(float)


def group_weights(mesh: Any, index: int) -> np.ndarray:
    return np.array(
        [next((g.weight for g in v.groups if g.group == index), 0.0) for v in mesh.vertices]
    )


def strands_of_curve(ob: bpy.types.Object) -> list[np.ndarray]:
    """Its center lines, in its own space. A closed one is cut open where it starts."""
    if ob.mode == "EDIT":
        ob.update_from_editmode()
    curve = ob.data.copy()
    bare = bpy.data.objects.new("Kiln", curve)
    try:
        curve.bevel_mode, curve.bevel_depth, curve.extrude, curve.offset = "ROUND", 0, 0, 0
        curve.dimensions = "3D"
        if not (mesh := bare.to_mesh()) or not len(mesh.edges):
            raise KilnError("it has no strand of two points or more; draw one")
        points, edges = own_points(mesh), np.sort(gather(mesh.edges, "vertices", np.int32, 2))
    finally:
        bpy.data.batch_remove([bare, curve])
    follows = np.diff(edges)[:, 0] == 1
    starts, closed = np.setdiff1d(np.arange(len(points)), edges[follows, 1]), edges[~follows, 0]
    strands = zip(starts, np.split(points, starts[1:]), strict=True)
    return [np.vstack([s, s[: int(start in closed)]]) for start, s in strands if len(s) > 1]


def diameter_of_curve(ob: bpy.types.Object) -> float:
    """Of its bevel, in the world. Applying a curve's scale puts that into its points' radii."""
    radii = [p.radius for own in ob.data.splines for p in own.bezier_points or own.points]
    return 2 * ob.data.bevel_depth * float(np.mean(radii or 1)) * ob.matrix_world.median_scale


def resampled(strands: list[np.ndarray], segments: int) -> list[np.ndarray]:
    if (count := len(strands) * segments) > MAX_PARTICLES:
        raise KilnError(
            f"it would have {count:,} segments, and the limit is {MAX_PARTICLES:,}; use fewer"
        )
    return [evenly(strand, segments) for strand in strands] if segments else strands


def bones_of_chain(settings: Any) -> list[bpy.types.PoseBone]:
    rig = settings.armature
    if not rig or not rig.pose or settings.bone not in rig.pose.bones:
        raise KilnError("it has no bones; pick an armature and its first bone")
    bones = [rig.pose.bones[settings.bone]]
    while len(children := bones[-1].children) == 1:
        bones.append(children[0])
    return bones


def points_of_chain(bones: list[bpy.types.PoseBone]) -> np.ndarray:
    """In the armature's space."""
    joints = np.array([*(bone.head for bone in bones), bones[-1].tail])
    for i in np.flatnonzero(np.linalg.norm(np.diff(joints, axis=0), axis=1) < 1e-6):
        raise KilnError(f'its bone "{bones[i].name}" starts where the next does; move one')
    steps = np.linspace(joints[:-1], joints[1:], SEGMENTS_PER_BONE, endpoint=False, axis=1)
    return np.vstack([steps.reshape(-1, 3), joints[-1]])
