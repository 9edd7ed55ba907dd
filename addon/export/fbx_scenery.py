"""What is to be seen, as FBX."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

from ...physics_core.formats.names import FileNames
from ..read.stage import change
from .job import Job
from .scenery import exporting, gathered, playing


def write_fbx(
    job: Job, path: Path, objects: Iterable[bpy.types.Object] | None = None, **options: Any
) -> None:
    """The job's objects, or these, with no animation. `options` are those of Blender's exporter."""
    defaults = {
        "apply_scale_options": "FBX_SCALE_UNITS",  # or each root would have a scale of 100
        "object_types": {"EMPTY", "ARMATURE", "MESH", "OTHER"},
        "mesh_smooth_type": "FACE",
        "add_leaf_bones": False,
        "bake_anim": False,
    }
    chosen = job.objects if objects is None else objects
    with gathered(chosen) as collection, exporting(job.scene, job.path), _steady_ids():
        bpy.ops.export_scene.fbx(
            filepath=str(path), collection=collection.name, **defaults | options
        )


def write_fbx_takes(job: Job, **options: Any) -> dict[str, Path]:
    """`STEM@TAKE.fbx` for each take, since engines take a clip's name from its file. By name."""
    scene, names, paths = job.scene, FileNames(), {}
    options |= {
        "bake_anim": True,
        "bake_anim_use_all_actions": False,
        "bake_anim_use_nla_strips": False,
        "bake_anim_simplify_factor": 0.0,
    }
    for take in job.takes:
        path = paths[take.name] = job.beside(f"@{names.unique(take.name)}.fbx")
        with playing(job, take), ExitStack() as undo:
            undo.callback(_set_frames, scene, scene.frame_start, scene.frame_end)
            _set_frames(scene, take.frame_start, take.frame_end)
            if scene.is_editable and take.name not in bpy.data.scenes:
                change(scene, "name", take.name, undo)  # Blender names the clip after the scene
            write_fbx(job, path, **options)
    return paths


def _set_frames(scene: bpy.types.Scene, start: int, end: int) -> None:
    scene.frame_start, scene.frame_end = start, end


@contextmanager
def _steady_ids() -> Iterator[None]:
    """Blender's ids come from `hash`, which differs in each process, and so would the bytes."""
    from io_scene_fbx import fbx_utils

    def steady(key: Any) -> int:
        return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:7])

    for table in "_keys_to_uuids", "_uuids_to_keys":
        getattr(fbx_utils, table, {}).clear()
    with patch.object(fbx_utils, "hash", steady, create=True):
        yield


@contextmanager
def named(names: Mapping[bpy.types.Object, str]) -> Iterator[None]:
    """Meanwhile objects have these names in FBX files, though others have them in the .blend."""
    from io_scene_fbx import fbx_utils

    own = fbx_utils.get_blenderID_name
    with patch.object(
        fbx_utils, "get_blenderID_name", lambda block: names.get(block) or own(block)
    ):
        yield
