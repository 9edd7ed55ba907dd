"""Fracturing meshes, and gluing bodies."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Material, Object

from ...physics_core import worker
from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting.fracture import Pattern
from ...physics_core.model.values import positive
from ..properties.glue import PATTERNS
from ..properties.objects import role_of
from ..read import transforms
from ..read.glue import is_piece
from ..read.looks import Looks, looks_of
from ..read.meshes import GEOMETRY_TYPES, geometry_of
from ..read.shapes import subject
from ..read.stage import staged
from ..write import colliders
from ..write.pieces import add_pieces, delete_pieces
from ..write.switching import setup_shown, show_setup
from .arguments import Objects, Scene, chosen, editable
from .bodies import add_bodies, parent_in_place
from .pending import by_uid, scene_with

INSIDE_COLOR = (0.35, 0.32, 0.29, 1.0)


def fracture(
    objects: Objects,
    pattern: str = "EVEN",
    pieces: int = 50,
    *,
    impact: tuple[float, float, float] | None = None,
    seed: int = 0,
    inside: Material | None = None,
    fill_holes: bool = False,
    scene: Scene | None = None,
) -> list[Object]:
    """Gives each mesh glued pieces, in place of its earlier ones, and returns them.

    `impact` is a place in the world. The mesh itself is kept, as the intact form.
    """
    kind = chosen(pattern, PATTERNS, "pattern").lower()
    cracks = Pattern(kind, pieces, impact=impact, seed=seed, fill_holes=fill_holes)
    if not isinstance(inside, Material | None):
        raise KilnError(f"The inside is {inside!r:.40}; give a material, or None")
    return Fracturing(objects, cracks, inside, scene or bpy.context.scene).finish()


def glue(
    objects: Objects, strength: float = 1e6, anchored: bool = False, *, scene: Scene | None = None
) -> Object:
    """Glues bodies where they lie face to face, under a new Empty, which it returns."""
    scene, objects = scene or bpy.context.scene, editable(objects)
    with naming("The glue's strength"):
        strength = positive(strength)
    for ob in objects:
        if is_piece(ob) or pieces_of(ob):
            raise KilnError(f"{subject(ob)} is glued already; remove its pieces or its glue first")
    objects = [ob for ob in objects if role_of(ob) == "BODY" or _is_plain_mesh(ob)]
    if not objects:
        raise KilnError("None of these objects has a mesh; select the pieces to glue")
    show_setup(scene)
    if new := [ob for ob in objects if role_of(ob) != "BODY"]:
        add_bodies(new, scene=scene)
    holder = bpy.data.objects.new("Glue", None)
    colliders.link_beside(holder, objects[0], scene)
    holder.kiln.glue.strength, holder.kiln.glue.anchored = strength, anchored
    holder.location = np.mean([ob.matrix_world.translation for ob in objects], axis=0)
    parent_in_place(objects, holder, scene)
    for ob in objects:
        ob.kiln.glue.is_piece = True
    return holder


def pieces_of(ob: Object) -> list[Object]:
    return list(filter(is_piece, ob.children))


def show_pieces(objects: Objects, shown: bool = True, *, scene: Scene | None = None) -> None:
    """In the viewport, while the set-up is edited. A take shows them when they break."""
    holders = holders_of(objects)
    show_setup(scene or bpy.context.scene)
    for piece in (piece for holder in holders for piece in pieces_of(holder)):
        piece.hide_viewport = not shown


def remove_pieces(objects: Objects, *, scene: Scene | None = None) -> None:
    """Deletes the pieces that `fracture` made, and unglues any others."""
    holders = holders_of(objects)
    show_setup(scene or bpy.context.scene)
    delete_pieces(holders)


def _is_plain_mesh(ob: Object) -> bool:
    return ob.type in GEOMETRY_TYPES and role_of(ob) == "NONE"


def holders_of(objects: Objects) -> list[Object]:
    """A piece stands for what holds it, since a click may pick either."""
    return editable(ob.parent if is_piece(ob) else ob for ob in editable(objects))


@dataclass(frozen=True, eq=False)
class _Order:
    """It holds no Blender data, which an undo would free."""

    uid: int
    looks: Looks
    stretch: np.ndarray
    materials: list[int | None]


class Fracturing(worker.Deferred):
    """Meshes that have been read. The scene changes only in `finish`."""

    def __init__(
        self, objects: Objects, pattern: Pattern, inside: Material | None, scene: Scene
    ) -> None:
        """The pattern's impact is in the world."""
        meshes = [ob for ob in holders_of(objects) if ob.type in GEOMETRY_TYPES]
        if not (meshes := [ob for ob in meshes if role_of(ob) in ("NONE", "BODY")]):
            raise KilnError("None of these objects has a mesh to fracture; select one that does")
        self._scene, self._inside = scene.session_uid, inside and inside.session_uid
        self._orders, self._tasks = list[_Order](), list[tuple]()
        super().__init__("fracture", self._tasks)
        with setup_shown(scene), staged(scene, meshes, scene.frame_start) as stage:
            for ob, matrix in zip(meshes, stage.matrices(meshes), strict=True):
                with naming(subject(ob)):
                    self._read(ob.evaluated_get(stage.depsgraph), matrix, pattern)

    def _read(self, evaluated: Object, matrix: np.ndarray, pattern: Pattern) -> None:
        transforms.check_usable(matrix)
        if (geometry := geometry_of(evaluated)) is None:
            raise KilnError("its mesh is empty; give it one")
        rotation, stretch = transforms.split(matrix)
        if place := pattern.impact:
            pattern = replace(pattern, impact=tuple((place - matrix[:3, 3]) @ rotation))
        shown = [slot.material for slot in evaluated.material_slots] or [None]
        materials = [material and material.original.session_uid for material in shown]
        ob = evaluated.original
        self._orders.append(
            _Order(ob.session_uid, looks_of(evaluated, geometry), stretch, materials)
        )
        self._tasks.append(
            (ob.name_full, geometry.vertices @ stretch.T, geometry.triangles, pattern)
        )

    def finish(self) -> list[Object]:
        results = self._result()
        scene = scene_with(self._scene)
        objects = by_uid(scene.objects)
        known = by_uid(bpy.data.materials)
        inside, made = known.get(self._inside) or _inside_material(), []
        for order, shards in zip(self._orders, results, strict=True):
            if ob := objects.get(order.uid):
                remove_pieces([ob], scene=scene)
                _make_breakable(ob)
                materials = [*map(known.get, order.materials), inside]
                made += add_pieces(ob, shards, order.looks, order.stretch, materials, scene)
        return made


def _make_breakable(ob: Object) -> None:
    """A fixed body could never break, so it stays put by its glue instead."""
    settings = ob.kiln
    if role_of(ob) == "BODY" and settings.body.type == "FIXED":
        settings.body.type, settings.glue.anchored = "DYNAMIC", True
    settings.role = "BODY"


def _inside_material() -> Material:
    if not (material := bpy.data.materials.get(("Inside", None))):
        material = bpy.data.materials.new("Inside")
        material.diffuse_color, material.roughness = INSIDE_COLOR, 0.9
        if shader := material.node_tree and material.node_tree.nodes.get("Principled BSDF"):
            shader.inputs["Base Color"].default_value = INSIDE_COLOR
    return material
