"""Plays a take as Blender does, edited keys and all, and says where things are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..read.memory import check_fits
from ..read.stage import evaluate, staged
from .channels import Owner, is_bone
from .covering import owners_in
from .switching import setup_shown, show_setup, show_take


def entries_of(take: Any) -> dict[Owner, Any]:
    """The objects and bones that the take keys."""
    objects = (ob for ob in take.id_data.objects if ob.is_property_set("kiln"))
    entries = {owner: owner.kiln.takes.get(take.uid) for ob in objects for owner in owners_in(ob)}
    return {owner: entry for owner, entry in entries.items() if entry and entry.body}


def frames_of(take: Any) -> range:
    return range(take.frame_start, take.frame_end + 1)


@contextmanager
def take_shown(take: Any) -> Iterator[None]:
    """Afterwards the scene shows what it did before."""
    scene, uid = take.id_data, take.uid
    last = scene.kiln.last_take
    with setup_shown(scene):
        show_take(scene, uid)
        try:
            yield
        finally:
            show_setup(scene)
            scene.kiln.last_take = last
    evaluate(scene)


def world_matrices(
    scene: bpy.types.Scene, owners: list[Owner], frames: Sequence[int]
) -> np.ndarray:
    """[frame, owner, 4, 4] of what is shown, in Blender units."""
    check_fits(400 * len(frames) * len(owners), f"{len(owners):,} bodies' poses")
    objects = [owner.id_data for owner in owners]
    bones = [i for i, owner in enumerate(owners) if is_bone(owner)]
    matrices = np.empty((len(frames), len(owners), 4, 4))
    with staged(scene, list(dict.fromkeys(objects)), frames[0]) as stage:
        for row, frame in zip(matrices, frames, strict=True):
            stage.go_to(frame)
            row[:] = stage.matrices(objects)
            if bones:
                row[bones] = row[bones] @ np.array([owners[i].matrix for i in bones])
    return matrices
