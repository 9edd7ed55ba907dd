"""What a target's writer is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...physics_core.formats.losses import Losses
from ...physics_core.formats.targets import Target
from ...physics_core.model import Events, Model


@dataclass(frozen=True)
class Job:
    """One file to write. The scene shows its set-up on its first frame, with nothing hidden.

    `path` is in an empty folder. All that the writer puts there, in folders too, is moved to where
    the user asked once every job has succeeded.
    """

    scene: bpy.types.Scene
    target: Target
    path: Path
    stem: str  # the file's name without its ending
    model: Model  # converted for the target
    owners: dict[str, Any]  # the object or pose bone of each body that has one of its own
    objects: list[bpy.types.Object]  # what is to be seen: no generated colliders, and no joints
    takes: list[Any]  # those that move something in this file
    losses: Losses
    events: dict[str, Events]  # by the take's name

    def beside(self, ending: str) -> Path:
        return self.path.with_name(self.stem + ending)
