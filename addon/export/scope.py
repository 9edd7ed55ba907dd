"""Which objects go into which file."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...physics_core.formats.losses import Losses
from ...physics_core.formats.subsets import split
from ...physics_core.geometry.topology import components, grouped
from ...physics_core.model import Model
from ..properties.joints import MARKERS
from ..properties.objects import BODILESS, role_of
from ..read.cast import Cast, body_of, can_be
from ..read.stage import change

_STANDING = ("RAGDOLL", "TRIGGER")  # the roles besides a body's that make an asset


@dataclass(frozen=True)
class Asset:
    main: Object  # names it, and gives it its origin
    objects: list[Object]


def with_belongings(scene: Scene, chosen: Iterable[Object]) -> list[Object]:
    """With their children, the bodies that they are parts of, and the armatures that bend them."""
    children = defaultdict(list)  # `Object.children` searches the whole file each time
    for ob in scene.objects:
        children[ob.parent].append(ob)
    found: set[Object] = set()
    pending = list(chosen)
    while pending:
        if (ob := pending.pop()) and ob not in found:
            found.add(ob)
            pending += [*children[ob], *_armatures(ob)]
            if role_of(ob) == "PART":
                pending.append(body_of(ob))
    return [ob for ob in scene.objects if ob in found]


def assets(scene: Scene, objects: list[Object]) -> list[Asset]:
    """The groups that parents and joints hold together, less those with no physics."""
    objects = sorted(objects, key=lambda ob: ob.name_full)
    rows = {ob: row for row, ob in enumerate(objects)}
    links = [(row, rows.get(other, row)) for ob, row in rows.items() for other in _ties(ob)]
    labels = components(len(objects), *np.array(links, int).reshape(-1, 2).T)
    bodies = set(Cast(scene).bodies)
    found = []
    for group in grouped(labels) if objects else ():
        members = [objects[row] for row in group]
        if physical := [ob for ob in members if ob in bodies or role_of(ob) in _STANDING]:
            main = min(physical, key=lambda ob: (ob not in bodies, not can_be(ob, "FIXED")))
            while main.parent in rows:
                main = main.parent
            found.append(Asset(main, members))
    return found


def parted(model: Model, groups: list[list[Object]], owners: dict, losses: Losses) -> list[Model]:
    """A Model for each group of objects."""
    homes = {ob: index for index, group in enumerate(groups) for ob in group}

    def group_of(id: str) -> int | None:
        while id and id not in owners:  # an instance goes with its maker
            id = id.rpartition("/")[0]
        return homes.get(owners[id].id_data) if id else None

    return split(model, len(groups), group_of, losses)


def move_to_origin(asset: Asset, undo: ExitStack) -> None:
    """By the delta location, which leaves keys and start poses as they are."""
    members, shift = set(asset.objects), -asset.main.matrix_world.translation
    for ob in asset.objects:
        if ob.parent not in members:
            above = ob.matrix_world @ ob.matrix_basis.inverted_safe()
            own = above.to_3x3().inverted_safe() @ shift
            change(ob, "delta_location", ob.delta_location + own, undo)


def to_be_seen(objects: list[Object]) -> list[Object]:
    """What renders, and the parents that it moves with."""
    among = set(objects)
    seen: set[Object] = set()
    for ob in objects:
        role = role_of(ob)
        wanted = role == "BODY" or (
            (role in ("WATER", "SOFT") or role not in BODILESS) and ob.visible_get()
        )
        if ob.type == "ARMATURE" or (wanted and not ob.hide_render):
            while ob in among and ob not in seen:
                seen.add(ob)
                ob = ob.parent
    return sorted(seen, key=lambda ob: ob.name_full)


def _armatures(ob: Object) -> list[Object]:
    return [modifier.object for modifier in ob.modifiers if modifier.type == "ARMATURE"]


def _ties(ob: Object) -> list[Object | None]:
    ends = ("body_a", "body_b", *MARKERS) if role_of(ob) == "JOINT" else ()
    return [ob.parent, *_armatures(ob), *(getattr(ob.kiln.joint, end) for end in ends)]
