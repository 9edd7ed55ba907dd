"""The shape of a body: its own mesh, its parts and its instances."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.geometry import quaternions
from ...physics_core.model import Child, Compound, Material, Pose, Shape
from ..properties.objects import role_of
from . import transforms
from .animation import may_deform
from .cast import Cast, body_of, can_be, holds_physics, instanced_collection, may_instance
from .colliders import PRIMITIVES, Recipe, cube_of, make_collider
from .materials import MaterialReader
from .meshes import Geometry, geometry_of, is_unmodified

_CENTERED = Pose()


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh that collides."""

    ob: bpy.types.Object
    geometry: Geometry
    recipe: Recipe
    material: Material | None = None
    matrix: np.ndarray | None = None  # in the world; None for a body's own mesh


def subject(ob: bpy.types.Object) -> str:
    return f'Object "{ob.name_full}"'


def usable_matrix(ob: bpy.types.Object) -> np.ndarray:
    """In the world."""
    with naming(subject(ob)):
        transforms.check_usable(matrix := np.array(ob.matrix_world))
    return matrix


class ShapeReader:
    """Reads the current frame. Equal meshes of equal scale and settings get one shape."""

    def __init__(self, scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, cast: Cast) -> None:
        self.materials = MaterialReader()
        self._depsgraph, self._cast = depsgraph, cast
        self._unit = transforms.unit_scale(scene)
        self._geometries: dict[Any, Geometry | None] = {}
        self._colliders: dict[tuple, Child] = {}
        self._compounds: dict[tuple[Child, ...], Compound] = {}

    def pieces(self, ob: bpy.types.Object) -> list[Piece]:
        """What the body is made of, instances aside."""
        found = [self._piece(ob, ob.evaluated_get(self._depsgraph))]
        for part in self._cast.parts.get(ob, ()):
            evaluated = part.evaluated_get(self._depsgraph)
            found.append(self._piece(part, evaluated, np.array(evaluated.matrix_world)))
            found += self.instances(part)
        return [piece for piece in found if piece]

    def instances(self, ob: bpy.types.Object) -> list[Piece]:
        return self._instances.get(ob, []) if may_instance(ob) else []

    def shape(
        self, ob: bpy.types.Object, pieces: list[Piece], frame: np.ndarray, stretch: np.ndarray
    ) -> Shape:
        """In the axes of the rigid `frame`. `stretch` is what is left of the body's matrix."""
        if not pieces:
            raise KilnError(f"{subject(ob)}: {_why_empty(ob)}")
        dynamic, alone = can_be(ob, "DYNAMIC"), len(pieces) == 1
        deforms = not dynamic and can_be(ob, "ANIMATED") and may_deform(ob)
        children = []
        for piece in pieces:
            recipe = replace(piece.recipe, dynamic=dynamic, alone=alone, deforms=deforms)
            with naming(subject(piece.ob)):
                if piece.matrix is None:
                    children.append(self._collider(piece.geometry, stretch, recipe))
                else:
                    children.append(self._placed(piece, frame, recipe))
        if alone and children[0].pose == _CENTERED and not children[0].material:
            return children[0].shape
        key = tuple(children)
        if key not in self._compounds:
            self._compounds[key] = Compound(key)
        return self._compounds[key]

    def _collider(self, geometry: Geometry, stretch: np.ndarray, recipe: Recipe) -> Child:
        key = geometry.key, stretch.tobytes(), recipe
        if key not in self._colliders:
            self._colliders[key] = make_collider(geometry, stretch * self._unit, recipe)
        return self._colliders[key]

    def _placed(self, piece: Piece, frame: np.ndarray, recipe: Recipe) -> Child:
        assert piece.matrix is not None
        transforms.check_usable(piece.matrix)
        local = transforms.relative(frame, piece.matrix)
        rotation, stretch = transforms.split(local)
        child = self._collider(piece.geometry, transforms.rounded(stretch), recipe)
        position = local[:3, 3] * self._unit + rotation @ child.pose.position
        turn = quaternions.multiply(transforms.to_quaternions(rotation), child.pose.rotation)
        pose = Pose(tuple(position.tolist()), tuple(turn.tolist()))
        return Child(child.shape, pose, piece.material)

    def _piece(
        self, ob: bpy.types.Object, evaluated: bpy.types.Object, matrix: np.ndarray | None = None
    ) -> Piece | None:
        if role_of(ob) not in ("BODY", "PART"):
            return None
        recipe = self._recipe(ob, evaluated)
        if recipe.kind == "COMPOUND":
            return None
        if ob.type == "EMPTY" and recipe.kind in PRIMITIVES and not instanced_collection(ob):
            geometry: Geometry | None = cube_of(ob.empty_display_size)
        elif ob.type != "MESH" and may_instance(ob):
            return None  # Blender lists its mesh among its instances
        else:
            geometry = self._geometry(ob.data if is_unmodified(ob) else ob, evaluated)
        material = None if matrix is None else self.materials.read(ob.kiln.collider.material)
        return Piece(ob, geometry, recipe, material, matrix) if geometry else None

    def _geometry(self, key: Any, evaluated: bpy.types.Object) -> Geometry | None:
        if key not in self._geometries:
            self._geometries[key] = geometry_of(evaluated)
        return self._geometries[key]

    def _recipe(self, ob: bpy.types.Object, evaluated: bpy.types.Object) -> Recipe:
        if role_of(ob) not in ("BODY", "PART"):
            return Recipe(slot_materials=self.materials.of_slots(evaluated))
        settings = ob.kiln.collider
        if (kind := settings.shape) not in ("AUTO", "MESH"):
            return Recipe(kind, axis="XYZ".index(settings.axis))
        return Recipe(
            kind,
            two_sided=settings.two_sided,
            thickness=transforms.typed(settings.thickness) * self._unit,
            slot_materials=self.materials.of_slots(evaluated),
        )

    @cached_property
    def _instances(self) -> dict[bpy.types.Object, list[Piece]]:
        """By the object that makes them. Blender lists only a whole scene's at once."""
        found = defaultdict(list)
        only_bodies = {
            ob: holds_physics(instanced_collection(ob))
            for ob in self._cast.objects
            if may_instance(ob)
        }
        for instance in self._depsgraph.object_instances:
            if not instance.is_instance or (maker := instance.parent.original) not in only_bodies:
                continue
            evaluated, matrix = instance.object, np.array(instance.matrix_world)
            source = evaluated.original
            has_setup = source != maker and role_of(source) in ("BODY", "PART")
            # An instance that is scaled to nothing is a common way to hide it.
            if (only_bodies[maker] and not has_setup) or not transforms.usable(matrix):
                continue
            recipe = self._recipe(source if has_setup else maker, evaluated)
            if evaluated.type == "EMPTY" and has_setup:
                piece = self._piece(source, evaluated, matrix)
                geometry = piece.geometry if piece else None
            elif evaluated.type == "MESH":  # curves and text are listed again, as meshes
                geometry = self._geometry(evaluated.data.as_pointer(), evaluated)
            else:
                continue
            if geometry and recipe.kind != "COMPOUND":
                material = self.materials.read(_material_of(source)) if has_setup else None
                found[maker].append(Piece(maker, geometry, recipe, material, matrix))
        return found


def _material_of(source: bpy.types.Object) -> bpy.types.Material | None:
    body = body_of(source) if source.kiln.role == "PART" else None
    return source.kiln.collider.material or (body and body.kiln.collider.material)


def _why_empty(ob: bpy.types.Object) -> str:
    if ob.kiln.collider.shape == "COMPOUND":
        if ob.kiln.fits:
            return "its generated colliders were deleted, or not duplicated with it; press Refit"
        return "its shape is Compound, but it has no parts; add some, or choose another shape"
    return "its mesh is empty or missing; give it a mesh or parts, or remove its physics"
