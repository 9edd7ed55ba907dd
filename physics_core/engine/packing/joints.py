"""The tables of joints and their rows, and what is keyed in them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...model import Body, Model, Track
from ...model.mobility import moved_masses
from ...model.values import samples
from ..joint_layout import JOINT, JOINT_ROW, REST, ROLL, STEER, TWIST, Joints
from ..native.records import aligned
from .joint_parts import Row, parts_of


class Field(NamedTuple):
    """Some columns of a field of joints, or of rows."""

    of_rows: bool
    name: str
    first: int | None = None
    width: int = 1

    def view(self, joints: Joints) -> np.ndarray:
        values = (joints.rows if self.of_rows else joints.joints)[self.name]
        return values[:, None] if self.first is None else values[:, self.first :][:, : self.width]


class Key(NamedTuple):
    record: int
    joint: int
    track: Track


_ROW_FIELDS = {
    "limits": Field(True, "marks", 0, 2),
    "rest": Field(True, "marks", REST),
    **{name: Field(True, name) for name in ("stiffness", "damping", "speed", "max_force")},
}


def pack_joints(model: Model, bodies: np.ndarray) -> tuple[Joints, dict[Field, list[Key]]]:
    """The joints as they are on the first frame, all switched off, and their keyed values."""
    index = {name: i for i, name in enumerate([*(body.id for body in model.bodies), None])}
    by_id: dict[str | None, Body] = {body.id: body for body in model.bodies}
    table, entries = aligned(len(model.joints), JOINT), []
    rows: list[tuple] = []
    settings: dict[Field, list[tuple[int, int, Any]]] = defaultdict(list)
    for i, joint in enumerate(model.joints):
        parts, a, b = parts_of(joint), joint.frame_a, joint.frame_b
        tied = index[joint.body_a], index[joint.body_b], len(rows), len(parts.rows), parts.pinned
        entries.append((*tied, a.position, b.position, a.rotation, b.rotation))
        if joint.break_force or joint.break_torque:
            table["breakable"][i] = True
            for name in "break_force", "break_torque":
                settings[Field(False, name)].append((i, i, getattr(joint, name) or math.inf))
        for field, value in _guides(parts.guide):
            settings[field].append((i, i, value))
        masses = np.ones(6)
        if any(row.per_mass or _has_target(row) for row in parts.rows):
            masses = moved_masses(joint, by_id.get(joint.body_a), by_id[joint.body_b])
        for row in parts.rows:
            mass = float(masses[row.freedom])
            row = _weighed(row, mass) if row.per_mass else row
            for name, field in _ROW_FIELDS.items():
                settings[field].append((len(rows), i, getattr(row, name)))
            rows.append((row.role, row.measure, row.axis, mass))

    joints = Joints(table, np.zeros(len(rows), JOINT_ROW))
    _fill(table, "a b first_row rows pinned anchor_a anchor_b frame_a frame_b", entries)
    _fill(joints.rows, "role measure axis moved_mass", rows)
    _fit_to_bodies(table, model, bodies)
    keys: dict[Field, list[Key]] = {}
    for field, listed in settings.items():
        records, _, values = zip(*listed, strict=True)
        firsts = np.array([samples(value)[0] for value in values])
        field.view(joints)[list(records)] = firsts.reshape(len(records), -1)
        if keyed := [Key(*each) for each in listed if isinstance(each[2], Track)]:
            keys[field] = keyed
            table["keyed"][[key.joint for key in keyed]] = True
    return joints, keys


# A gap in a ragdoll tears its skin, however thick the limbs are. So its joints count them as no
# larger than this share of the whole.
_LIMB = 0.04


def _fill(table: np.ndarray, names: str, entries: list) -> None:
    for name, values in zip(names.split(), zip(*entries, strict=True), strict=False):
        table[name] = values


def _guides(guide: Any) -> Iterator[tuple[Field, Any]]:
    first = 0
    for value in guide:
        count = np.size(samples(value)[0])
        yield Field(False, "guide", first, count), value
        first += count


def _has_target(row: Row) -> bool:
    return bool(row.speed) and (isinstance(row.rest, Track) or not math.isnan(row.rest))


def _weighed(row: Row, mass: float) -> Row:
    def times_mass(value: Any) -> Any:
        if isinstance(value, Track):
            return Track(value.times, tuple(each * mass for each in value.values))
        return value * mass

    return row._replace(stiffness=times_mass(row.stiffness), damping=times_mass(row.damping))


def _fit_to_bodies(joints: np.ndarray, model: Model, bodies: np.ndarray) -> None:
    ends = np.array([joints["a"], joints["b"]])
    dynamic = np.array([*(body.ever_dynamic for body in model.bodies), False])[ends]
    joints["anchor_a"] -= bodies["center"][ends[0]]
    joints["anchor_b"] -= bodies["center"][ends[1]]
    joints["tolerance"] = np.where(dynamic, bodies["tolerance"][ends], np.inf).min(axis=0)
    joints["lever"] = np.where(dynamic, bodies["size"][ends], np.inf).min(axis=0)
    if not model.tolerance:
        shares = (_group_sizes(model)[ends].max(axis=0) * _LIMB / joints["lever"]).clip(0.1, 1)
        joints["tolerance"] *= shares
        joints["lever"] *= shares


def _group_sizes(model: Model) -> np.ndarray:
    """By body, with the world last: how far its group's bodies are spread. Endless if in none."""
    members = defaultdict(list)
    for i, body in enumerate(model.bodies):
        if body.group is not None:
            members[body.group].append(i)
    sizes = np.full(len(model.bodies) + 1, np.inf)
    for group in members.values():
        places = [samples(model.bodies[i].position)[0] for i in group]
        sizes[group] = np.linalg.norm(np.ptp(places, axis=0)) or np.inf
    return sizes


def starting_values(rows: np.ndarray) -> np.ndarray:
    """An angle starts on whichever turn is within its limits, or else nearest to them.

    So this is the middle of a whole turn that covers as much of them as it can, nearest zero.
    """
    lower, upper = rows["marks"][:, 0].clip(-1e9), rows["marks"][:, 1]
    reach = np.minimum((upper - lower) / 2, 3.0)
    winds = np.isin(rows["measure"], (TWIST, STEER, ROLL))
    return np.where(winds, np.clip(0, lower + reach, upper - reach), 0)
