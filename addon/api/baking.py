"""Baking: read the scene, simulate it, and store the result as a take."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ...physics_core import worker
from ...physics_core.clips import Clip
from ...physics_core.clips.baking import Glimpse, rebake
from ...physics_core.clips.variations import varied
from ...physics_core.errors import KilnError
from ..read.clips import read_spread
from ..read.stage import evaluate
from ..write import watching
from ..write.switching import setup_shown, take_with
from ..write.takes import unused_name
from .arguments import Scene
from .orders import Order, SpreadSettings
from .pending import Pending
from .sound import make_sound

_POLL_SECONDS = 0.1


def bake(
    name: str | None = None,
    *,
    threads: int | None = None,
    progress: Callable[[str, float], None] | None = None,
    step: Callable[[Any], None] | None = None,
    scene: Scene | None = None,
) -> Any:
    """Bakes in this process, and returns the take, which is then shown.

    It replaces the take called `name`, or without a name the one that was shown last.
    `step` is given the World for each frame, and must step it once.
    """
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        plan = _Plan(scene, name)
        take = plan.deliver(
            rebake(
                plan.model, threads=threads, progress=progress, timing=plan.order.timing, step=step
            )
        )
    evaluate(scene)  # or the take's first evaluation would undo the caller's next move of a body
    if scene.kiln.sound.with_bake:
        for warning in make_sound(take, progress=progress).warnings:
            take.warnings.add().text = warning
    return take


def bake_to_save(
    scene: Scene,
    threads: int | None,
    progress: Callable[[str, float], None],
    in_worker: bool = False,
) -> Any:
    """`bake` without checkpoints or evaluating the new keys, which are of no use to a file."""
    with setup_shown(scene):
        plan = _Plan(scene, None)
        options: dict[str, Any] = {"threads": threads, "memory": None, "timing": plan.order.timing}
        if not in_worker:
            return plan.deliver(rebake(plan.model, progress=progress, **options))
        job = worker.start("bake", plan.model, watch=None, **options)
        while not job.wait(_POLL_SECONDS):
            progress(*job.progress)
        return plan.deliver(job.result(), in_worker=True)


def start_bake(
    name: str | None = None, *, threads: int | None = None, scene: Scene | None = None
) -> "Bake":
    """Like `bake`, but simulates in the worker process while Blender goes on."""
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        plan = _Plan(scene, name)
        return Bake(
            plan, worker.start("bake", plan.model, threads=threads, timing=plan.order.timing)
        )


class Bake(Pending):
    """A bake under way. The scene changes only in `finish`."""

    def __init__(self, plan: "_Plan", job: worker.Job) -> None:
        super().__init__(job, partial(plan.deliver, in_worker=True))
        self.model, self.inputs = plan.model, plan.order.inputs

    @property
    def latest(self) -> Glimpse | None:
        """The `frame` that it has come to, and the `positions` and `rotations` of all bodies."""
        return self._job.latest

    def stop(self) -> None:
        """`finish` then keeps the frames that there are."""
        self._job.stop()

    def finish(self) -> Any:
        """Waits if need be, and returns the take. Raises `Cancelled` after `cancel`."""
        take = super().finish()
        evaluate(take.id_data)
        watching.mark_stale(take.id_data)  # the scene may have been edited meanwhile
        return take


class _Plan:
    """An Order for one take. A variation that is baked again keeps its seed."""

    def __init__(self, scene: Scene, name: str | None) -> None:
        settings = scene.kiln
        replaced = settings.takes.get(name) if name else take_with(scene, settings.last_take)
        self._name = name or (replaced.name if replaced else None)
        if replaced and replaced.uid == settings.clip.kept_take:
            if name:
                raise KilnError(f'Part of "{name}" is being kept; bake under another name')
            self._name = None
        self.order = order = Order(scene)
        self.model = order.model
        self._seed = replaced.seed if replaced else 0
        if self._seed:
            self._spread = SpreadSettings.of(replaced.spread)
            self.model = varied(order.model, read_spread(replaced.spread, order.model), self._seed)

    def deliver(self, clip: Clip, in_worker: bool = False) -> Any:
        take = self.order.deliver(clip, self._name or unused_name(self.order.scene()), in_worker)
        if self._seed:
            take.seed = self._seed
            self._spread.store(take.spread)
        return take
