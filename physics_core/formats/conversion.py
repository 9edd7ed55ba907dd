"""Fits a Model to what a target holds, and lists what that loses.

It goes by the Model's own fields, so nothing that the Model gains can be dropped in silence.
"""

from copy import copy
from dataclasses import MISSING, fields, replace
from functools import cache
from typing import Any

from ..errors import naming
from ..model import (
    Body,
    Child,
    Compound,
    Joint,
    Model,
    Plane,
    Pose,
    Shape,
    SixAxisJoint,
    Spring,
    Track,
)
from ..model.mass import mass_properties
from ..model.shapes import children_of
from ..model.values import Checked, is_default, samples
from . import stand_ins
from .losses import Losses, noun
from .subsets import split
from .targets import Target

# The fields whose own names make no sense in a sentence.
_SPOKEN = {"enabled": "switch", "ignores": "list of bodies to pass through"}


def convert(model: Model, target: Target, losses: Losses) -> Model:
    """In the result, all that the target does not hold is gone or at its default, and only its
    `keys` are Tracks. If it holds mass, each body that is ever dynamic states its mass, center of
    mass and inertia, as they were before any shape was replaced.
    """
    if target.holds is None:
        return model
    return _Converter(target, losses).model(_without_helpers(model, losses))


def _without_helpers(model: Model, losses: Losses) -> Model:
    """Less the bodies that only a bake can use."""
    guides = [body.id for body in model.bodies if body.id.endswith(("/#guide", "/#pin"))]
    if not guides:
        return model
    limbs, gone = (guide.rpartition("/")[0] for guide in guides), set(guides)
    losses.add("Left out a ragdoll's pins and the pull toward its animation", *limbs)
    return split(model, 1, lambda id: None if id in gone else 0, Losses())[0]


class _Converter:
    def __init__(self, target: Target, losses: Losses) -> None:
        self._target, self._losses = target, losses
        self._held, self._keyed = cache(target.held_fields), cache(target.keyed_fields)
        self._shapes: dict[tuple[int, bool], tuple[Shape, list[str]]] = {}
        self._weights: dict[tuple, dict[str, Any]] = {}
        # By the id of a record, which is kept so that no other can take that id.
        self._done: dict[int, tuple[Checked, Any, list[str]]] = {}

    def model(self, model: Model) -> Model:
        bodies, by_id = tuple(map(self._body, model.bodies)), {b.id: b for b in model.bodies}
        joints = tuple(filter(None, (self._joint(joint, by_id) for joint in model.joints)))
        notes: list[str] = []
        rest = self._changes(model, notes, skipped=("bodies", "joints"))
        self._report(notes)
        return replace(model, bodies=bodies, joints=joints, **rest)

    def _report(self, notes: list[str], *subjects: str) -> None:
        for note in notes:
            self._losses.add(note, *subjects)

    def _body(self, body: Body) -> Body:
        with naming(f'Body "{body.id}"'):
            shape, notes = self._shape(body.shape, body.ever_dynamic)
        notes = list(notes)
        changes = self._changes(body, notes, skipped=("shape",))
        if shape is not body.shape:
            changes["shape"] = shape
        if body.ever_dynamic and "mass" in self._held(Body):
            changes |= self._weight(body)
        self._report(notes, body.id)
        converted = copy(body)
        vars(converted).update(changes)  # all checked already, and checking is most of the time
        return converted

    def _weight(self, body: Body) -> dict[str, Any]:
        key = id(body.shape), body.material.density, body.mass, body.center_of_mass, body.inertia
        if key not in self._weights:
            own: Any = mass_properties(body)
            stated = replace(body, mass=own.mass, center_of_mass=own.center, inertia=own.inertia)
            held = {"mass", "center_of_mass", "inertia"} & self._held(Body)
            self._weights[key] = {name: getattr(stated, name) for name in held}
        return self._weights[key]

    def _shape(self, shape: Shape, dynamic: bool) -> tuple[Shape, list[str]]:
        key = id(shape), dynamic
        if key not in self._shapes:
            notes: list[str] = []
            result = self._record(self._replaced(shape, dynamic, notes), notes)
            self._shapes[key] = result, notes
        return self._shapes[key]

    def _replaced(self, shape: Shape, dynamic: bool, notes: list[str]) -> Shape:
        if isinstance(shape, Plane):
            if self._target.holds_kind(Plane):
                return shape
            shape = Compound((stand_ins.slab(Pose(), notes.append),))
        parts = [
            part
            for child in children_of(shape)
            for part in stand_ins.held_parts(Child(*child), dynamic, self._target, notes.append)
        ]
        return stand_ins.together(parts)

    def _joint(self, joint: Joint, bodies: dict[str, Body]) -> Joint | None:
        notes: list[str] = []
        if not samples(joint.enabled)[0] and "enabled" not in self._target.held_fields(type(joint)):
            self._losses.add("Left out a joint that starts switched off", joint.id)
            return None
        if not self._target.holds_kind(type(joint)) and self._target.holds_kind(SixAxisJoint):
            joint = stand_ins.as_six_axis(joint, notes.append) or joint
        if self._target.holds_kind(Spring) and "per_mass" not in self._held(Spring):
            holder = None if joint.body_a is None else bodies[joint.body_a]
            joint = stand_ins.with_plain_springs(joint, holder, bodies[joint.body_b])
        result = self._record(joint, notes)
        self._report(notes, joint.id)
        return result

    def _record(self, record: Checked, notes: list[str]) -> Any:
        """None if the target has no such thing."""
        if id(record) not in self._done:
            own: list[str] = []
            kind: type = type(record)
            starts_on = samples(getattr(record, "enabled", True))[0]
            if not self._target.holds_kind(kind):
                result, own = None, [f"Left out {noun(kind)}"]
            elif not starts_on and "enabled" not in self._held(kind):
                result, own = None, [f"Left out {noun(kind)} that starts switched off"]
            else:
                changes = self._changes(record, own)
                result = replace(record, **changes) if changes else record
            self._done[id(record)] = record, result, own
        _, result, own = self._done[id(record)]
        notes += own
        return result

    def _changes(self, record: Checked, notes: list[str], skipped: tuple = ()) -> dict[str, Any]:
        kind: type = type(record)
        changes = {}
        for entry in fields(record):
            name, given = entry.name, getattr(record, entry.name)
            if given is entry.default or name in skipped or is_default(given, entry.default):
                continue
            if entry.default is MISSING or name in self._held(kind):
                value = self._value(kind, name, given, notes)
                value = entry.default if value is None else value
            else:
                value = entry.default
                if isinstance(given, tuple) and given and hasattr(given[0], "id"):
                    for item in given:
                        self._losses.add(f"Left out {noun(type(item))}", item.id)
                elif not all(_same(sample, value) for sample in samples(given)):
                    notes.append(f"Left out {_owned(kind, name)}")
            if value is not given and given is not None:
                changes[name] = value
        return changes

    def _value(self, kind: type, name: str, given: Any, notes: list[str]) -> Any:
        if isinstance(given, Track):
            if name in self._keyed(kind):
                return given
            if not all(_same(value, given.values[0]) for value in given.values):
                notes.append(f"Kept only the first value of {_owned(kind, name)}")
            return given.values[0]
        if isinstance(given, Shape) and kind is not Child:
            shape, own = self._shape(given, dynamic=False)
            notes += own
            return shape
        if isinstance(given, Checked):
            return self._record(given, notes)
        if isinstance(given, tuple) and given and isinstance(given[0], Checked):
            items = tuple(filter(None, (self._item(item, notes) for item in given)))
            return given if list(map(id, items)) == list(map(id, given)) else items
        return given

    def _item(self, item: Checked, notes: list[str]) -> Any:
        """One with an id of its own is listed by that."""
        if not hasattr(item, "id"):
            return self._record(item, notes)
        own: list[str] = []
        result = self._record(item, own)
        self._report(own, item.id)
        return result


def _owned(kind: type, name: str) -> str:
    owner = "a joint" if issubclass(kind, Joint) else noun(kind)
    return f"{owner}'s {_SPOKEN.get(name) or name.replace('_', ' ')}"


def _same(a: Any, b: Any) -> bool:
    equal = a == b
    return equal if isinstance(equal, bool) else bool(equal.all())
