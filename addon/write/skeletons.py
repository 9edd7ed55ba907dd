"""A mesh whose pieces move, as an armature with a bone for each piece and one action."""

import bpy
import numpy as np

from ...physics_core.clips.moves import Moves
from ..read.meshes import gather
from ..read.stage import evaluate, view_layer_of
from .curves import CONSTANT, LINEAR, add_curves, own_channelbag


def new_skeleton(
    scene: bpy.types.Scene,
    name: str,
    mesh: bpy.types.Mesh,
    names: list[str],
    moves: Moves,
    bones: np.ndarray,
    weights: np.ndarray | None = None,
) -> bpy.types.Object:
    """Returns the armature, in a new collection, with the skinned mesh as its child.

    `bones` and `weights` are [vertex, influence]. Without weights, each vertex has one bone.
    """
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    skin = bpy.data.objects.new(f"{name} Mesh", mesh)
    for ob in rig, skin:
        collection.objects.link(ob)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    mesh.name, rig.data.display_type = skin.name, "STICK"

    spans = np.linalg.norm(
        gather(mesh.vertices, "co", np.float32, 3) - moves.pivots[bones[:, 0]], axis=1
    )
    names = _add_bones(scene, rig, names, moves.pivots, float(np.median(spans)))
    _add_weights(skin, names, bones, np.ones(bones.shape) if weights is None else weights)
    _add_keys(rig, names, moves)
    return rig


def _add_bones(
    scene: bpy.types.Scene, rig: bpy.types.Object, names: list[str], heads: np.ndarray, size: float
) -> list[str]:
    """All lie along Y, which gives them the world's axes. Returns the names that they got."""
    layer = view_layer_of(scene)
    evaluate(scene)
    for ob in list(layer.objects.selected):
        ob.select_set(False, view_layer=layer)
    for ob in *rig.children, rig:
        ob.select_set(True, view_layer=layer)
    layer.objects.active = rig
    # A shorter bone would lose its direction to rounding, or be deleted.
    along = (0, max(size, 1e-3, 1e-4 * abs(heads).max()), 0)
    with bpy.context.temp_override(scene=scene, view_layer=layer, active_object=rig, object=rig):
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            made = [rig.data.edit_bones.new(name) for name in names]
            root = rig.data.edit_bones.new("Root")  # engines want a single one
            root.tail = along
            for bone, head in zip(made, heads, strict=True):
                bone.head, bone.tail, bone.parent = head, head + along, root
            return [bone.name for bone in made]
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")


def _add_weights(
    skin: bpy.types.Object, names: list[str], bones: np.ndarray, weights: np.ndarray
) -> None:
    groups = [skin.vertex_groups.new(name=name) for name in names]
    vertices = np.nonzero(weights)[0]
    bones, weights = bones[weights != 0], weights[weights != 0]
    order = np.lexsort((weights, bones))
    changes = np.flatnonzero((np.diff(bones[order]) != 0) | (np.diff(weights[order]) != 0))
    for alike in np.split(order, changes + 1):
        groups[bones[alike[0]]].add(vertices[alike].tolist(), weights[alike[0]], "ADD")


def _add_keys(rig: bpy.types.Object, names: list[str], moves: Moves) -> None:
    bag, frames = own_channelbag(rig), moves.frame_start + np.arange(len(moves.positions))
    for i, name in enumerate(names):
        path, scales = (
            f'pose.bones["{bpy.utils.escape_identifier(name)}"]',
            moves.scales[:, [i] * 3],
        )
        add_curves(bag, f"{path}.location", frames, moves.positions[:, i] - moves.pivots[i])
        add_curves(bag, f"{path}.rotation_quaternion", frames, moves.rotations[:, i])
        if (scales != 1).any():
            switches = np.isin(scales, (0, 1)).all()
            add_curves(bag, f"{path}.scale", frames, scales, CONSTANT if switches else LINEAR)
    action = rig.animation_data.action
    action.name, action.use_frame_range, action.use_cyclic = rig.name, True, moves.loops
    action.frame_range = frames[0], frames[-1]


def remove_skeleton(rig: bpy.types.Object) -> None:
    skins, action = rig.children, rig.animation_data.action
    bpy.data.batch_remove(
        [*rig.users_collection, rig, rig.data, action, *skins, *(skin.data for skin in skins)]
    )
