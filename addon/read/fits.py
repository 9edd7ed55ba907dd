"""Generated colliders: their recipes, their sources, and whether they still match."""

import base64
import hashlib
import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...physics_core.errors import KilnError
from ...physics_core.fitting import Recipe
from ...physics_core.fitting.batch import Subject
from ...physics_core.geometry.topology import joined
from ...physics_core.model import Child
from ...physics_core.model.shapes import children_of
from ..properties.objects import role_of
from . import transforms
from .cast import Cast, body_of
from .materials import made_of, shown_by
from .meshes import Geometry, gather, geometry_of, is_unmodified
from .shapes import ShapeReader, subject, usable_matrix
from .stage import evaluate

_NONE_AT_ZERO = ("tolerance", "max_parts", "max_vertices")


def fits_of(ob: Object) -> Any:
    return ob.kiln.fits if ob.is_property_set("kiln") else ()


def made_by(ob: Object) -> str:
    return ob.kiln.made_by if ob.is_property_set("kiln") else ""


def is_replaceable(ob: Object) -> bool:
    """Whether it is a generated collider that the user has not made their own."""
    return bool(made_by(ob)) and not ob.kiln.keep


def read_recipe(settings: Any) -> Recipe:
    values = {field.name: getattr(settings, field.name) for field in fields(Recipe)}
    values = {k: transforms.typed(v) if isinstance(v, float) else v for k, v in values.items()}
    values |= {name: values[name] or None for name in _NONE_AT_ZERO}
    values["shape"], values["planes"] = settings.shape.lower(), int(settings.planes)
    values["directions"] = _directions(settings.directions) if settings.shape == "KDOP" else ()
    return Recipe(**values)


def recipe_text(settings: Any) -> str:
    """The settings that are not at their defaults, so that a new setting outdates nothing."""
    values = {field.name: getattr(settings, field.name) for field in fields(Recipe)}
    known = settings.bl_rna.properties
    return json.dumps({k: v for k, v in values.items() if v != known[k].default}, sort_keys=True)


def _directions(text: str) -> np.ndarray:
    try:
        numbers = [float(word) for word in re.split(r"[\s,;()\[\]]+", text) if word]
        return np.reshape(numbers, (-1, 3))
    except ValueError:
        raise KilnError(
            f'The directions "{text}" are not sets of three numbers; type them as 1 0 0; 0.5 1 0'
        ) from None


def pack_faces(chosen: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(chosen.astype(bool).tobytes())).decode()


def unpack_faces(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), bool)


@dataclass(frozen=True, eq=False)
class Source:
    """An object's evaluated mesh and instances, in its own space."""

    ob: Object
    meshes: list[tuple[Geometry, np.ndarray]]  # each with its matrix
    materials: list[list[bpy.types.Material | None]]  # for each mesh, by slot
    matrix: np.ndarray  # to the owner's axes, in meters

    @cached_property
    def digest(self) -> str:
        digest = hashlib.blake2b(digest_size=12)
        for geometry, matrix in self.meshes:
            digest.update(geometry.key + (matrix.round(3) + 0.0).tobytes())
        return digest.hexdigest()


class FitReader:
    """Reads the current frame. An owner's axes are its world axes without scale or mirror."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene, self.unit = scene, transforms.unit_scale(scene)
        self._depsgraph = evaluate(scene)
        self._geometries: dict[Any, Geometry | None] = {}

    def parts(self, ob: Object, fit: Any) -> list[Object]:
        return [part for part in self.generated[ob] if part.kiln.made_by == fit.name]

    @cached_property
    def generated(self) -> dict[Object, list[Object]]:
        """By their parent."""
        return generated_in(self.scene)

    def frame(self, ob: Object) -> np.ndarray:
        return transforms.rigid(usable_matrix(ob))

    def source(self, ob: Object, owner: Object) -> Source:
        self.frame(ob)
        matrix = transforms.relative(self.frame(owner), np.array(ob.matrix_world))[:3] * self.unit
        evaluated, found = ob.evaluated_get(self._depsgraph), self._instances.get(ob, [])
        # Blender lists a curve's or a text's own mesh among its instances.
        if ob.type == "MESH" or not found:
            geometry = self._geometry(ob.data if is_unmodified(ob) else ob, evaluated)
            found = [(geometry, np.eye(4), shown_by(evaluated)), *found] if geometry else found
        return Source(ob, [entry[:2] for entry in found], [entry[2] for entry in found], matrix)

    def sources(self, owner: Object, fit: Any) -> list[Source]:
        """Without those that have been deleted."""
        others = [entry.object for entry in fit.sources[1:] if entry.object in self._objects]
        return [self.source(ob, owner) for ob in (owner, *others)]

    def selected_faces(self, ob: Object) -> np.ndarray:
        """For each triangle of the evaluated mesh, which includes a Mirror's copies."""
        mesh = ob.evaluated_get(self._depsgraph).data
        selected = gather(mesh.polygons, "select", bool)
        return selected[gather(mesh.loop_triangles, "polygon_index", np.int32)]

    def colliders(self, owner: Object, parts: list[Object]) -> list[Child]:
        """As they collide, in the owner's axes."""
        body = owner if role_of(owner) == "BODY" else body_of(owner)
        pieces = self._shapes.pieces(body) if body else []
        pieces = [p for p in pieces if p.ob in parts or (p.ob.parent in parts and made_by(p.ob))]
        if not pieces:
            raise KilnError(f"{subject(owner)} has no generated colliders left; refit it")
        shape = self._shapes.shape(owner, pieces, self.frame(owner), np.eye(3))
        return [Child(*child) for child in children_of(shape)]

    def why_stale(self, owner: Object, fit: Any) -> str:
        """What has changed since it was fitted; empty if nothing has."""
        if not self.parts(owner, fit):
            return "its colliders are gone"
        if recipe_text(fit.recipe) != fit.fitted_recipe:
            return "its recipe has changed"
        sources = self.sources(owner, fit)
        if len(sources) != len(fit.sources):
            return "a merged object is gone"
        for source, entry in zip(sources, fit.sources, strict=True):
            if source.digest != entry.digest:
                return "its mesh has changed"
            then, now = np.reshape(entry.matrix, (3, 4)), source.matrix
            far = abs(np.array(source.ob.matrix_world)[:3, 3]).max() * self.unit
            slack = 1e-4 * abs(then[:, :3]).max()
            if abs(now - then)[:, :3].max() > slack or abs(now - then).max() > slack + 1e-6 * far:
                return (
                    "its scale has changed" if source.ob == owner else "a merged object has moved"
                )
        return ""

    def state(self, owner: Object, fit: Any) -> str:
        """Changes with its colliders and sources, and so when a measurement is outdated."""
        sources = self.sources(owner, fit)
        facts = [s.digest.encode() + (s.matrix.round(3) + 0.0).tobytes() for s in sources]
        for part in self.parts(owner, fit):
            geometry = self._geometry(part, part.evaluated_get(self._depsgraph))
            facts.append(_part_facts(part, geometry))
        return hashlib.blake2b(b"".join(sorted(facts)), digest_size=12).hexdigest()

    @cached_property
    def _objects(self) -> set[Object]:
        return set(self.scene.objects)

    @cached_property
    def _shapes(self) -> ShapeReader:
        return ShapeReader(self.scene, self._depsgraph, Cast(self.scene))

    def _geometry(self, key: Any, evaluated: Object) -> Geometry | None:
        if key not in self._geometries:
            self._geometries[key] = geometry_of(evaluated)
        return self._geometries[key]

    @cached_property
    def _instances(self) -> dict[Object, list[tuple]]:
        found = defaultdict(list)
        for instance in self._depsgraph.object_instances:
            if not instance.is_instance or instance.object.type != "MESH":
                continue
            ob, maker, matrix = instance.object, instance.parent, np.array(instance.matrix_world)
            # An asset's own colliders are not part of its look.
            if role_of(ob.original) == "PART" and ob.original.hide_render and ob != maker:
                continue
            world = np.array(maker.matrix_world)
            geometry = self._geometry(ob.data.as_pointer(), ob)
            if geometry and transforms.usable(matrix) and transforms.usable(world):
                found[maker.original].append(
                    (geometry, np.linalg.inv(world) @ matrix, shown_by(ob))
                )
        return found


def generated_in(scene: bpy.types.Scene) -> dict[Object, list[Object]]:
    found = defaultdict(list)
    for ob in scene.objects:
        if made_by(ob):
            found[ob.parent].append(ob)
    return found


def _part_facts(part: Object, geometry: Geometry | None) -> bytes:
    collider = part.kiln.collider
    placement = np.array([part.matrix_basis, part.matrix_parent_inverse]).round(5) + 0.0
    settings = f"{role_of(part)} {collider.shape} {collider.axis}".encode()
    return placement.tobytes() + settings + (geometry.key if geometry else b"")


def subject_of(sources: list[Source], faces: str) -> tuple[Subject, list]:
    """Their triangles as one mesh, and the material that each of its labels stands for."""
    owner = sources[0].ob
    meshes, labels, materials = [], [], {None: 0}
    for source in sources:
        # A merged body's own material lives on in its faces.
        own = source.ob.kiln.collider.material if source.ob.is_property_set("kiln") else None
        own = None if source.ob == owner else own
        for (geometry, local), slots in zip(source.meshes, source.materials, strict=True):
            matrix = source.matrix @ local
            with np.errstate(invalid="ignore"):  # NaN is reported by the fitting
                vertices = geometry.vertices @ matrix[:, :3].T + matrix[:, 3]
            mirrored = np.linalg.det(matrix[:, :3]) < 0
            meshes.append((vertices, geometry.triangles[:, :: -1 if mirrored else 1]))
            shown = [slot if made_of(slot) or not own else own for slot in slots or [None]]
            of_slot = np.array([materials.setdefault(m, len(materials)) for m in shown])
            labels.append(of_slot[geometry.slots.clip(0, len(of_slot) - 1)])
    if not meshes:
        raise KilnError(f"{subject(owner)}: its mesh is empty; give it one, or leave it out")
    chosen = None
    if faces:
        if len(chosen := unpack_faces(faces)) != len(meshes[0][1]):
            raise KilnError(
                f"{subject(owner)}: it has gained or lost faces since some were fitted; remove "
                "that collider, select them again and fit"
            )
        chosen = np.flatnonzero(chosen)
    return Subject(owner.name, *joined(meshes), np.concatenate(labels), chosen), list(materials)
