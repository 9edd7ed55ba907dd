"""USD: one stage with the physics and the visible model, and a layer for each take."""

from collections import Counter
from typing import Any

import bpy
import numpy as np

from ...physics_core import files
from ...physics_core.formats import usd
from ...physics_core.formats.names import FileNames
from ...physics_core.formats.targets import Axes
from ...physics_core.geometry import matrices, quaternions
from ..read.stage import Stage
from ..read.tracks import frame_rate
from ..read.transforms import unit_scale
from .job import Job
from .scenery import exporting, gathered, take_matrices


def write(job: Job) -> None:
    stage, names = usd.Stage(job.model, job.losses, _visible(job)), FileNames()
    files.write_bytes(job.path, stage.text().encode())
    for take in job.takes:
        frames, rate = range(take.frame_start, take.frame_end + 1), frame_rate(job.scene)
        text = stage.take_text(
            job.path.name, frames, rate, _poses(job, take), job.events[take.name]
        )
        files.write_bytes(job.beside(f".{names.unique(take.name)}.usda"), text.encode())


def _visible(job: Job) -> usd.Visible | None:
    if not bpy.app.build_options.usd:
        job.losses.add("Left out the visible model, since this Blender was built without USD")
        return None
    if rigs := [owner.id_data.name for owner in job.owners.values() if owner != owner.id_data]:
        job.losses.add("UsdPhysics cannot move a skin with its ragdoll", *rigs)
    if not job.objects:
        return None
    draft = job.path.with_name(".scenery.usda")
    try:
        with gathered(job.objects) as collection, exporting(job.scene, job.path):
            bpy.ops.wm.usd_export(
                filepath=str(draft),
                collection=collection.name,
                root_prim_path="/root",
                author_blender_name=True,
                export_armatures=any(
                    m.type == "ARMATURE" for o in job.objects for m in o.modifiers
                ),
                allow_unicode=False,
                convert_world_material=False,
                export_subdivision="TESSELLATE",
            )
        text = draft.read_text("utf-8")
    finally:
        draft.unlink(missing_ok=True)
    world = Stage(job.scene).matrices(job.objects)
    world[:, :3] *= unit_scale(job.scene)
    uses = Counter(ob.name for ob in job.objects)  # linked objects can share a name
    objects = {id: owner.name for id, owner in job.owners.items() if owner == owner.id_data}
    for id in [id for id, name in objects.items() if uses[name] > 1]:
        job.losses.add("Left what is seen outside its body, since two objects have its name", id)
        del objects[id]
    matrices_by_name = {ob.name: matrix for ob, matrix in zip(job.objects, world, strict=True)}
    return usd.Visible(text, objects, matrices_by_name)


def _poses(job: Job, take: Any) -> dict[str, np.ndarray]:
    """Of each body that can move: a position and a rotation on each frame."""
    ids = [body.id for body in job.model.bodies if body.type != "fixed" and body.id in job.owners]
    poses = {}
    worlds = take_matrices(job, take, [job.owners[id] for id in ids], Axes())
    for id, world in zip(ids, worlds, strict=True):
        turns = quaternions.from_matrix(matrices.split(world.astype(float))[0])
        poses[id] = np.c_[world[:, :3, 3], turns]
    return poses
