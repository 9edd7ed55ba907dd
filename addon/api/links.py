"""Lays a chain of new links along a curve."""

import math
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...physics_core.errors import KilnError
from ...physics_core.geometry.strands import distances_along, evenly
from ...physics_core.model import Capsule
from ..properties.fields import AXES
from ..properties.joints import CHAIN_TYPES, MOST_LINKS
from ..properties.objects import role_of
from ..read import transforms
from ..read.meshes import GEOMETRY_TYPES
from ..read.paths import paths_of
from ..read.shapes import subject
from ..read.stage import staged
from ..write.switching import setup_shown
from .arguments import Scene, chosen
from .joints import place_joint
from .pivots import frame_along


def lay_chain(
    curve: bpy.types.Object,
    link: bpy.types.Object | None = None,
    type: str = "BALL",
    *,
    count: int = 20,
    axis: str | None = None,
    overlap: float = 0.0,
    twist: float = 0.0,
    pin_start: bool = True,
    pin_end: bool = False,
    scene: Scene | None = None,
) -> list[bpy.types.Object]:
    """Lays joined links along each spline of a curve, in a new collection, and returns them.

    They are copies of `link`, as many as fit with its `axis` (by default, the longest) along the
    curve and a share `overlap` of each inside the next. Without one they are `count` capsules.
    Each is turned by `twist` from the last. A closed spline makes a loop, which has no pins.
    """
    scene, type = scene or bpy.context.scene, chosen(type, CHAIN_TYPES, "chain joint")
    if curve.type != "CURVE":
        raise KilnError(f"{subject(curve)} is not a curve; select one to lay links along")
    if not (count >= 1 and 0 <= overlap < 0.5 and math.isfinite(twist)):
        raise KilnError(
            "A chain needs a count of 1 or more, an overlap under 50% and a finite twist"
        )
    with setup_shown(scene), staged(scene, [curve, *filter(None, [link])], scene.frame_start):
        paths = paths_of(curve)
        lengths = [distances_along(points)[-1] for points, _ in paths]
        if link:
            mount, size = _mount_of(link, axis and chosen(axis, AXES, "axis"))
            counts = [round(length / (size * (1 - overlap))) for length in lengths]
        else:
            mount, counts = np.eye(4), [count] * len(paths)
        counts = [max(n, 3 if closed else 1) for n, (_, closed) in zip(counts, paths, strict=True)]
        if sum(counts) > MOST_LINKS:
            raise KilnError(
                f"{subject(curve)} would take {sum(counts):,} links, and the limit is "
                f"{MOST_LINKS:,}; use fewer or longer ones"
            )
        home = bpy.data.collections.new(f"{curve.name} Chain")
        scene.collection.children.link(home)
        laid = []
        family = (
            [link, *(ob for ob in link.children_recursive if role_of(ob) != "JOINT")]
            if link
            else []
        )
        for (points, closed), length, number in zip(paths, lengths, counts, strict=True):
            pivots, frames = _spaced(points, number)
            links = (
                [_copy(family, home) for _ in frames] if link else _capsules(length, number, home)
            )
            for i, (ob, frame) in enumerate(zip(links, frames, strict=True)):
                ob.kiln.role, ob.kiln.body.type = "BODY", "DYNAMIC"
                ob.matrix_world = Matrix(frame) @ Matrix.Rotation(i * twist, 4, "Z") @ Matrix(mount)
            # The holder, the link that it holds, and their pivot's number.
            pairs = [(a, b, i) for i, (a, b) in enumerate(pairwise(links), start=1)]
            if closed or pin_start:
                pairs.insert(0, (links[-1] if closed else None, links[0], 0))
            if pin_end and not closed:
                pairs.append((None, links[-1], number))
            for holder, held, i in pairs:
                axes = frames[min(i, number - 1)][:3, :3].T
                frame = frame_along(pivots[i], axes[0 if type == "HINGE" else 2], axes)
                place_joint(home, type, holder, held, frame, length / number / 3)
            laid += links
    return laid


def _spaced(points: np.ndarray, count: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Evenly spaced pivots, and a frame between each two: Z runs along, and X starts level."""
    pivots = evenly(points, count)
    frames, turn = [], Vector(pivots[1] - pivots[0]).to_track_quat("Z", "Y")
    for start, end in pairwise(pivots):
        turn = (turn @ Vector((0, 0, 1))).rotation_difference(Vector(end - start)) @ turn
        frames.append(transforms.compose(np.array(turn.to_matrix()), (start + end) / 2))
    return pivots, frames


def _mount_of(link: bpy.types.Object, axis: str | None) -> tuple[np.ndarray, float]:
    """The matrix that centers the link, with `axis` along Z and its flat side up; its length."""
    if link.type not in GEOMETRY_TYPES or role_of(link) not in ("NONE", "BODY"):
        raise KilnError(f"{subject(link)} cannot be a link; select a mesh")
    stretch = np.diag(link.matrix_world.to_scale())
    corners = np.array(link.bound_box) @ stretch
    size = np.ptp(corners, axis=0)
    z = "XYZ".index(axis) if axis else int(size.argmax())
    if not size[z] > 0:
        raise KilnError(f"{subject(link)} has no length along {'XYZ'[z]}; choose another axis")
    y = min((i for i in range(3) if i != z), key=lambda i: size[i])
    up, ahead = np.eye(3)[[y, z]]
    turn = np.array([np.cross(up, ahead), up, ahead])
    return transforms.compose(turn @ stretch, -turn @ corners.mean(axis=0)), size[z].item()


def _capsules(length: float, count: int, home: Any) -> list[bpy.types.Object]:
    from ..write.meshes import new_mesh  # loads SciPy

    radius = length / count / 8
    mesh = new_mesh("Link", Capsule(radius, 6 * radius), 1.0, lambda _: None)
    links = [bpy.data.objects.new("Link", mesh) for _ in range(count)]
    for ob in links:
        ob.kiln.collider.shape = "CAPSULE"
        home.objects.link(ob)
    return links


def _copy(family: list, home: Any) -> bpy.types.Object:
    """Of a link and its children, such as its colliders. They share their meshes."""
    copies = {ob: ob.copy() for ob in family}
    for ob, copy in copies.items():
        copy.parent = copies.get(ob.parent)
        copy.matrix_parent_inverse = ob.matrix_parent_inverse
        home.objects.link(copy)
    link = copies[family[0]]
    link.animation_data_clear()
    link.constraints.clear()
    link.kiln.takes.clear()
    return link
