"""The shards of a fracture as objects, which look like the mesh that they were cut from."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...physics_core.fitting.fracture import Shard
from ...physics_core.fitting.fracture.cutting import INSIDE
from ...physics_core.geometry.sampling import unit
from ...physics_core.geometry.topology import area_vectors
from ...physics_core.model import Hull
from ..read import transforms
from ..read.glue import is_generated, pieces_in
from ..read.looks import Looks
from .colliders import collider_mesh, delete, homes_of, out_of_sight

_PLAIN_VERTICES = 100  # a convex piece with more gets a simpler collider than its own mesh


def add_pieces(
    intact: Object,
    shards: list[Shard],
    looks: Looks,
    stretch: np.ndarray,
    materials: list[bpy.types.Material | None],
    scene: bpy.types.Scene,
) -> list[Object]:
    """Shards are of the mesh with `stretch` applied. The last material is for cut faces."""
    corners = (looks.geometry.vertices @ stretch.T)[looks.geometry.triangles]
    unstretched = Matrix(transforms.compose(np.linalg.inv(stretch), np.zeros(3)).tolist())
    # Giving a mesh a material visits every object, and hiding an object every one that is linked.
    # So all meshes are made first, and all objects linked last.
    made = []
    for number, shard in enumerate(shards, start=1):
        name = f"{intact.name[:40]} piece {number:0{len(str(len(shards)))}}"
        middle = (shard.vertices.min(axis=0) + shard.vertices.max(axis=0)) / 2
        mesh = _mesh(name, shard.vertices - middle, shard.triangles)
        for material in materials:
            mesh.materials.append(material)
        _dress(mesh, shard, looks, corners, stretch)
        plain = len(shard.hulls) == 1 and len(shard.vertices) <= _PLAIN_VERTICES
        hulls = [] if plain else [Hull(points - middle) for points in shard.hulls]
        made.append((mesh, middle, [collider_mesh(f"{name} hull", hull, 1.0) for hull in hulls]))

    pieces, parts = [], []
    for mesh, middle, meshes in made:
        pieces.append(piece := _object(mesh, intact, "BODY", "COMPOUND" if meshes else "HULL"))
        piece.matrix_parent_inverse, piece.location = unstretched, middle
        piece.color, piece.kiln.glue.is_piece = intact.color, True
        piece.hide_render = True  # until a take swaps the two forms
        parts += [_object(hull, piece, "PART", "HULL") for hull in meshes]
    for part in parts:
        out_of_sight(part)
        part.hide_viewport = True
    home = bpy.data.collections.new(f"{intact.name} pieces")
    for ob in pieces + parts:
        home.objects.link(ob)
    homes_of(intact, scene)[0].children.link(home)
    return pieces


def _object(mesh: bpy.types.Mesh, parent: Object, role: str, shape: str) -> Object:
    ob = bpy.data.objects.new(mesh.name, mesh)
    ob.parent, settings = parent, ob.kiln
    settings.role, settings.collider.shape, settings.glue.generated = role, shape, True
    return ob


def _mesh(name: str, vertices: np.ndarray, triangles: np.ndarray) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    return mesh


def _dress(
    mesh: bpy.types.Mesh, shard: Shard, looks: Looks, corners: np.ndarray, stretch: np.ndarray
) -> None:
    own, outer = shard.vertices[shard.triangles], shard.sources != INSIDE
    sources, flat = shard.sources[outer], unit(area_vectors(own))
    weights = _weights(own[outer], corners[sources])

    def carried(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
        result = np.array(np.broadcast_to(inside, (len(own), 3, values.shape[2])), np.float32)
        result[outer] = weights @ values[sources]
        return result.reshape(-1, values.shape[2])

    slots = np.full(len(own), len(mesh.materials) - 1, np.int32)
    slots[outer] = looks.geometry.slots[sources].clip(0, len(mesh.materials) - 2)
    mesh.polygons.foreach_set("material_index", slots)
    # Cut faces are mapped along the axis that they face most, one tile to a unit.
    across = np.array([(1, 2), (0, 2), (0, 1)])[abs(flat).argmax(axis=1)]
    boxed = np.take_along_axis(own, across[:, None], axis=2)
    for name, values in looks.uvs.items():
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", carried(values, boxed).ravel())
    for name, values in looks.colors.items():
        layer = mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
        layer.data.foreach_set("color", carried(values, np.ones(4)).ravel())
    if looks.normals is not None:
        normals = carried(looks.normals, flat[:, None] @ stretch) @ np.linalg.inv(stretch)
        mesh.shade_smooth()
        mesh.normals_split_custom_set(unit(normals).tolist())


def _weights(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Each point's barycentric coordinates in its triangle."""
    sides = np.linalg.pinv(corners[:, 1:] - corners[:, :1])
    shares = (points - corners[:, :1]) @ sides
    return np.concatenate([1 - shares.sum(axis=2, keepdims=True), shares], axis=2)


def delete_pieces(holders: list[Object]) -> None:
    """Deletes those that Fracture made, with their colliders, and unglues any others."""
    held, made = pieces_in(bpy.data.objects), set()
    for piece in (piece for holder in holders for piece in held.get(holder, ())):
        piece.kiln.glue.is_piece = False
        if is_generated(piece):
            made.add(piece)
    if made:
        made |= {ob for ob in bpy.data.objects if ob.parent in made and is_generated(ob)}
        homes = [c for c in bpy.data.collections if not made.isdisjoint(c.objects)]
        delete(list(made))
        bpy.data.batch_remove([home for home in homes if not home.objects and not home.children])
