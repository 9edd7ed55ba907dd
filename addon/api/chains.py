"""Joins bodies one after another."""

import re
from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ..properties.joints import CHAIN_TYPES, MOST_LINKS, ORDERS
from ..read.cast import can_be
from ..read.stage import staged
from ..write.switching import setup_shown
from .arguments import Objects, Scene, chosen, distinct
from .joints import as_bodies, home_of, join
from .pivots import Solid, guess_frames, link_frame, tip_frame


def add_chain(
    objects: Objects,
    type: str = "BALL",
    order: str = "GIVEN",
    *,
    pin_start: bool = False,
    pin_end: bool = False,
    scene: Scene | None = None,
) -> list[bpy.types.Object]:
    """Joins each object to the next, and returns the joints. New bodies are dynamic.

    A pin joins that end to the world, if the body there is dynamic.
    """
    scene, type = scene or bpy.context.scene, chosen(type, CHAIN_TYPES, "chain joint")
    objects, order = distinct(objects), chosen(order, ORDERS, "order")
    if not 2 <= len(objects) <= MOST_LINKS:
        raise KilnError(f"Select from 2 to {MOST_LINKS:,} objects to chain, or a curve")
    with setup_shown(scene), staged(scene, objects, scene.frame_start):
        new, solids = as_bodies(scene, objects)
        for ob in new:
            ob.kiln.body.type = "DYNAMIC"
        links = {ob for ob in objects if can_be(ob, "DYNAMIC")}
        if not links:
            raise KilnError("None of these bodies can move; make the links dynamic")
        if order == "NAME":
            objects.sort(key=_natural)
        elif order == "NEAREST":
            objects = _by_nearness(objects, links, solids)
        joints, home = [], home_of(objects[1], scene)
        for pair in pairwise(objects):
            holder, held = pair if pair[1] in links else pair[::-1]
            if holder in links and type != "HINGE":
                frames = {"joint": link_frame(solids[held], solids[holder])}
            else:
                frames = guess_frames(type, solids[held], solids[holder])
            joints.append(join(home, type, holder, held, solids, frames))
        for pinned, end, inner in (pin_start, 0, 1), (pin_end, -1, -2):
            if pinned and (ob := objects[end]) in links:
                frame = tip_frame(type, solids[ob], solids[objects[inner]])
                joints.append(join(home, type, None, ob, solids, {"joint": frame}))
    return joints


def _natural(ob: bpy.types.Object) -> list:
    """So that Link 2 comes before Link 10."""
    parts = re.split(r"(\d+)", ob.name_full.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def _by_nearness(objects: list, links: set, solids: dict[Any, Solid]) -> list:
    """Grows a path at whichever end has a link nearest. A support or two then go on its ends."""
    supports = [ob for ob in objects if ob not in links]
    if len(supports) > 2:
        supports = []
    rest = sorted((ob for ob in objects if ob not in supports), key=_natural)
    centers, free = np.array([solids[ob].center for ob in rest]), np.arange(len(rest)) > 0
    path = [0]
    while free.any():
        gaps = np.linalg.norm(centers - centers[[path[0], path[-1]], None], axis=2)
        end, link = divmod(int(np.where(free, gaps, np.inf).argmin()), len(rest))
        path.insert(len(path) * end, link)
        free[link] = False

    def distance(index: int) -> float:
        if not supports:
            return -centers[index][2]
        return np.linalg.norm(solids[supports[0]].nearest(centers[index]) - centers[index]).item()

    if distance(path[-1]) < distance(path[0]):
        path.reverse()
    return [*supports[:1], *(rest[index] for index in path), *supports[1:]]
