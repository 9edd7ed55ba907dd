"""Work in the worker process, and finding Blender's data again once it is done.

Undo frees that data, so such work holds only each block's `session_uid`.
"""

from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ...physics_core import worker
from ...physics_core.errors import KilnError


class Pending:
    """Work under way. The scene changes only in `finish`."""

    def __init__(self, job: worker.Job, deliver: Callable[[Any], Any]) -> None:
        self._job, self._deliver = job, deliver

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
        """Waits if need be. Raises `Cancelled` after `cancel`."""
        return self._deliver(self._job.result())


def by_uid(blocks: Iterable[Any]) -> dict[Any, Any]:
    return {block.session_uid: block for block in blocks}


def scene_with(uid: int) -> bpy.types.Scene:
    if not (scene := by_uid(bpy.data.scenes).get(uid)):
        raise KilnError("The scene was closed meanwhile, so nothing was changed")
    return scene
