"""Baking: read the scene, simulate it, and store the result as a take."""

from collections.abc import Callable
from typing import Any

import bpy

from ...physics_core import clips, worker
from ...physics_core.clips import Clip
from ...physics_core.clips.puppets import with_puppets
from ...physics_core.errors import KilnError
from ..read.cast import Cast, body_id, can_be
from ..read.inputs import inputs_digest
from ..read.memory import BYTES_PER_POSE, check_fits
from ..read.scene import read_scene
from ..read.stage import evaluate
from ..write import watching
from ..write.switching import setup_shown, take_with
from ..write.takes import unused_name, write_take
from .arguments import Scene
from .checks import obstacles


def bake(
    name: str | None = None,
    threads: int | None = None,
    progress: Callable[[str, float], None] | None = None,
    *,
    scene: Scene | None = None,
) -> Any:
    """Bakes in this process, and returns the take, which is then shown.

    It replaces the take called `name`, or without a name the one that was shown last.
    """
    scene = scene or bpy.context.scene
    take = bake_to_save(scene, name, threads, progress)
    evaluate(scene)  # or the take's first evaluation would undo the caller's next move of a body
    return take


def bake_to_save(
    scene: Scene,
    name: str | None = None,
    threads: int | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> Any:
    """`bake` without evaluating the new keys, which is slow and of no use to a file."""
    with setup_shown(scene):
        order = _Order(scene, name)
        return order.deliver(clips.bake(order.model, threads=threads, progress=progress))


def start_bake(
    name: str | None = None, threads: int | None = None, *, scene: Scene | None = None
) -> "Bake":
    """Like `bake`, but simulates in the worker process while Blender goes on."""
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        order = _Order(scene, name)
        return Bake(order, worker.start("bake", order.model, threads=threads))


class Bake:
    """A bake under way. The scene changes only in `finish`."""

    def __init__(self, order: "_Order", job: worker.Job) -> None:
        self._order, self._job = order, job

    @property
    def done(self) -> bool:
        return self._job.done

    @property
    def progress(self) -> tuple[str, float]:
        """What is going on, and the share of it that is done."""
        return self._job.progress

    def cancel(self) -> None:
        self._job.cancel()

    def finish(self) -> Any:
        """Waits if need be, and returns the take. Raises `Cancelled` after `cancel`."""
        take = self._order.deliver(self._job.result())
        evaluate(take.id_data)
        watching.mark_stale(take.id_data)  # the scene may have been edited meanwhile
        return take


class _Order:
    """What was read, and where its result goes. It holds no Blender data, which undo would free."""

    def __init__(self, scene: Scene, name: str | None) -> None:
        cast = Cast(scene)
        dynamic = [ob for ob in cast.bodies if can_be(ob, "DYNAMIC")] + cast.ragdolls
        for finding in obstacles(scene, dynamic):
            raise KilnError(finding.message)
        frames = scene.frame_end - scene.frame_start + 1
        what = f"The keys of {len(dynamic):,} bodies on {frames:,} frames"
        check_fits(len(dynamic) * frames * BYTES_PER_POSE, what)

        reading = read_scene(scene)
        self.model, self._warnings = reading.model, reading.warnings
        self._name, self._scene = name, scene.session_uid
        self._objects = {body_id(ob): ob.session_uid for ob in dynamic}
        self._puppets = reading.puppets
        bones = (bone for ob in cast.ragdolls for bone in ob.pose.bones)
        self._bones = {body_id(bone): (bone.id_data.session_uid, bone.name) for bone in bones}
        watching.forget()
        self._inputs = inputs_digest(scene)

    def deliver(self, clip: Clip) -> Any:
        scene = next((s for s in bpy.data.scenes if s.session_uid == self._scene), None)
        if scene is None:
            raise KilnError("The scene was closed during the bake, so nothing was keyed")
        objects = {ob.session_uid: ob for ob in scene.objects}
        owners = {body: objects[uid] for body, uid in self._objects.items() if uid in objects}
        for body, (uid, bone) in self._bones.items():
            if uid in objects and bone in objects[uid].pose.bones:
                owners[body] = objects[uid].pose.bones[bone]
        last = take_with(scene, scene.kiln.last_take)
        name = self._name or (last.name if last else unused_name(scene))
        keyed = with_puppets(clip, self._puppets)
        take = write_take(scene, keyed, owners, name, self._inputs, self._warnings)
        take.body_count = len(clip.bodies)
        for other in scene.kiln.takes:
            other.stale = other.inputs_digest != self._inputs
        return take
