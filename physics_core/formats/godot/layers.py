"""Layers and masks as Godot's bits.

In Kiln two bodies collide if each accepts the other. In Godot a body is stopped by all that it
accepts, whatever they say, so each mask also leaves out the layers whose bodies refuse it.
"""

from collections.abc import Iterable

from ...model import Model
from ..filters import Group, groups
from ..losses import Losses

BITS = 32


class Layers:
    def __init__(self, model: Model, named: dict[int, str], losses: Losses) -> None:
        """`named` fixes layers' bits, so that all files from one scene agree."""
        masks = [body.mask or () for body in model.bodies] + [t.mask or () for t in model.triggers]
        wanted = dict.fromkeys((*model.layers, *(name for mask in masks for name in mask)))
        self.bits = {name: bit for bit, name in named.items() if name in wanted}
        free = [bit for bit in range(BITS) if bit not in named]
        free += [bit for bit, name in named.items() if name not in wanted]
        self.bits |= dict(zip((n for n in wanted if n not in self.bits), free, strict=False))
        members = groups(model)
        self._masks = {group: self._tightened(group, members) for group in members}
        for group, names in members.items():
            mask = self._masks[group]
            if any(mask & self.of(o.layers) and not group.meets(o) for o in members):
                what = "Godot's masks work one way, so a body is stopped by one that masks it out"
                losses.add(what, *names)

    def of(self, names: Iterable[str] | None) -> int:
        if names is None:
            return 2**BITS - 1
        return sum({1 << self.bits[name] for name in names if name in self.bits})

    def mask(self, group: Group) -> int:
        return self._masks[group]

    def _tightened(self, group: Group, others: Iterable[Group]) -> int:
        mask = self.of(group.mask)
        met = [self.of(other.layers) for other in others if group.meets(other)]
        for other in others:
            fewer = mask & ~self.of(other.layers)
            if not group.meets(other) and all(fewer & layers for layers in met):
                mask = fewer
        return mask
