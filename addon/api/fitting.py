"""Generating colliders: read the meshes, fit them, and store the result as parts."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import bpy
import numpy as np
from bpy.types import Object

from ...physics_core import worker
from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting import Recipe, batch
from ..properties.objects import BODILESS, role_of
from ..read import transforms
from ..read.fits import (
    FitReader,
    Source,
    fits_of,
    generated_in,
    is_replaceable,
    pack_faces,
    read_recipe,
    recipe_text,
    subject_of,
)
from ..read.shapes import subject
from ..read.stage import staged
from ..write import colliders
from .arguments import Objects, Scene, editable
from .pending import by_uid, scene_with

# Work under these sizes takes less time than starting the worker does.
_SLOW_SHAPES = ("auto", "parts", "mesh")
_QUICK_TRIANGLES, _QUICK_OBJECTS = 20_000, 4


def fit(
    objects: Objects,
    recipe: Recipe | str = "auto",
    *,
    merge: bool = False,
    selected_faces: bool = False,
    scene: Scene | None = None,
) -> list[Any]:
    """Gives each object colliders in place of its earlier ones, and returns the fits.

    With `merge`, the last object gets them for all. With `selected_faces`, they cover only those,
    and are added to the ones made for other faces. Objects with no mesh are passed over.
    """
    return plan_fit(objects, recipe, merge, selected_faces, scene or bpy.context.scene).finish()


def refit(objects: Objects, *, scene: Scene | None = None) -> list[Any]:
    """Fits again by each stored recipe."""
    return plan_refit(objects, scene or bpy.context.scene).finish()


def remove_fits(objects: Objects, *, scene: Scene | None = None) -> None:
    """Deletes generated colliders, and gives each object the shape and role that it had."""
    generated, doomed = generated_in(scene or bpy.context.scene), []
    for ob in owners(objects):
        doomed += _forget(ob, [each.name for each in fits_of(ob)], generated[ob])
    colliders.delete(doomed)


def stale_fits(ob: Object, *, scene: Scene | None = None) -> list[str]:
    """For each of its fits that is out of date, what has changed."""
    with reading(scene or bpy.context.scene, [ob]) as reader:
        return [why for each in fits_of(ob) if (why := reader.why_stale(ob, each))]


def missed_tolerance(fit: Any) -> bool:
    return 0 < fit.tolerance < max(fit.uncovered, fit.filled)


def owners(objects: Objects) -> list[Object]:
    """A generated collider stands for the object that it was made for."""
    given = [objects] if isinstance(objects, Object) else objects
    found = [ob.parent if is_replaceable(ob) and ob.parent else ob for ob in given]
    return editable(reversed(found))[::-1]


@contextmanager
def reading(scene: Scene, objects: list[Object]) -> Iterator[FitReader]:
    """Blender does not evaluate hidden objects, so they are shown meanwhile."""
    merged = [e.object for ob in objects for each in fits_of(ob) for e in each.sources if e.object]
    generated = generated_in(scene)
    present = set(scene.objects)
    needed = [*objects, *(ob for ob in merged if ob in present)]
    needed += [part for ob in objects for part in generated[ob]]
    if scene == bpy.context.scene and all(ob.visible_get() for ob in needed):
        yield FitReader(scene)
    else:
        with staged(scene, list(dict.fromkeys(needed)), scene.frame_current):
            yield FitReader(scene)


@dataclass(frozen=True)
class _Order:
    """It holds no Blender data, which an undo would free."""

    sources: list[tuple[int, str, np.ndarray]]  # session_uid, digest, matrix; the owner first
    materials: list[int | None]
    recipe: Recipe
    faces: str
    task: int  # objects that share a mesh and a scale share the work


class Fitting(worker.Deferred):
    """Fits that have been read. The scene changes only in `finish`."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._orders = scene.session_uid, list[_Order]()
        self._tasks: list[tuple[batch.Subject, Recipe]] = []
        self._known: dict[tuple, tuple[int, list]] = {}
        super().__init__("fit", self._tasks)
        self.seconds = 0.0

    def add(self, sources: list[Source], recipe: Recipe, faces: str) -> None:
        looks = [
            (s.digest, transforms.rounded(s.matrix[:, :3]).tobytes(), s.materials) for s in sources
        ]
        key = repr(looks), recipe, faces, len(sources) > 1 and sources[0].ob
        if key not in self._known:
            mesh, materials = subject_of(sources, faces)
            self._known[key] = len(self._tasks), [m and m.session_uid for m in materials]
            self._tasks.append((mesh, recipe))
        task, material_ids = self._known[key]
        entries = [(source.ob.session_uid, source.digest, source.matrix) for source in sources]
        self._orders.append(_Order(entries, material_ids, recipe, faces, task))

    def start(self) -> Self:
        """Quick work is left for `finish`."""
        slow = any(recipe.shape in _SLOW_SHAPES or recipe.loose_parts for _, recipe in self._tasks)
        triangles = sum(len(mesh.triangles) for mesh, _ in self._tasks)
        if slow or triangles > _QUICK_TRIANGLES or len(self._tasks) > _QUICK_OBJECTS:
            super().start()
        return self

    def finish(self, progress: batch.Progress | None = None) -> list[Any]:
        outcomes = self._result(progress)
        self.seconds = sum(outcome.seconds for outcome in outcomes)
        scene = scene_with(self._scene)
        objects = by_uid(scene.objects)
        orders = [order for order in self._orders if order.sources[0][0] in objects]
        generated, doomed = generated_in(scene), []
        for order in orders:
            owner = objects[order.sources[0][0]]
            # A whole-object fit and fits of some faces replace each other; the latter add up.
            old = [
                f.name for f in fits_of(owner) if not order.faces or f.faces in ("", order.faces)
            ]
            doomed += _forget(owner, old, generated[owner])
        colliders.delete(list(dict.fromkeys(doomed)))
        writer = _Writer(scene, objects)
        made = [writer.write(order, outcomes[order.task]) for order in orders]
        with reading(scene, [owner for owner, _ in made]) as reader:
            fits = [owner.kiln.fits[uid] for owner, uid in made]
            for each in fits:
                each.measured = reader.state(each.id_data, each)
        return fits


def plan_fit(
    objects: Objects, recipe: Recipe | str, merge: bool, selected_faces: bool, scene: Scene
) -> Fitting:
    recipe = Recipe(recipe.lower()) if isinstance(recipe, str) else recipe
    if merge and selected_faces:
        raise KilnError("Selected faces cannot be merged across objects; choose one or the other")
    chosen = [ob for ob in _in_scene(objects, scene) if role_of(ob) not in BODILESS]
    fitting = Fitting(scene)
    with reading(scene, chosen) as reader:
        own = {ob: reader.source(ob, ob) for ob in chosen if ob.type not in ("CAMERA", "LIGHT")}
        solid = [ob for ob in own if own[ob].meshes]
        if not solid:
            empty = next((ob for ob in own if ob.type == "MESH"), None)
            what = f"{subject(empty)}: its mesh is empty" if empty else "There is no mesh to fit"
            raise KilnError(f"{what}; select an object that has one")
        if merge:
            fitting.add([reader.source(ob, solid[-1]) for ob in reversed(solid)], recipe, "")
        elif selected_faces:
            picks = {ob: reader.selected_faces(ob) for ob in solid if ob.type == "MESH"}
            if not any(faces.any() for faces in picks.values()):
                raise KilnError("No face is selected; select some, or fit the whole object")
            for ob, faces in picks.items():
                if faces.any():
                    fitting.add([own[ob]], recipe, pack_faces(faces))
        else:
            for ob in solid:
                fitting.add([own[ob]], recipe, "")
    return fitting


def plan_refit(objects: Objects, scene: Scene) -> Fitting:
    chosen, fitting = fitted(objects, scene), Fitting(scene)
    with reading(scene, chosen) as reader:
        for ob in chosen:
            for each in fits_of(ob):
                with naming(subject(ob)):
                    recipe = read_recipe(each.recipe)
                fitting.add(reader.sources(ob, each), recipe, each.faces)
    return fitting


def fitted(objects: Objects, scene: Scene) -> list[Object]:
    if not (found := [ob for ob in _in_scene(objects, scene) if fits_of(ob)]):
        raise KilnError("None of these objects has generated colliders; fit some first")
    return found


def remove_fit(owner: Object, uid: str, scene: Scene) -> None:
    uids = [each.name for each in fits_of(owner) if each.name == uid]
    colliders.delete(_forget(owner, uids, generated_in(scene)[owner]))


def _in_scene(objects: Objects, scene: Scene) -> list[Object]:
    found, present = owners(objects), set(scene.objects)
    for ob in found:
        if ob not in present:
            raise KilnError(f'{subject(ob)} is not in the scene "{scene.name}"; link it there')
        if ob.mode == "EDIT":
            raise KilnError(f"{subject(ob)} is in Edit Mode; switch to Object Mode first")
    return found


def _forget(owner: Object, uids: list[str], parts: list[Object]) -> list[Object]:
    """Removes fits, and gives the colliders that no fit stands behind any more."""
    fits = fits_of(owner)
    for uid in uids:
        each = fits[uid]
        for entry in each.sources:
            if entry.role and entry.object and entry.object.is_editable:
                entry.object.kiln.role = entry.role
        if len(fits) == 1 and not any(part.kiln.keep for part in parts):
            if owner.kiln.collider.shape == "COMPOUND":
                owner.kiln.collider.shape = each.former_shape
            if each.former_role == "NONE" and owner.kiln.body.type == "FIXED":
                owner.kiln.role = "NONE"
        fits.remove(fits.find(uid))
    alive = {each.name for each in fits}
    return [part for part in parts if is_replaceable(part) and part.kiln.made_by not in alive]


class _Writer:
    def __init__(self, scene: Scene, objects: dict[int, Object]) -> None:
        self._scene, self._objects, self._unit = scene, objects, transforms.unit_scale(scene)
        self._materials = by_uid(bpy.data.materials)
        self._meshes: dict[tuple[int, int], bpy.types.Mesh] = {}
        self._kept = generated_in(scene)

    def write(self, order: _Order, outcome: batch.Outcome) -> tuple[Object, str]:
        assert outcome.fit
        owner = self._objects[order.sources[0][0]]
        each = self._remember(owner, order)
        aims = order.recipe.shape in _SLOW_SHAPES  # the others take no heed of a tolerance
        each.tolerance = aims * (outcome.fit.tolerance or 0.0)
        each.uncovered, each.filled = outcome.uncovered, outcome.filled
        alive = {other.name for other in owner.kiln.fits}
        for part in self._kept[owner]:  # the user's own count in its measurement from now on
            if part.kiln.made_by not in alive:
                part.kiln.made_by = each.name

        materials = [self._materials.get(uid) for uid in order.materials]
        stretch = order.sources[0][2][:, :3] / self._unit
        for i, child in enumerate(outcome.fit.colliders):
            name = f"{owner.name[:40]} {type(child.shape).__name__}"
            if (order.task, i) not in self._meshes:
                self._meshes[order.task, i] = colliders.collider_mesh(
                    name, child.shape, self._unit, outcome.fit.labels, materials
                )
            part = colliders.new_collider(name, self._meshes[order.task, i], owner, self._scene)
            colliders.place(part, child, stretch, self._unit)
            part.kiln.made_by = each.name
        return owner, each.name

    def _remember(self, owner: Object, order: _Order) -> Any:
        settings = owner.kiln
        former = settings.role, settings.collider.shape
        if settings.fits:
            former = settings.fits[0].former_role, settings.fits[0].former_shape
        each = settings.fits.add()
        each.name, each.faces = uuid.uuid4().hex, order.faces
        each.former_role, each.former_shape = former
        colliders.store_recipe(each.recipe, order.recipe)
        each.fitted_recipe = recipe_text(each.recipe)
        if settings.role == "NONE":
            settings.role, settings.body.type = "BODY", "FIXED"
        settings.collider.shape = "COMPOUND"
        for uid, digest, matrix in order.sources:
            entry, ob = each.sources.add(), self._objects.get(uid)
            entry.digest, entry.matrix = digest, matrix.ravel()
            if ob and ob != owner:
                entry.object = ob
                if role_of(ob) != "NONE":  # or it would collide twice, and with its seams
                    entry.role, ob.kiln.role = ob.kiln.role, "NONE"
        return each
