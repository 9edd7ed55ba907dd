"""Drops props into place."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import KilnError
from ..geometry.sampling import unit
from ..model import Body, Model, Plane, Pose
from ..model.limits import MAX_MAGNITUDE
from ..model.poses import pose_of
from ..model.surfaces import placed, surface
from ..model.values import ZERO, samples
from .baking import Progress, prepare

if TYPE_CHECKING:
    from ..engine import World

FRAME_RATE = 48.0
MAX_SECONDS = 30.0
LOOK_EVERY = 8  # frames
CREEP = 1e-3  # of its reach: a prop that moves less in a second has settled, even if it is awake
SUNK = 0.25  # of a prop's height

# Props are to stay near where they were put, so they neither bounce nor roll far.
ROLLING_FRICTION = 0.15
DAMPING = {"linear_damping": 0.5, "angular_damping": 2.0}


@dataclass(frozen=True)
class Settled:
    poses: dict[str, Pose]  # by body id
    lost: list[str]  # those that found nothing to land on, and so have no pose
    restless: list[str]  # those that were still moving when time ran out
    stuck: list[str]  # those that overlap something by more than the tolerance


def settle(
    model: Model,
    props: Collection[str],
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Settled:
    """Lets the props fall from rest while all else holds still, and no force acts."""
    from ..engine import World
    from ..engine.warm_up import compiling_shown

    model = _still_life(model, set(props))
    up = -unit(np.array(model.gravity))
    if not up.any():
        raise KilnError("There is no gravity, so nothing would fall; give the scene some")
    corners = cache(lambda shape: surface(shape, 8)[0])
    bottom = _bottom(model, up, corners)
    prepare(progress)
    world = World(model, threads=threads)
    loose = np.array([body.ever_dynamic for body in model.bodies])
    joined = {end for joint in model.joints for end in (joint.body_a, joint.body_b)}
    hung = np.array([body.id in joined for body in model.bodies])
    with compiling_shown(progress or (lambda *_: None)):
        if raised := _dug_out(world, np.flatnonzero(loose & ~hung), up, corners):
            bodies = tuple(raised.get(body.id, body) for body in model.bodies)
            world = World(replace(model, bodies=bodies), threads=threads)
    reaches = np.array([_reach(body, corners) for body in model.bodies])
    marks: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=round(FRAME_RATE / LOOK_EVERY) + 1)
    for frame in range(1, round(MAX_SECONDS * FRAME_RATE)):
        world.step()
        if frame % LOOK_EVERY == 1:
            awake = loose & ~world.asleep
            marks.append((world.positions, world.rotations))
            if len(marks) == marks.maxlen:
                shift, turn = (
                    np.linalg.norm(b - a, axis=1) for a, b in zip(marks[0], marks[-1], strict=True)
                )
                awake &= shift + 2 * turn * reaches > CREEP * reaches
            lost = awake & ~hung & (world.positions @ up < bottom) & (world.velocities @ up < -1)
            if not (moving := awake & ~lost).any():
                break
            if progress:
                progress(f"{moving.sum():,} still moving", 1 - moving.sum() / loose.sum())

    contacts, stuck = world.contacts, np.zeros_like(loose)
    stuck[np.array([contacts.body_a, contacts.body_b])[:, contacts.gap < -contacts.tolerance]] = 1
    ids, landed = np.array([body.id for body in model.bodies], object), loose & ~lost
    poses = map(Pose, world.positions[landed], world.rotations[landed])
    faults = (ids[each].tolist() for each in (lost, moving, stuck & landed & ~moving))
    return Settled(dict(zip(ids[landed], poses, strict=True)), *faults)


def _still_life(model: Model, props: set[str]) -> Model:
    if missing := props - {body.id for body in model.bodies}:
        raise KilnError(f'"{min(missing)}" is not a body, so it cannot settle')
    # Nothing breaks: an intact form stands for its pieces, and other glue holds.
    inside = {name for glue in model.glues if glue.intact for name in glue.pieces}
    joints = (joint for joint in model.joints if inside.isdisjoint((joint.body_a, joint.body_b)))
    whole = (glue for glue in model.glues if not glue.intact and props.issuperset(glue.pieces))
    return Model(
        tuple(_at_rest(body, body.id in props) for body in model.bodies if body.id not in inside),
        tuple(joint for joint in joints if {joint.body_a, joint.body_b} & props),
        glues=tuple(replace(glue, strength=MAX_MAGNITUDE, anchored=False) for glue in whole),
        gravity=samples(model.gravity)[0],
        frame_rate=FRAME_RATE,
        quality=model.quality,
        tolerance=model.tolerance,
    )


def _at_rest(body: Body, loose: bool) -> Body:
    fields: dict[str, Any] = {n: samples(getattr(body, n))[0] for n in ("position", "rotation")}
    fields |= DAMPING | {"velocity": ZERO, "spin": ZERO, "start_asleep": False}
    rolling = max(body.material.rolling_friction, ROLLING_FRICTION)
    material = replace(body.material, restitution=0.0, rolling_friction=rolling)
    return replace(body, type="dynamic" if loose else "fixed", material=material, **fields)


def _dug_out(world: "World", rows: np.ndarray, up: np.ndarray, corners: Callable) -> dict:
    """The props that are sunk so deep into a floor that it might push them down, put on top."""
    bodies, spans = world.model.bodies, np.zeros((2, len(rows), 3))
    for i, row in enumerate(rows):
        points = _in_world(bodies[row], corners)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        spans[:, i] = middle + np.outer([f((points - middle) @ up) for f in (max, min)], up)
    tops, feet = spans
    props = [body.id for body in bodies if body.ever_dynamic]
    ends = feet + (tops - feet) * SUNK - up * 1e-9
    raised: dict[str, Body] = {}
    hits = world.queries.cast_ray(tops, ends, find="bodies", ignore=props)
    for hit, floor in zip(hits, hits.bodies, strict=True):
        prop = bodies[rows[hit.query]]
        if not (hit.inside or hit.backface) and _meet(prop, bodies[floor]):
            position: Any = prop.position + (hit.point - feet[hit.query])
            raised.setdefault(prop.id, replace(prop, position=position))
    return raised


def _meet(a: Body, b: Body) -> bool:
    return all(
        other.id not in one.ignores and (one.mask is None or set(one.mask) & set(other.layers))
        for one, other in ((a, b), (b, a))
    )


def _reach(body: Body, corners: Callable) -> float:
    """From a prop's origin to its farthest point."""
    return np.linalg.norm(corners(body.shape), axis=1).max() if body.ever_dynamic else 0.0


def _in_world(body: Body, corners: Callable) -> np.ndarray:
    return placed(corners(body.shape), pose_of(body))


def _bottom(model: Model, up: np.ndarray, corners: Callable) -> float:
    """The height below which a prop has missed everything, wherever its origin is."""
    lowest, reach = math.inf, 0.0
    for body in model.bodies:
        if isinstance(body.shape, Plane):
            return -math.inf
        if body.ever_dynamic:
            reach = max(reach, _reach(body, corners))
        else:
            lowest = min(lowest, (_in_world(body, corners) @ up).min())
    if lowest == math.inf and not model.joints:
        raise KilnError("There is nothing to land on; add a ground, or leave the level unselected")
    return lowest - 2 * reach
