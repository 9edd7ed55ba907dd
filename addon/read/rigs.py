"""An armature and its meshes in the rest pose, in the armature's own space."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...physics_core.fitting.ragdolls.rig import Rig, Skin
from ...physics_core.geometry.topology import joined
from ..properties.objects import role_of
from . import transforms
from .meshes import gather, geometry_of
from .shapes import subject, usable_matrix
from .stage import staged


def bone_matrices(bones: Any, name: str) -> np.ndarray:
    return gather(bones, name, np.float32, 4, 4).transpose(0, 2, 1).astype(float)


def read_rig(scene: bpy.types.Scene, armature: bpy.types.Object) -> tuple[Rig, list[str]]:
    """Also returns warnings."""
    bones = armature.data.bones  # parents come before their children
    index = {bone.name: i for i, bone in enumerate(bones)}
    meshes = [ob for ob in scene.objects if _is_skin(ob, armature) or _worn_on(ob, armature)]
    meshes.sort(key=lambda ob: ob.name_full)
    meshes = [ob for ob in meshes if not ob.hide_render] or meshes
    with staged(scene, [armature, *meshes], scene.frame_start) as stage, _at_rest(armature, stage):
        usable_matrix(armature)
        skin, warnings = _read_skin(armature, meshes, index, stage.depsgraph)
    rig = Rig(
        tuple(index),
        np.array([index[bone.parent.name] if bone.parent else -1 for bone in bones]),
        transforms.rigid(bone_matrices(bones, "matrix_local")),
        gather(bones, "length", np.float32).astype(float),
        gather(bones, "use_deform", bool),
        skin,
    )
    return rig, warnings


def armature_of(ob: bpy.types.Object | None) -> bpy.types.Object | None:
    """An armature itself, or the one that a mesh is skinned or parented to."""
    if ob is None or ob.type == "ARMATURE":
        return ob
    rigs = (modifier.object for modifier in ob.modifiers if modifier.type == "ARMATURE")
    return next(filter(None, rigs), None) or armature_of(ob.parent)


@contextmanager
def _at_rest(armature: bpy.types.Object, stage: Any) -> Iterator[None]:
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        stage.depsgraph.update()
        yield
    finally:
        armature.data.pose_position = position
        stage.depsgraph.update()


def _is_skin(ob: bpy.types.Object, armature: bpy.types.Object) -> bool:
    modified = any(m.type == "ARMATURE" and m.object == armature for m in ob.modifiers)
    return ob.type == "MESH" and (
        modified or ob.parent == armature and ob.parent_type == "ARMATURE"
    )


def _worn_on(ob: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that carries a mesh. One with physics of its own collides by itself."""
    if ob.type != "MESH":
        return ""
    while ob.parent and role_of(ob) == "NONE":
        if ob.parent == armature:
            return ob.parent_bone if ob.parent_type == "BONE" else ""
        ob = ob.parent
    return ""


def _read_skin(
    armature: bpy.types.Object, meshes: list, index: dict[str, int], depsgraph: Any
) -> tuple[Skin | None, list[str]]:
    from scipy.sparse import csr_array, vstack

    into_armature = np.linalg.inv(armature.matrix_world)
    deforming = {bone.name: index[bone.name] for bone in armature.data.bones if bone.use_deform}
    surfaces, weights, worn, warnings = [], [], [], []
    for number, ob in enumerate(meshes, 1):
        evaluated = ob.evaluated_get(depsgraph)
        geometry, skinned = geometry_of(evaluated), _is_skin(ob, armature)
        if geometry is None or not (skinned or _worn_on(ob, armature) in index):
            continue
        count = len(geometry.vertices)
        if skinned:
            entries = _weights(evaluated, deforming)
        else:
            entries = np.ones(count), (np.arange(count), [index[_worn_on(ob, armature)]] * count)
        own = csr_array(entries, (count, len(index)))
        totals = own @ np.ones(len(index))
        if loose := int((totals == 0).sum()):
            warnings.append(
                f"{subject(ob)} has {loose:,} vertices with no weight, which will stay behind; "
                "weight them to a bone"
            )
        if loose < count:
            matrix = into_armature @ np.array(evaluated.matrix_world)
            vertices = geometry.vertices @ matrix[:3, :3].T + matrix[:3, 3]
            flip = -1 if transforms.mirrored(matrix) else 1
            surfaces.append((vertices, geometry.triangles[:, ::flip]))
            weights.append(own.multiply(1 / totals.clip(1e-9)[:, None]))
            worn.append(np.full(count, 0 if skinned else number))
    if not surfaces:
        return None, [*warnings, f"{subject(armature)} has no skin, so its bones were fitted"]
    return Skin(*joined(surfaces), csr_array(vstack(weights)), np.concatenate(worn)), warnings


def _weights(evaluated: bpy.types.Object, bones: dict[str, int]) -> tuple:
    """Values, and their vertices and bones."""
    of_groups = np.array([bones.get(group.name, -1) for group in evaluated.vertex_groups] + [-1])
    vertices = enumerate(evaluated.data.vertices)
    entries = [(i, own.group, own.weight) for i, vertex in vertices for own in vertex.groups]
    rows, groups, values = np.reshape(entries, (-1, 3)).T
    columns = of_groups.take(groups.astype(int), mode="clip")
    kept = (columns >= 0) & (values > 0)
    return values[kept], (rows[kept].astype(int), columns[kept])
