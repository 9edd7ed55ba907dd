"""Keys a take to show an intact form until it breaks, and its pieces from that frame on."""

import math

import bpy
import numpy as np

from ...physics_core.clips import Clip
from ..read.animation import slot_with
from ..read.glue import pieces_in
from . import actions
from .covering import HIDING
from .curves import CONSTANT, add_curves, checksum, ensure_channelbag


def key_swaps(scene: bpy.types.Scene, clip: Clip, name: str, uid: str) -> None:
    """Adds to the take's actions, which must hold its motion already."""
    for intact, pieces in pieces_in(scene.objects).items():
        if not (entry := intact.kiln.takes.get(uid)):
            continue
        times = clip.events.where("break", source=entry.body).records["time"]
        frame = clip.frame_start + math.ceil(times[0] * clip.frame_rate) if len(times) else 0
        frames = np.array([frame - 1, frame] if len(times) else [clip.frame_start])
        broken = np.array([[0.0], [1.0]])[: len(frames)]
        _give_actions([ob for ob in pieces if uid not in ob.kiln.takes], name, uid)
        _key_hiding(intact, uid, frames, broken)
        for piece in pieces:
            _key_hiding(piece, uid, frames, 1 - broken)


def _give_actions(fixed: list[bpy.types.Object], name: str, uid: str) -> None:
    for batch in actions.batches(fixed):
        action = actions.new_action(batch, name, uid)
        handles = actions.fill_action(action, {ob: [] for ob in batch}, np.zeros(0))
        for ob, handle in handles.items():
            entry = ob.kiln.takes.add()
            entry.name, entry.action, entry.slot_handle = uid, action, handle


def _key_hiding(ob: bpy.types.Object, uid: str, frames: np.ndarray, hidden: np.ndarray) -> None:
    entry = ob.kiln.takes[uid]
    entry.keys_hiding, action = True, entry.action
    bag = ensure_channelbag(action, slot_with(action, entry.slot_handle))
    digest = int(action.kiln_digest, 16)
    for path in HIDING:
        if own := bag.fcurves.find(path):
            digest -= checksum(own)
            bag.fcurves.remove(own)
        digest += add_curves(bag, path, frames, hidden, CONSTANT)
    action.kiln_digest = f"{digest:x}"
