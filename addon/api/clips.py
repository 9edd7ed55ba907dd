"""Takes as a game wants them, and as paths to compare. Without a take, each uses the shown one."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...physics_core import files
from ...physics_core.errors import KilnError
from ...physics_core.formats import vertex_texture
from ..export import clip_files
from ..read.cast import Cast, body_id, can_be
from ..read.stage import evaluate, view_layer_of
from ..read.transforms import unit_scale
from ..write.channels import is_bone
from ..write.playback import entries_of, frames_of, take_shown, world_matrices
from ..write.skeletons import new_skeleton, remove_skeleton
from ..write.soft_skins import softs_in, with_bones, with_vertices
from .arguments import Objects, Scene, distinct, output
from .takes import resolved

MAX_BONES = 10_000  # Blender's time to make bones grows with the square of their number


def to_skeleton(
    take: Any = None,
    path: files.PathLike | None = None,
    objects: Objects | None = None,
    *,
    scene: Scene | None = None,
) -> bpy.types.Object:
    """Adds one skinned mesh, with a bone for each body and one action, and returns its armature.

    A soft thing gets up to its budget of bones, with fitted weights, and notes their error.
    With a `path`, it is saved there as a .glb too. The bodies and the take stay as they are.
    """
    from ..write.skins import skin_of

    scene, take = resolved(take, scene, or_shown=True)
    target, bodies = None if path is None else _glb(path), _bodies(take, objects)
    active = view_layer_of(scene).objects.active
    if active and active.mode != "OBJECT":
        raise KilnError("A skeleton can only be made in Object Mode; switch to it")
    if len(bodies) > MAX_BONES:
        raise KilnError(f"A skeleton takes {MAX_BONES:,} bodies at the most; use To Texture")
    skin, name = skin_of(take, bodies), f"{take.name} Skeleton"
    try:
        skin, weights, errors = with_bones(take, skin, bodies)
    except BaseException:
        bpy.data.meshes.remove(skin.mesh)
        raise
    rig = new_skeleton(scene, name, skin.mesh, skin.names, skin.moves, skin.pieces, weights)
    for ob, error in errors.items():
        ob.kiln.soft.bone_error = error * unit_scale(scene)
    if errors:
        rig["error"] = max(errors.values()) * unit_scale(scene)
    try:
        if target:
            clip_files.save_skeleton(scene, rig, target)
    except BaseException:
        remove_skeleton(rig)
        raise
    evaluate(scene)
    return rig


def to_texture(
    path: files.PathLike,
    take: Any = None,
    objects: Objects | None = None,
    *,
    scene: Scene | None = None,
) -> tuple[Path, ...]:
    """Saves a .glb, its vertex animation texture and a Godot scene that plays it.

    Returns the files. The scene is left as it was.
    """
    from ..write.skins import skin_of

    scene, take = resolved(take, scene, or_shown=True)
    target, bodies = _glb(path), _bodies(take, objects)
    vertex_texture.check_size(len(bodies), len(frames_of(take)))
    skin = skin_of(take, bodies)
    try:
        skin = with_vertices(take, skin, bodies)
        return clip_files.save_texture(scene, skin.mesh, skin.pieces, skin.moves, target)
    finally:
        bpy.data.meshes.remove(skin.mesh)


def motion_paths(
    take: Any = None, objects: Objects | None = None, *, scene: Scene | None = None
) -> dict[str, np.ndarray]:
    """By body id, where each origin or bone's head is on each of the take's frames."""
    scene, take = resolved(take, scene, or_shown=True)
    wanted = None if objects is None else set(distinct(objects))
    owners = [owner for owner in entries_of(take) if wanted is None or owner.id_data in wanted]
    if not owners:
        return {}
    with take_shown(take):
        places = world_matrices(scene, owners, frames_of(take))[..., :3, 3]
    return {body_id(owner): places[:, i].copy() for i, owner in enumerate(owners)}


def _glb(path: files.PathLike) -> Path:
    return output(path, ".glb").with_suffix(".glb")


def _bodies(take: Any, objects: Objects | None) -> list[bpy.types.Object]:
    """Those that the take keys, the animated ones that push them, and its soft things."""
    owners = entries_of(take)
    moving = {owner for owner in owners if not is_bone(owner)}
    bodies = [ob for ob in Cast(take.id_data).bodies if ob in moving or can_be(ob, "ANIMATED")]
    bodies += softs_in(take)
    if objects is not None:
        wanted = set(distinct(objects))
        bodies = [ob for ob in bodies if ob in wanted]
    if not bodies:
        why = "; a ragdoll is a skeleton already, so export it" if owners and not moving else ""
        raise KilnError(f'"{take.name}" moves no such objects{why}')
    return bodies
