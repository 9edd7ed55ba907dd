"""A take's mesh animations. Each is one modifier, which is there only while the take is shown."""

import bpy
import numpy as np

from ...physics_core.clips import Clip, Deformation
from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..read.animation import moves_itself
from ..read.meshes import is_player, place_in_stack
from ..read.transforms import unit_scale, usable
from .players import blocks_of, new_blank, new_player
from .soft_blanks import dress


def store(
    scene: bpy.types.Scene, ob: bpy.types.Object, clip: Clip, shape: Deformation, take: str
) -> bpy.types.NodeTree:
    """Returns its player. Where the object stands still, the animation moves along with it."""
    if not np.isfinite(shape.positions).all():
        raise KilnError(f'The shape of "{shape.id}" is not finite, so nothing was keyed')
    matrix = np.array(ob.matrix_basis)
    in_world = bool(ob.parent or moves_itself(ob) or shape.id in clip.bodies)
    in_world = in_world or not usable(matrix[None])[0]
    inverse = np.eye(4) if in_world else np.linalg.inv(matrix)
    linear = inverse[:3, :3].T / unit_scale(scene)
    positions = np.empty(shape.positions.shape, np.float32)
    for row, frame in zip(positions, shape.positions, strict=True):
        row[:] = frame @ linear + inverse[:3, 3]
    name, blank, is_soft = f"{take}: {ob.name}", None, role_of(ob) == "SOFT"
    if shape.faces is not None:
        mirrored = np.linalg.det(np.array(ob.matrix_world)) < 0
        faces = shape.faces[:, ::-1] if mirrored else shape.faces
        blank = new_blank(name, positions[0], faces, shape.uvs)
        if is_soft:
            dress(scene, ob, blank, mirrored)
    given = name, positions, clip.frame_start, clip.loops, in_world, blank
    player = new_player(*given, dressed=is_soft, curves=ob.type == "CURVES")
    player.kiln_replaces = blank is not None and not is_soft
    return player


def play(ob: bpy.types.Object, player: bpy.types.NodeTree) -> None:
    place = len(ob.modifiers) if player.kiln_replaces else place_in_stack(ob)
    active = ob.modifiers.active
    modifier = ob.modifiers.new("Kiln Take", "NODES")
    modifier.node_group = player
    modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    if (index := ob.modifiers.find(modifier.name)) > place:
        ob.modifiers.move(index, place)
    if active:
        ob.modifiers.active = active


def stop(ob: bpy.types.Object) -> None:
    for modifier in [modifier for modifier in ob.modifiers if is_player(modifier)]:
        ob.modifiers.remove(modifier)


def remove_unused(uid: str) -> None:
    trees = [tree for tree in bpy.data.node_groups if tree.kiln_take == uid and not tree.users]
    if trees:
        bpy.data.batch_remove([block for tree in trees for block in blocks_of(tree)])
