"""Variations: many bakes with small changes to the start, of which the best become takes."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from numbers import Integral
from typing import Any

import bpy
import numpy as np

from ...physics_core import worker
from ...physics_core.clips import goals
from ...physics_core.clips.variations import Goal, Search
from ...physics_core.errors import KilnError
from ...physics_core.model import Model
from ..properties.clips import MOST_SEEDS
from ..properties.tools import DIRECTIONS
from ..read.cast import body_id
from ..read.clips import read_spread
from ..read.stage import evaluate
from ..write import watching
from ..write.switching import setup_shown, show_take, take_with
from .arguments import Objects, Scene, distinct
from .orders import Order, SpreadSettings


def bake_variations(
    goal: Goal | None = None,
    seeds: int | Iterable[int] | None = None,
    keep: int | None = None,
    *,
    executor: Executor | None = None,
    scene: Scene | None = None,
) -> list[Any]:
    """Returns the best takes, best first, and shows that one.

    What is not given comes from `scene.kiln.variations`. `seeds` is a count, or the seeds.
    """
    return start_variations(goal, seeds, keep, executor=executor, scene=scene).finish()


def start_variations(
    goal: Goal | None = None,
    seeds: int | Iterable[int] | None = None,
    keep: int | None = None,
    *,
    executor: Executor | None = None,
    scene: Scene | None = None,
) -> "Variations":
    """Like `bake_variations`, but returns at once."""
    scene = scene or bpy.context.scene
    settings = scene.kiln.variations
    chosen = _seeds(settings.seeds if seeds is None else seeds, settings.first_seed)
    with setup_shown(scene):
        order = Order(scene)
    goal = _guarded(goal or _goal(settings, order.model))
    spread, pool = read_spread(settings.spread, order.model), executor or worker.Pool()
    keep = settings.keep if keep is None else keep
    search = Search(pool, order.model, goal, chosen, keep, spread, order.timing)
    return Variations(order, search, SpreadSettings.of(settings.spread), None if executor else pool)


def set_varied(objects: Objects, *, scene: Scene | None = None) -> None:
    """Whose starts a seed changes. If nobody's: those that are thrown, or else all."""
    picks = (scene or bpy.context.scene).kiln.variations.spread.objects
    objects = distinct(objects)
    picks.clear()
    for ob in objects:
        picks.add().object = ob


class Variations:
    """Variations under way. The scene changes only in `finish`."""

    def __init__(
        self, order: Order, search: Search, spread: SpreadSettings, pool: Executor | None
    ) -> None:
        self._order, self._search, self._spread, self._pool = order, search, spread, pool
        self._error: BaseException | None = None

    @property
    def done(self) -> bool:
        """Asking ranks the bakes that have come in."""
        try:
            return self._search.poll()
        except Exception as error:  # noqa: BLE001 - `finish` raises it
            self._error = self._error or error
            return True

    @property
    def progress(self) -> tuple[str, float]:
        search = self._search
        best = f", best score {search.best[0].score:.3g}" if search.best else ""
        return f"Tried {search.tried} of {search.count} seeds{best}", search.tried / search.count

    def stop(self) -> None:
        """`finish` then keeps the best of those that have been tried."""
        self._search.stop()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def cancel(self) -> None:
        self._error = worker.Cancelled("Cancelled")
        self.stop()

    def finish(self) -> list[Any]:
        """Waits if need be, and returns the takes. Raises `Cancelled` after `cancel`."""
        try:
            best = self._search.result()
        finally:
            self.stop()
        if self._error or not best:
            raise self._error or worker.Cancelled("Cancelled")
        order, uids = self._order, []
        for seed, score, clip in best:
            take = order.deliver(clip, f"Seed {seed}", in_worker=True)
            take.seed, take.score = seed, float(np.clip(score, -1e30, 1e30))
            self._spread.store(take.spread)
            uids.append(take.uid)
        scene = order.scene()
        if len(uids) > 1:
            show_take(scene, uids[0])
        evaluate(scene)
        watching.mark_stale(scene)
        return [take_with(scene, uid) for uid in uids]


def _seeds(seeds: int | Iterable[int], first: int) -> list[int]:
    given = range(first, first + int(seeds)) if isinstance(seeds, Integral) else seeds
    chosen = [seed for seed, _ in zip(given, range(MOST_SEEDS + 1), strict=False)]  # type: ignore[arg-type]
    if len(chosen) > MOST_SEEDS:
        raise KilnError(f"Variations can try {MOST_SEEDS:,} seeds at the most; try fewer")
    for seed in chosen:
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**31:
            raise KilnError(f"A seed is a whole number from 0 to {2**31 - 1:,}, not {seed!r:.40}")
    return list(map(int, chosen))


def _guarded(goal: Goal) -> Goal:
    def score(clip: Any) -> float:
        try:
            return goal(clip)
        except KilnError:
            raise
        except Exception as error:
            raise KilnError(f"The goal's function failed with {error!r}; mend it") from error

    return score


def _goal(settings: Any, model: Model) -> Goal:
    if settings.goal == "SCRIPT":
        return _scripted(settings.script)
    body = _body(settings, model)
    if settings.goal == "LANDS_UP":
        side = np.array(DIRECTIONS[settings.side], float)
        if settings.body.matrix_world.is_negative:  # a body's axes leave a mirror in X out
            side[0] *= -1
        return goals.lands_up(model, body, tuple(side))
    if not settings.region:
        raise KilnError("The goal has no region; pick a trigger or a body")
    return _REGION_GOALS[settings.goal](model, body, body_id(settings.region))


_REGION_GOALS: dict[str, Callable[[Model, str, str], Goal]] = {
    "ENDS_INSIDE": goals.ends_inside,
    "STAYS_OUT": goals.stays_out,
}


def _body(settings: Any, model: Model) -> str:
    dynamic, ob = [body.id for body in model.bodies if body.ever_dynamic], settings.body
    if not ob:
        raise KilnError("The goal has no body; pick one")
    if not ob.pose or body_id(ob) in dynamic:
        return body_id(ob)
    if settings.bone:
        return f"{body_id(ob)}/{settings.bone}"
    return next((name for name in map(body_id, ob.pose.bones) if name in dynamic), body_id(ob))


def _scripted(text: bpy.types.Text | None) -> Goal:
    if not text:
        raise KilnError("The goal has no script; pick a text that defines score(clip)")
    try:
        return text.as_module().score
    except Exception as error:
        raise KilnError(f'"{text.name}" must define score(clip), but gave {error!r}') from error
