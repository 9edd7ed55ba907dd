"""Making objects into bodies and parts, and back."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError
from ..properties.bodies import BODY_TYPES, SHAPES
from ..properties.joints import MARKERS
from ..properties.objects import BODILESS, GROUPS_OF, role_of, take_on
from ..properties.ragdolls import limbs_of
from ..read.cast import Cast, body_of, can_be, instanced_collection
from ..read.colliders import PRIMITIVES
from ..read.fits import fits_of, is_replaceable, made_by
from ..read.glue import is_generated
from ..read.meshes import GEOMETRY_TYPES
from ..read.shapes import subject, usable_matrix
from ..read.stage import staged
from ..write import deforming
from ..write.covering import owners_in, uncover
from ..write.limbs import clear_limbs
from ..write.pieces import delete_pieces
from ..write.switching import setup_shown
from .arguments import Objects, Scene, chosen, editable
from .fitting import remove_fits


def add_bodies(
    objects: Objects, type: str = "DYNAMIC", shape: str | None = None, *, scene: Scene | None = None
) -> list[bpy.types.Object]:
    """Returns those that are now bodies: cameras, lights and the like are passed over.

    An Empty takes the meshes under it as its parts, unless one of those is given too.
    A part that is given with its body stays a part. A generated collider stands for its body.
    """
    objects, type = _wholes(editable(objects)), chosen(type, BODY_TYPES, "body type")
    shape = shape and chosen(shape, SHAPES, "shape")
    given, under = set(objects), _meshes_under_empties(scene or bpy.context.scene, objects)
    bodies = []
    for ob in objects:
        if role_of(ob) in BODILESS:
            continue
        if _has_geometry(ob) or role_of(ob) == "BODY":
            bodies.append(ob)
        elif ob.type == "EMPTY" and given.isdisjoint(under[ob]):
            if shape not in PRIMITIVES and not under[ob]:
                continue
            bodies.append(ob)
            for part in under[ob] if shape not in PRIMITIVES else ():
                if role_of(part) == "NONE" and part.is_editable:
                    part.kiln.role = "PART"
    if not bodies:
        raise KilnError("None of these objects has a mesh; select one that does")
    for ob in bodies:
        ob.kiln.role, ob.kiln.body.type = "BODY", type
        if shape:
            ob.kiln.collider.shape = shape
    return bodies


def add_parts(
    objects: Objects, body: bpy.types.Object | None = None, *, scene: Scene | None = None
) -> list[bpy.types.Object]:
    """Makes each a shape of `body`, or of the body that it is already a child of."""
    scene = scene or bpy.context.scene
    parts = [ob for ob in editable(objects) if ob != body]
    ancestor = body
    while ancestor and ancestor not in parts:
        ancestor = ancestor.parent
    if ancestor and body:
        raise KilnError(f'{subject(ancestor)} is a parent of "{body.name}"; unparent that first')
    if not parts:
        raise KilnError("Select the parts, and then their body")
    for part in parts:
        if not (body or body_of(part)):
            raise KilnError(f"{subject(part)} has no body among its parents; select one too")
    with setup_shown(scene):
        if body:
            if role_of(body) != "BODY":
                editable(body)
            parent_in_place([part for part in parts if not _is_under(part, body)], body, scene)
            body.kiln.role = "BODY"
        for part in parts:
            part.kiln.role = "PART"
            part.kiln.takes.clear()
            if not _has_geometry(part) and part.kiln.collider.shape not in PRIMITIVES:
                part.kiln.collider.shape = (
                    "SPHERE" if part.empty_display_type == "SPHERE" else "BOX"
                )
    return parts


def remove_physics(objects: Objects, *, scene: Scene | None = None) -> None:
    """Bodies get their own animation and start pose back. Only what Kiln made is deleted."""
    objects = editable(objects)
    given = set(objects)
    objects = [ob for ob in objects if _intact_form(ob) not in given]
    delete_pieces(objects)
    if fitted := {ob for ob in objects if fits_of(ob)}:
        objects = [ob for ob in objects if not (is_replaceable(ob) and ob.parent in fitted)]
        remove_fits(list(fitted), scene=scene)
    for ob in objects:
        if take_on(ob):
            uncover(ob)
        deforming.stop(ob)
        if role_of(ob) == "RAGDOLL":
            clear_limbs(ob)
        for owner in owners_in(ob):
            if owner.is_property_set("kiln"):
                owner.property_unset("kiln")
                ob.update_tag()


def copy_settings(
    source: bpy.types.Object, objects: Objects, *, scene: Scene | None = None
) -> None:
    """A body's or part's settings go to meshes. Others go to their like; joints keep their bodies.

    Parts are not copied, so the Compound shape is neither given nor replaced.
    """
    if (role := role_of(source)) == "NONE":
        raise KilnError(f"{subject(source)} has no physics to copy; make it a body first")
    if role == "RAGDOLL":
        raise KilnError(
            f"{subject(source)} is a ragdoll; save a profile, and load it on the others"
        )
    objects = editable(objects)
    for ob in _wholes(objects) if role == "BODY" else objects:
        has = role_of(ob)
        if ob == source or has == "RAGDOLL" or (has != role and {has, role} & {*BODILESS}):
            continue
        if has == "NONE":
            if not _has_geometry(ob):
                continue
            ob.kiln.role = role
        kept = {"rna_type", "name", "body_a", "body_b", "to_world", *MARKERS}
        if "COMPOUND" in (source.kiln.collider.shape, ob.kiln.collider.shape):
            kept.add("shape")
        for group in GROUPS_OF[role]:
            _copy(getattr(source.kiln, group), getattr(ob.kiln, group), kept)


def _copy(given: Any, taken: Any, kept: set[str]) -> None:
    for prop in given.bl_rna.properties:
        if (name := prop.identifier) in kept:
            continue
        if prop.is_readonly:  # a group of settings
            _copy(getattr(given, name), getattr(taken, name), kept)
        else:
            setattr(taken, name, getattr(given, name))


def add_ground(height: float = 0.0, *, scene: Scene | None = None) -> None:
    """An endless level floor, at a height in Blender units."""
    if not np.isfinite(height):
        raise KilnError(f"The ground's height is {height}; give it a finite value")
    settings = (scene or bpy.context.scene).kiln
    settings.use_ground, settings.ground_height = True, height


def needs_ground(*, scene: Scene | None = None) -> bool:
    """Whether there are bodies, and nothing for them to land on, float in or hang from."""
    scene = scene or bpy.context.scene
    if scene.kiln.use_ground:
        return False
    cast = Cast(scene)
    hangs = (
        cast.waters
        or any(ob.kiln.ties for ob in cast.softs)
        or any(ob.kiln.joint.to_world for ob in cast.joints)
    )
    limbs = [bone.kiln.body.type for ob in cast.ragdolls for bone in limbs_of(ob)]
    loose = [can_be(ob, "DYNAMIC") for ob in cast.bodies] + [kind == "DYNAMIC" for kind in limbs]
    return bool(loose or cast.softs) and not hangs and all(loose)


def parent_in_place(children: list, parent: bpy.types.Object, scene: Scene) -> None:
    """Like Ctrl+P on the first frame: the children stay where they are, with their own values."""
    with staged(scene, [parent, *children], scene.frame_start):
        usable_matrix(parent)
        into_parent = parent.matrix_world.inverted()
        for child in children:
            mount = Matrix.Identity(4)
            if child.parent:
                mount = child.matrix_world @ child.matrix_basis.inverted_safe()
            child.parent, child.parent_type = parent, "OBJECT"
            child.matrix_parent_inverse = into_parent @ mount


def _wholes(objects: list) -> list[bpy.types.Object]:
    """Select All and a box select take in colliders too, which must not fall out of their body."""
    given, wholes = set(objects), []
    for ob in objects:
        body = body_of(ob) if role_of(ob) == "PART" else None
        if (intact := _intact_form(ob)) in given:
            body = intact
        wholes.append(body if body and (body in given or made_by(ob)) else ob)
    return editable(dict.fromkeys(wholes))


def _intact_form(ob: bpy.types.Object) -> bpy.types.Object | None:
    """The intact form, if this is one of its generated pieces or their colliders."""
    intact = ob
    while intact and is_generated(intact):
        intact = intact.parent
    return None if intact == ob else intact


def _has_geometry(ob: bpy.types.Object) -> bool:
    return ob.type in GEOMETRY_TYPES or instanced_collection(ob) is not None


def _is_under(ob: bpy.types.Object, body: bpy.types.Object) -> bool:
    while (ob := ob.parent) and ob != body and role_of(ob) != "BODY":
        pass
    return ob == body


def _meshes_under_empties(scene: Scene, objects: list) -> dict[bpy.types.Object, list]:
    under: dict[bpy.types.Object, list] = defaultdict(list)
    empties = {ob for ob in objects if ob.type == "EMPTY"}
    for ob in scene.objects if empties else ():
        ancestor = ob.parent if _has_geometry(ob) else None
        while ancestor:
            if ancestor in empties:
                under[ancestor].append(ob)
            ancestor = ancestor.parent
    return under
