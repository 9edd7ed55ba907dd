"""Settle and Throw, which simulate in order to change the set-up, and make no keys."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy
import numpy as np

from ...physics_core import worker
from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Body, Hull, Mesh
from ...physics_core.model.values import vector
from ..properties.objects import role_of
from ..read import transforms
from ..read.animation import moves_itself
from ..read.cast import body_id, instanced_collection, may_instance
from ..read.clips import read_timing
from ..read.colliders import count_dimensions
from ..read.meshes import GEOMETRY_TYPES, geometry_of
from ..read.scene import read_scene
from ..read.shapes import subject
from ..read.stage import evaluate, staged, view_layer_of
from ..read.tools import lineage
from ..write.placing import place
from ..write.switching import setup_shown, show_setup
from ..write.takes import listed
from .arguments import Objects, Scene, editable
from .pending import Pending, by_uid, scene_with

if TYPE_CHECKING:
    from ...physics_core.clips.settling import Settled
    from ...physics_core.clips.throwing import Throw

SHEET = 0.004  # of its size: how thick a flat prop is taken to be


class Settlement(NamedTuple):
    objects: list[bpy.types.Object]  # those that were put in place
    warnings: list[str]


def settle(objects: Objects, use_visible: bool = True, *, scene: Scene | None = None) -> Settlement:
    """Drops them onto the scene's bodies and, with `use_visible`, its other visible meshes."""
    from ...physics_core.clips import settling

    arguments, deliver = _plan_settle(objects, use_visible, scene or bpy.context.scene)
    return deliver(settling.settle(*arguments))


def start_settle(
    objects: Objects, use_visible: bool = True, *, scene: Scene | None = None
) -> Pending:
    arguments, deliver = _plan_settle(objects, use_visible, scene or bpy.context.scene)
    return Pending(worker.start("settle", *arguments), deliver)


def throw(ob: bpy.types.Object, target: Any, frame: int, *, scene: Scene | None = None) -> float:
    """Sets a body's velocity so that it meets an object or a point. Returns the miss in meters."""
    from ...physics_core.clips.throwing import solve_throw

    arguments, deliver = _plan_throw(ob, target, frame, scene or bpy.context.scene)
    return deliver(solve_throw(*arguments))


def start_throw(
    ob: bpy.types.Object, target: Any, frame: int, *, scene: Scene | None = None
) -> Pending:
    arguments, deliver = _plan_throw(ob, target, frame, scene or bpy.context.scene)
    return Pending(worker.start("throw", *arguments), deliver)


def _found(scene_uid: int, uids: dict[str, int]) -> tuple[Scene, dict[str, bpy.types.Object]]:
    """A job holds no Blender data, which undo would free."""
    scene = scene_with(scene_uid)
    objects = by_uid(scene.objects)
    return scene, {name: objects[uid] for name, uid in uids.items() if uid in objects}


def _plan_settle(objects: Objects, use_visible: bool, scene: Scene) -> tuple[tuple, Callable]:
    with setup_shown(scene):
        props = _props_among(editable(objects))
        with _as_bodies(scene, props, use_visible) as flat:
            model = read_scene(scene).model
    model = replace(model, bodies=tuple(_slab(b) if b.id in flat else b for b in model.bodies))
    keys = scene.session_uid, {body_id(ob): ob.session_uid for ob in props}

    def deliver(result: "Settled") -> Settlement:
        scene, owners = _found(*keys)
        poses = {owners[name]: pose for name, pose in result.poses.items() if name in owners}
        show_setup(scene)
        place(scene, poses)
        evaluate(scene)
        notes = {
            "Nothing is under {}, so they stay where they were": result.lost,
            "Still moving when time ran out: {}": result.restless,
            "Stuck in something, which they overlapped from the start: {}": result.stuck,
        }
        return Settlement(list(poses), [n.format(listed(ids)) for n, ids in notes.items() if ids])

    return (model, list(keys[1])), deliver


def _is_solid(ob: bpy.types.Object) -> bool:
    """Whether it has faces, or instances that may."""
    if instanced_collection(ob) or ob.type not in GEOMETRY_TYPES:
        return instanced_collection(ob) is not None
    if ob.type == "MESH" and not ob.modifiers:
        return bool(ob.data.polygons)
    graph = bpy.context.evaluated_depsgraph_get()
    if (geometry := geometry_of(ob.evaluated_get(graph))) and len(geometry.triangles):
        return True
    makers = (each.parent.original for each in graph.object_instances if each.is_instance)
    return may_instance(ob) and ob in makers


def _is_flat(ob: bpy.types.Object) -> bool:
    if ob.type not in GEOMETRY_TYPES:
        return False
    geometry = geometry_of(ob.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    points = geometry.vertices if geometry else np.zeros((1, 3))
    return bool(np.isfinite(points).all()) and count_dimensions(points) == 2


def _slab(body: Body) -> Body:
    """A hull comes out of an overlap gently, which a sheet may not."""
    if not isinstance(sheet := body.shape, Mesh):
        return body
    spread = np.vstack([np.eye(3), -np.eye(3)]) * sheet.thickness / 2
    return replace(body, shape=Hull((np.asarray(sheet.vertices)[:, None] + spread).reshape(-1, 3)))


def _props_among(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """An Empty stands for the meshes under it, unless one of those is given too.

    A mesh with no physics stays on a parent that is given.
    """
    solid = [
        ob for ob in objects if role_of(ob) == "BODY" or role_of(ob) == "NONE" and _is_solid(ob)
    ]
    given = set(solid)
    solid = [ob for ob in solid if role_of(ob) == "BODY" or given.isdisjoint(lineage(ob.parent))]
    for ob in (ob for ob in objects if ob.type == "EMPTY" and ob not in given):
        under = ob.children_recursive if role_of(ob) == "NONE" else []
        if given.isdisjoint(under) and any(map(_is_solid, under)):
            solid.append(ob)
    if not solid:
        raise KilnError("None of these objects has a mesh; select the props to settle")
    for ob in filter(moves_itself, solid):
        raise KilnError(
            f"{subject(ob)} has keys or constraints, which would move it back; deselect it"
        )
    return solid


@contextmanager
def _as_bodies(scene: Scene, props: list[bpy.types.Object], use_visible: bool) -> Iterator[set]:
    """For a moment, props are dynamic, with their children as parts, and the level is fixed.

    It gives the ids of the flat ones, which are read as sheets.
    """
    layer, loose = view_layer_of(scene), set(props)
    with ExitStack() as undo:

        def change(owner: Any, **values: Any) -> None:
            for name, value in values.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

        def cast(ob: bpy.types.Object, role: str, type: str) -> None:
            if not ob.is_property_set("kiln"):
                undo.callback(ob.property_unset, "kiln")
            change(ob.kiln, role=role)
            change(ob.kiln.body, type=type)

        plain = loose.difference(ob for ob in props if role_of(ob) == "BODY")
        roles = {}
        for ob in scene.objects:
            if ob in loose or role_of(ob) != "NONE" or not _is_solid(ob):
                continue
            if not ob.visible_get(view_layer=layer):
                continue
            prop = next((each for each in lineage(ob) if each in loose), None)
            if prop in plain or use_visible and not prop:
                roles[ob] = "PART" if prop else "BODY"
        flat = list(filter(_is_flat, plain))
        for ob, role in roles.items():
            cast(ob, role, "FIXED")
        for ob in props:
            cast(ob, "BODY", "DYNAMIC")
        for ob in flat:
            change(ob.kiln.collider, shape="MESH", thickness=SHEET * max(ob.dimensions))
        yield set(map(body_id, flat))


def _plan_throw(
    ob: bpy.types.Object, target: Any, frame: int, scene: Scene
) -> tuple[tuple, Callable]:
    (ob,), unit = editable([ob]), transforms.unit_scale(scene)
    if role_of(ob) != "BODY":
        raise KilnError(f"{subject(ob)} is not a body; make it a dynamic one")
    is_object = isinstance(target, bpy.types.Object)
    if target is None or is_object and target not in scene.objects[:]:
        raise KilnError(f"{subject(ob)} has no target in this scene; pick one")
    with setup_shown(scene):
        model = read_scene(scene).model
        if not is_object:
            with naming("The target"):
                aim: Any = np.multiply(vector(target), unit)
        elif body_id(target) in {body.id for body in model.bodies}:
            aim = body_id(target)
        else:
            with staged(scene, [target], frame):
                aim = np.multiply(target.matrix_world.translation, unit)
    keys = scene.session_uid, {"body": ob.session_uid, "target": is_object and target.session_uid}

    def deliver(result: "Throw") -> float:
        owners = _found(*keys)[1]
        if "body" not in owners:
            raise KilnError("The body was deleted meanwhile, so nothing was changed")
        settings = owners["body"].kiln
        settings.throw.target, settings.throw.frame = owners.get("target"), frame
        settings.body.velocity = settings.throw.velocity = np.divide(result.velocity, unit)
        settings.throw.arc.clear()
        for point in result.arc / unit:
            settings.throw.arc.add().location = point
        return result.miss

    return (model, body_id(ob), aim, frame, read_timing(scene)), deliver
