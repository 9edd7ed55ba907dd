"""Runs Blender's own exporters on what is to be seen."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.formats.targets import Axes
from ..read.stage import Stage, staged, view_layer_of
from ..read.transforms import unit_scale
from ..write.switching import show_setup, show_take
from .gltf_nodes import node_matrices
from .job import Job


@contextmanager
def blender_doing(failure: str) -> Iterator[None]:
    """Keeps an operator's log and traceback off the terminal, and its last words for the user."""
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = [line for line in lines if not line.startswith("Location:")][-1]
        raise KilnError(f"{failure} ({cause.removeprefix('Error: ').strip()})") from None


@contextmanager
def exporting(scene: bpy.types.Scene, path: Path) -> Iterator[None]:
    """Meanwhile the scene is the context's, and an exporter's error is a KilnError."""
    with (
        bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)),
        blender_doing(f'Blender could not export "{path.name}"'),
    ):
        yield


@contextmanager
def gathered(objects: Iterable[bpy.types.Object]) -> Iterator[bpy.types.Collection]:
    """Meanwhile they are in a collection, which is in no scene and so costs no evaluation."""
    collection = bpy.data.collections.new("Kiln Export")
    try:
        for ob in objects:
            collection.objects.link(ob)
        yield collection
    finally:
        bpy.data.collections.remove(collection)


@contextmanager
def playing(job: Job, take: Any) -> Iterator[None]:
    """Shows a take, and afterwards the set-up on its first frame again."""
    scene = job.scene
    last, frame = scene.kiln.last_take, scene.frame_current
    try:
        show_take(scene, take.uid, with_moved=False)
        with staged(scene, job.objects, frame):  # or what the take hides would stand still
            yield
    finally:
        show_setup(scene)
        scene.kiln.last_take = last
        scene.frame_set(frame)


def take_matrices(job: Job, take: Any, owners: list, axes: Axes) -> np.ndarray:
    """[object or bone, frame, 4, 4] in the file's world."""
    frames, unit = range(take.frame_start, take.frame_end + 1), unit_scale(job.scene)
    world = np.empty((len(owners), len(frames), 4, 4), np.float32)
    with playing(job, take):
        stage = Stage(job.scene)
        for column, frame in enumerate(frames):
            stage.go_to(frame)
            world[:, column] = node_matrices(stage, owners, axes, unit)
    return world
