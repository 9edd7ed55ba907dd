"""A Model cut into smaller ones."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from ..model import Model
from ..model.values import Checked
from .losses import Losses, noun

# The fields that name one thing, with the Model's list that it is in.
_NEEDS = dict.fromkeys(("body", "body_a", "body_b", "target_body"), "bodies")
_NEEDS["trigger"] = "triggers"


def split(
    model: Model, count: int, group_of: Callable[[str], int | None], losses: Losses
) -> list[Model]:
    """`group_of` says which of `count` Models the thing with an id goes to, if any.

    What names a body or a trigger goes with that, and is lost if those that it names are parted.
    """
    homes = {"bodies": {body.id: group_of(body.id) for body in model.bodies}}
    homes["triggers"] = {
        t.id: homes["bodies"][t.body] if t.body else group_of(t.id) for t in model.triggers
    }
    lists = lists_of(model)
    groups: list[dict] = [{name: [] for name in lists} for _ in range(count)]
    for name, items in lists.items():
        for item in items:
            needs = ((among, getattr(item, field, None)) for field, among in _NEEDS.items())
            places = {homes[among][id] for among, id in needs if id is not None}
            places |= {homes["bodies"][id] for id in getattr(item, "bodies", ())}
            places |= {homes["bodies"][t.body] for t in getattr(item, "ties", ()) if t.body}
            if len(places) > 1:
                losses.add(f"Left out {noun(type(item))} that needs what the file lacks", item.id)
            elif (place := places.pop() if places else group_of(item.id)) is not None:
                groups[place][name].append(_among(item, homes["bodies"], place))
    return [replace(model, **group) for group in groups]


def lists_of(model: Model) -> dict[str, tuple]:
    """Its bodies, joints and all else that has ids, by field."""
    values = {entry.name: getattr(model, entry.name) for entry in fields(model)}
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, tuple) and value and isinstance(value[0], Checked)
    }


def _among(item: Any, homes: dict[str, int | None], place: int) -> Any:
    if not (ignored := getattr(item, "ignores", ())):
        return item
    return replace(item, ignores=[id for id in ignored if homes[id] == place])
