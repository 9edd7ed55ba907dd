"""Keeps part of an earlier result: those bodies follow it as animated ones."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..model import Body, Events, Model, Track
from .timing import Timing


def keep(
    model: Model,
    bodies: list[str],
    positions: np.ndarray,
    rotations: np.ndarray,
    until: int | None = None,
    timing: Timing | None = None,
    past: Events | None = None,
) -> Model:
    """Poses are [frame, body], from the Model's first frame. After `until`, the bodies are free.

    `past` is what had happened by then: their joints that broke stay broken, and so on.
    """
    if until is not None and until <= model.frame_start:
        return model
    times = np.arange(len(positions)) / model.frame_rate
    # Even one that is never freed turns dynamic some time, so that it is in the Clip.
    last = 2 * model.frame_count + 2 if until is None else until - model.frame_start
    freed, columns = last / model.frame_rate, {name: i for i, name in enumerate(bodies)}
    model, columns = _with_glue(model, columns, until, past or Events())
    launches = np.zeros((len(bodies), 2, 3))
    if last < len(positions) - 1:
        near = slice(max(last - 2, 0), last + 3)
        seconds = (timing or Timing()).speeds(times[near][:-1]) / model.frame_rate
        launches = _lag(positions[near], rotations[near], seconds, last - near.start - 1)

    def kept(body: Body) -> Body:
        if (i := columns.get(body.id)) is None:
            return body
        types = _types_after("dynamic" if until is None else body.type, freed)
        spent = _was_dynamic(body.type, freed)
        velocity, spin = launches[i] if spent else (body.velocity, body.spin)
        return replace(
            body,
            type=types,
            position=_then(times[: last + 1], positions[: last + 1, i], body.position),
            rotation=_then(times[: last + 1], rotations[: last + 1, i], body.rotation),
            velocity=velocity,
            spin=spin,
            start_asleep=False,
        )

    return _after(replace(model, bodies=tuple(map(kept, model.bodies))), past or Events(), columns)


def _with_glue(
    model: Model, columns: dict[str, int], until: int | None, past: Events
) -> tuple[Model, dict[str, int]]:
    """An intact form carries its pieces. Which bonds have broken, though, a take does not say."""
    glues, riders = [], set[str]()
    moving = {body.id for body in model.bodies if body.ever_dynamic}
    for glue in model.glues:
        own = moving.intersection(glue.bodies)
        if not glue.intact and until is None and own <= columns.keys():
            continue
        glues.append(glue)
        riders.update(glue.pieces)
        carried = glue.intact in columns and not len(past.where("break", source=glue.id))
        if not carried and not own.isdisjoint(columns):
            raise KilnError(
                f'The glued pieces of "{glue.id}" can be kept only as their intact form, until it '
                "breaks; keep up to an earlier frame, or keep only other bodies"
            )
    rest = {name: column for name, column in columns.items() if name not in riders}
    return replace(model, glues=tuple(glues)), rest


def _lag(positions: np.ndarray, rotations: np.ndarray, seconds: np.ndarray, i: int) -> np.ndarray:
    """A freed body has the speed of the step behind it, number `i`. This is what that lacks.

    It comes from the smoothest pair of steps nearby, so that an impact in another is not mixed in.
    """
    turns = quaternions.turn_between(rotations[:-1], rotations[1:])
    steps = np.stack([np.diff(positions, axis=0), turns], axis=2)
    speeds, middles = steps / seconds[:, None, None, None], seconds.cumsum() - seconds / 2
    lags, roughness = [], []
    # The pair around the frame is the most exact, and the one after it may hold a timed blow.
    for first, doubt in (i, 1), (i - 1, 2), (i + 1, 4):
        if 0 <= first < len(speeds) - 1:
            rate = (speeds[first + 1] - speeds[first]) / (middles[first + 1] - middles[first])
            lags.append(
                speeds[first] + rate * (seconds[: i + 1].sum() - middles[first]) - speeds[i]
            )
            roughness.append(doubt * np.linalg.norm(rate, axis=-1, keepdims=True))
    return np.take_along_axis(np.array(lags), np.argmin(roughness, axis=0)[None], axis=0)[0]


def _was_dynamic(own: str | Track, time: float) -> bool:
    if not isinstance(own, Track):
        return own == "dynamic"
    return "dynamic" in own.values[: max(int(np.searchsorted(own.times, time - 1e-9)), 1)]


def _types_after(own: str | Track, freed: float) -> Track:
    if not isinstance(own, Track):
        return Track(np.array([0, freed]), ("animated", own))
    later = max(int(np.searchsorted(own.times, freed + 1e-9)), 1)
    return Track(np.r_[0, freed, own.times[later:]], ("animated", *own.values[later - 1 :]))


def _then(times: np.ndarray, poses: np.ndarray, own: object) -> Track:
    """The kept poses, and after them the body's own keys, for when it is animated again."""
    if not isinstance(own, Track):
        return Track(times, tuple(poses.tolist()))
    later = int(np.searchsorted(own.times, times[-1] + 1e-9))
    return Track(np.r_[times, own.times[later:]], (*poses.tolist(), *own.values[later:]))


def _after(model: Model, past: Events, kept: Collection[str]) -> Model:
    """Animated bodies neither break their joints nor take hits, so that is done beforehand."""
    broken, released = (set(past.where(kind).texts("source")) for kind in ("break", "release"))
    redone = {body.id for body in model.bodies if body.ever_dynamic and body.id not in kept}
    joints = (j for j in model.joints if j.id not in broken or redone & {j.body_a, j.body_b})
    releases = (
        replace(each, bodies=tuple(filter(redone.__contains__, each.bodies)))
        if each.id in released
        else each
        for each in model.releases
        if each.id not in released or redone.intersection(each.bodies)
    )
    return replace(model, joints=tuple(joints), releases=tuple(releases))
