"""FBX for Unreal: each body's mesh, with its shapes as meshes named after it."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...physics_core.formats import unreal
from ...physics_core.formats.names import Names
from ...physics_core.formats.stand_ins import as_hull
from ...physics_core.model import Body, Mesh, Pose, Shape
from ...physics_core.model.poses import matrix_of, start_matrices
from ...physics_core.model.shapes import children_of
from ...physics_core.model.surfaces import surface
from ..properties.objects import role_of
from ..read.cast import body_of
from ..read.meshes import GEOMETRY_TYPES
from ..read.transforms import unit_scale
from .fbx_scenery import named, write_fbx, write_fbx_takes
from .job import Job


def write(job: Job) -> None:
    objects = [ob for ob in job.objects if not unreal.shape_named(ob.name)]
    for ob in job.objects:
        if unreal.shape_named(ob.name) and not ob.hide_render:
            job.losses.add("Left out a mesh that Unreal would take for a collider", ob.name_full)
    unique, meshes = Names(job.target.reserved).unique, _meshes(job, objects)
    names = {ob: unique(ob.name) for ob in objects}
    made: list[bpy.types.Mesh] = []
    unit = unit_scale(job.scene)
    mesh_of, hull_of = cache(partial(_new_mesh, unit=unit, made=made)), cache(as_hull)
    with ExitStack() as undo:
        undo.callback(bpy.data.batch_remove, made)  # with their objects; one by one is quadratic
        for body, frame in zip(job.model.bodies, start_matrices(job.model.bodies), strict=True):
            if not (mesh := meshes.get(body.id)):
                job.losses.add(
                    "Left out a body that has no mesh of its own to be named after", body.id
                )
                continue
            if body.type != "fixed":
                job.losses.add("Left out that a body moves; set that on its actor", body.id)
            for number, (shape, pose) in enumerate(_colliders(job, body, hull_of)):
                ob = bpy.data.objects.new(f"Kiln Collider {len(names)}", mesh_of(shape))
                world = frame @ matrix_of(pose)
                world[:3, 3] /= unit
                ob.matrix_world = Matrix(world.tolist())
                names[ob] = unreal.collider_name(shape, names[mesh], number)
        if len(meshes) > 1:
            job.losses.add("Unreal may take only the first mesh's colliders; export each asset")
        with named(names):
            write_fbx(job, job.path, names)
            write_fbx_takes(job, objects=objects)


def _meshes(job: Job, objects: list[Object]) -> dict[str, Object]:
    """By body id: the body's own object or, if that has nothing to show, its first child."""
    first: dict[Any, Object] = {}
    for ob in objects:
        if ob.type in GEOMETRY_TYPES:
            first[ob] = ob
            if role_of(ob) != "BODY":
                first.setdefault(body_of(ob), ob)
    return {id: first[owner] for id, owner in job.owners.items() if owner in first}


def _colliders(job: Job, body: Body, hull_of: Callable) -> list[tuple[Shape, Pose]]:
    found = []
    for part, pose, _ in children_of(body.shape):
        if shape := hull_of(part) if isinstance(part, Mesh) else part:
            found.append((shape, pose))
        else:
            advice = "set its Collision Complexity to Use Complex Collision As Simple"
            job.losses.add(f"Left out a triangle mesh; {advice}", body.id)
    return found


def _new_mesh(shape: Shape, unit: float, made: list) -> bpy.types.Mesh:
    vertices, triangles = surface(shape, unreal.SIDES)
    made.append(mesh := bpy.data.meshes.new(f"Kiln Collider {len(made)}"))
    mesh.from_pydata((vertices / unit).tolist(), [], triangles.tolist())
    return mesh
