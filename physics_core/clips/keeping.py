"""Keeps part of an earlier result: those bodies follow it as animated ones."""

from dataclasses import replace

import numpy as np

from ..geometry import quaternions
from ..model import Body, Model, Track
from ..model.values import ZERO, samples
from .timing import Timing


def keep(
    model: Model,
    bodies: list[str],
    positions: np.ndarray,
    rotations: np.ndarray,
    until: int | None = None,
    timing: Timing | None = None,
) -> Model:
    """Poses are [frame, body], from the Model's first frame. After `until`, the bodies are free."""
    times = np.arange(len(positions)) / model.frame_rate
    last = model.frame_count if until is None else max(until - model.frame_start, 0)
    launches = np.zeros((len(bodies), 2, 3))
    if 0 < last < len(positions) - 1:
        # A freed body has the speed of the step behind it, which is half a frame old.
        near = slice(last - 1, last + 2)
        turns = quaternions.multiply(
            rotations[near][1:], quaternions.conjugate(rotations[near][:-1])
        )
        steps = np.stack(
            [np.diff(positions[near], axis=0), quaternions.to_rotation_vector(turns)], 2
        )
        behind, ahead = (timing or Timing()).speeds(times[near][:2]) / model.frame_rate
        launches = (steps[1] / ahead - steps[0] / behind) * behind / (behind + ahead)
    # Even one that is never freed turns dynamic some time, so that it is in the Clip.
    freed = (last if last < model.frame_count else 2 * model.frame_count + 2) / model.frame_rate
    columns = {name: i for i, name in enumerate(bodies)} if last else {}

    def kept(body: Body) -> Body:
        if (i := columns.get(body.id)) is None:
            return body
        types = _types_after(body.type, freed, for_good=last >= model.frame_count)
        # Its own launch is spent if it has been dynamic by then.
        spent = "dynamic" in samples(body.type)[: len(samples(body.type)) - len(types.times) + 2]
        velocity, spin = launches[i].tolist() if types.values[1] == "dynamic" else (ZERO, ZERO)
        count = last + 1 if types.values[1:] == ("dynamic",) else len(times)
        return replace(
            body,
            type=types,
            position=_then(times[:count], positions[:count, i], body.position, freed),
            rotation=_then(times[:count], rotations[:count, i], body.rotation, freed),
            velocity=velocity if spent else body.velocity,
            spin=spin if spent else body.spin,
            start_asleep=False,
        )

    return replace(model, bodies=tuple(map(kept, model.bodies)))


def _types_after(own: str | Track, freed: float, for_good: bool) -> Track:
    if for_good or not isinstance(own, Track):
        return Track(np.array([0, freed]), ("animated", "dynamic"))
    later = max(int(np.searchsorted(own.times, freed + 1e-9)), 1)
    return Track(np.r_[0, freed, own.times[later:]], ("animated", *own.values[later - 1 :]))


def _then(times: np.ndarray, poses: np.ndarray, own: object, freed: float) -> Track:
    """The kept poses, and after them the body's own keys, for when it is animated again."""
    if not isinstance(own, Track) or times[-1] <= freed:
        return Track(times, tuple(poses.tolist()))
    early, late = times <= freed + 1e-9, int(np.searchsorted(own.times, freed + 1e-9))
    return Track(
        np.r_[times[early], own.times[late:]], (*poses[early].tolist(), *own.values[late:])
    )
