"""Carries out all that a Model keys on its joints, and lets go of those that break."""

import numpy as np

from ..geometry import quaternions
from ..model import DistanceJoint, Model
from .collision.broad_phase import key
from .collision.tangles import groups_of, ignored_keys
from .joint_layout import Joints
from .layout import ASLEEP
from .packing.joints import Field, Key, starting_values
from .tracks import Column, held, linear, turning

RATES = {"marks": "mark_rates", "guide": "guide_rate"}  # these move on in every substep


class Rigging:
    """Like `Animation`, it holds nothing that a step changes."""

    def __init__(self, model: Model, keys: dict[Field, list[Key]], tick: float) -> None:
        joints, self._tick = model.joints, tick
        self._enabled = Column([joint.enabled for joint in joints], held, tick)
        self._grabs = np.array([j.grab and not isinstance(j, DistanceJoint) for j in joints], bool)
        self.groups, self._ignored = groups_of(model), ignored_keys(model)
        self._apart = np.array([not joint.collide for joint in joints], bool)
        self._breakable = np.flatnonzero([bool(j.break_force or j.break_torque) for j in joints])
        self._keyed = []
        for field, listed in keys.items():
            records, owners, tracks = zip(*listed, strict=True)
            column = Column(tracks, turning if field.width == 4 else linear, tick)
            self._keyed.append((field, np.array(records), np.array(owners), column))

    def steer(self, joints: Joints, bodies: np.ndarray, tick: int) -> None:
        """Sets the joints up for this tick."""
        table = joints.joints
        for field, records, owners, column in self._keyed:
            ticks = max(tick - 1, 0), tick, tick + 1
            last, now, then = (column.at(each).reshape(len(records), -1) for each in ticks)
            if field.width == 4:
                then = then * np.copysign(1, (now * then).sum(axis=1, keepdims=True))
            if rates := RATES.get(field.name):
                field.view(joints)[records] = now
                field._replace(name=rates).view(joints)[records] = (then - now) / self._tick
            else:
                field.view(joints)[records] = (now + then) / 2
            changing = owners[((last != now) | (now != then)).any(axis=1)]
            _rouse(table, changing[table["holds"][changing]], bodies)

        if tick == 0 or len(self._enabled.keyed):
            wanted = self._enabled.at(tick).astype(bool) & ~table["broken"]
            switched = np.flatnonzero(wanted != table["holds"])
            if len(switched):
                self._take_hold(joints, switched[wanted[switched]], bodies, tick)
                table["holds"] = wanted
                if tick:
                    _pair_anew(table, switched, bodies)
        table["lifetime"][self._breakable[table["holds"][self._breakable]]] = tick * self._tick

    def let_go(self, before: np.ndarray, after: np.ndarray, bodies: np.ndarray) -> None:
        """Frees the bodies of the joints that broke during a tick."""
        if len(breakable := self._breakable):
            broke = after["broken"][breakable] & ~before["broken"][breakable]
            _pair_anew(after, breakable[broke], bodies)

    def exclusions(self, joints: np.ndarray) -> np.ndarray:
        """The keys of the pairs that ignore each other, or that a joint keeps from colliding."""
        apart = self._apart & joints["holds"]
        return np.r_[self._ignored, key(joints["a"][apart], joints["b"][apart])]

    def _take_hold(self, joints: Joints, chosen: np.ndarray, bodies: np.ndarray, tick: int) -> None:
        table, rows = joints
        for name in "force", "mean_force", "mean_torque", "stalled":
            table[name][chosen] = 0
        table["excused"][chosen] = np.inf
        own = np.isin(np.arange(len(table)), chosen).repeat(table["rows"])
        rows["force"][own], rows["value"][own] = 0, starting_values(rows[own])
        if tick:
            chosen = chosen[self._grabs[chosen]]
            a, b = bodies[table["a"][chosen]], bodies[table["b"][chosen]]
            into_b = quaternions.conjugate(b["rotation"])
            anchor = a["position"] + quaternions.rotate(a["rotation"], table["anchor_a"][chosen])
            frame = quaternions.multiply(a["rotation"], table["frame_a"][chosen])
            table["anchor_b"][chosen] = quaternions.rotate(into_b, anchor - b["position"])
            table["frame_b"][chosen] = quaternions.multiply(into_b, frame)


def _rouse(joints: np.ndarray, chosen: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """Wakes the joints' bodies, and returns them."""
    ends = np.concatenate([joints["a"][chosen], joints["b"][chosen]])
    bodies["disturbed"][ends] |= bodies["motion"][ends] == ASLEEP
    bodies["rest_time"][ends] = 0
    return ends


def _pair_anew(joints: np.ndarray, chosen: np.ndarray, bodies: np.ndarray) -> None:
    """Has the joints' bodies find their pairs again, and ease out of any that overlap."""
    ends = _rouse(joints, chosen, bodies)
    bodies["jumped"][ends[bodies["motion"][ends] >= ASLEEP]] = True
