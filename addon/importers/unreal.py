"""Meshes with Unreal's collider names, as parts of the mesh that they name."""

import bpy
import numpy as np
from bpy.types import Object

from ...physics_core.errors import naming
from ...physics_core.fitting import Recipe, fit
from ...physics_core.formats import unreal
from ...physics_core.formats.losses import Losses
from ...physics_core.geometry import matrices
from ..read import transforms
from ..read.meshes import geometry_of
from ..read.shapes import subject
from ..read.stage import evaluate
from ..write.colliders import collider_mesh, delete, new_collider, place


def adopt_colliders(scene: bpy.types.Scene, objects: list[Object], losses: Losses) -> None:
    """Each named mesh becomes a fixed body, as a static mesh is in Unreal."""
    meshes = {ob.name: ob for ob in objects if ob.type == "MESH"}
    colliders = {name: ob for name, ob in sorted(meshes.items()) if unreal.shape_named(name)}
    rendered = [name for name in meshes if name not in colliders]
    owners, depsgraph, found = unreal.owners_of(colliders, rendered), evaluate(scene), []
    unit = transforms.unit_scale(scene)
    for name, ob in colliders.items():
        if name not in owners:
            losses.add("Left as a plain mesh a collider whose name matches no other mesh", name)
        elif geometry := geometry_of(ob.evaluated_get(depsgraph)):
            owner, shape = meshes[owners[name]], unreal.shape_named(name) or ""
            with naming(subject(ob)):
                transforms.check_usable(world := np.array(owner.matrix_world))
                local = matrices.relative(matrices.rigid(world), np.array(ob.matrix_world))
                points = (geometry.vertices @ local[:3, :3].T + local[:3, 3]) * unit
                recipe = Recipe(shape, loose_parts=shape == "hull", max_vertices=None)
                children = fit(points, geometry.triangles, recipe).colliders
            found += [(name, owner, child, matrices.split(world)[1]) for child in children]
    delete([colliders[name] for name in dict.fromkeys(name for name, *_ in found)])
    for name, owner, child, stretch in found:
        part = new_collider(name, collider_mesh(name, child.shape, unit), owner, scene)
        place(part, child, stretch, unit)
        owner.kiln.role, owner.kiln.body.type, owner.kiln.collider.shape = (
            "BODY",
            "FIXED",
            "COMPOUND",
        )
