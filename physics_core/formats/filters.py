"""Collision layers as groups of bodies that collide alike, since each engine has its own rule."""

from dataclasses import dataclass

from ..model import Body, Model


@dataclass(frozen=True)
class Group:
    layers: frozenset[str]
    mask: frozenset[str] | None

    def accepts(self, other: "Group") -> bool:
        return bool(other.layers if self.mask is None else other.layers & self.mask)

    def meets(self, other: "Group") -> bool:
        return self.accepts(other) and other.accepts(self)


def group_of(body: Body) -> Group:
    return Group(frozenset(body.layers), None if body.mask is None else frozenset(body.mask))


def groups(model: Model) -> dict[Group, list[str]]:
    """The ids of each group's bodies, in order of first use."""
    members: dict[Group, list[str]] = {}
    for body in model.bodies:
        members.setdefault(group_of(body), []).append(body.id)
    return members
