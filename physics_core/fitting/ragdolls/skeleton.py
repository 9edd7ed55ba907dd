"""The tree of bones that the flesh really hangs on, whatever the rig's own parenting is."""

import re
from collections import defaultdict

import numpy as np

from ...geometry.sampling import unit
from .flesh import Flesh
from .rig import Rig, lineage

# Shares of the character's size.
_SAME_PLACE = 1e-4
_HUB = 0.15  # a bone without skin that is this near to all its branches is their pelvis
_LEAST_REACH = 0.08  # of a bone that becomes a limb of its own

_HELPER = re.compile(r"twist|roll|finger|thumb|(?<![a-z])(eye|jaw|tongue|lip|brow)", re.IGNORECASE)
_SEGMENT = re.compile(r"[._][LR]\.\d+$")  # Rigify's second half of a limb: DEF-thigh.L.001


class Skeleton:
    """`parents` is -1 for the root, and for bones that are no part of the character's body."""

    def __init__(self, rig: Rig, flesh: Flesh, wanted: frozenset[int]) -> None:
        self.rig, self.size = rig, flesh.size
        weighted = np.asarray(flesh.weights.sum(axis=0)).ravel() > 0
        bare = flesh.worn == 0
        self.points = flesh.points[bare]
        self.owners = flesh.owners(np.where(weighted, np.arange(len(weighted)), -1))[bare]
        members = weighted | rig.deforms
        members[list(wanted)] = True
        self.parents = self._linked(members)
        weighted[list(wanted)] = True
        self.root = self._make_one_tree(members, weighted)

        self.children: dict[int, list[int]] = defaultdict(list)
        for bone in np.flatnonzero(self.parents >= 0).tolist():
            self.children[self.parents[bone]].append(bone)
        self.bones = [self.root]  # parents first
        for bone in self.bones:
            self.bones += self.children[bone]
        self._under = self._subtrees()
        self.shares = self._under @ np.bincount(self.owners, minlength=len(members)) / bare.sum()

    def flesh_under(self, bone: int) -> np.ndarray:
        return self.points[self._under[bone, self.owners]]

    def is_under(self, bone: int, top: int) -> bool:
        return bool(self._under[top, bone])

    def tip(self, bone: int) -> np.ndarray:
        """The middle of the farthest flesh that hangs on a bone."""
        points = self.flesh_under(bone)
        if not len(points):
            return self.rig.tails[bone]
        distances = np.linalg.norm(points - self.rig.heads[bone], axis=1)
        return points[distances >= 0.93 * distances.max()].mean(axis=0)

    def reach(self, bone: int) -> float:
        """From a bone's head to its tip, as a share of the size."""
        return float(np.linalg.norm(self.tip(bone) - self.rig.heads[bone])) / self.size

    def chain(self, bone: int) -> list[int]:
        """The bone, its fleshiest child, that one's, and so on."""
        chain = [bone]
        while children := [child for child in self.children[chain[-1]] if self.shares[child]]:
            chain.append(max(children, key=lambda child: self.shares[child]))
        return chain

    def pairs(self) -> list[tuple[int, int]]:
        """The first bones of limbs that come in twos, but not of twos within those."""
        pairs: list[tuple[int, int]] = []
        for parent in self.bones:
            if any(self.is_under(parent, top) for pair in pairs for top in pair):
                continue
            limbs = {b: self.reach(b) for b in self.children[parent] if self.shares[b] > 0.01}
            limbs = {bone: reach for bone, reach in limbs.items() if reach > 0.12}
            unlike = {(a, b): self._unlike(a, b, limbs) for a in limbs for b in limbs if a < b}
            for pair in sorted(unlike, key=lambda pair: unlike[pair]):
                if unlike[pair] < 0.2 and all(bone in limbs for bone in pair):
                    pairs.append(pair)
                    del limbs[pair[0]], limbs[pair[1]]
        return pairs

    def long_bones(self) -> list[int]:
        """Those that carry enough to be limbs, once the shorter ones are folded into them."""
        carried = {bone: [bone] for bone in self.bones}
        chosen: list[int] = []
        tops = {top for pair in self.pairs() for top in pair}
        for bone in reversed(self.bones[1:]):
            points = self.points[np.isin(self.owners, carried[bone])]
            reach = np.linalg.norm(points - self.rig.heads[bone], axis=1)
            long = len(points) >= 12 and reach.max() > _LEAST_REACH * self.size
            # One side's legs may all start on one bone, as a spider's do: that is trunk.
            girdle = bone in tops and sum(self.reach(c) > 0.2 for c in self.children[bone]) > 2
            if long and not (girdle or self._is_helper(bone) or self._is_socket(bone, chosen)):
                chosen.append(bone)
            else:
                carried[self.parents[bone]] += carried[bone]
        return chosen[::-1]

    def _is_helper(self, bone: int) -> bool:
        name, heads, parent = self.rig.names[bone], self.rig.heads, self.parents[bone]
        straight = unit(self.rig.tails[bone] - heads[bone]) @ unit(heads[bone] - heads[parent])
        at_one_place = np.linalg.norm(heads[bone] - heads[parent]) < _SAME_PLACE * self.size
        shadows = at_one_place and len(self.children[parent]) == 1
        return bool(_HELPER.search(name) or shadows or _SEGMENT.search(name) and straight > 0.9999)

    def _is_socket(self, bone: int, limbs: list[int]) -> bool:
        """A stub between a fork and a far longer limb, like a collarbone."""
        chain = self.chain(bone)
        if len(self.children[self.parents[bone]]) < 2 or len(chain) < 3 or chain[1] not in limbs:
            return False
        own, onward = np.linalg.norm(np.diff(self.rig.heads[chain[:3]], axis=0), axis=1)
        return len(self.children[bone]) == 1 and own < onward / 3

    def _unlike(self, a: int, b: int, reaches: dict[int, float]) -> float:
        heads = self.rig.heads
        arms = np.linalg.norm(heads[[a, b]] - heads[self.parents[a]], axis=1) / self.size
        return (
            abs(np.log(reaches[a] / reaches[b]))
            + abs(np.log(self.shares[a] / self.shares[b])) / 5
            + 5 * abs(arms[0] - arms[1])
        )

    def _linked(self, members: np.ndarray) -> np.ndarray:
        """A control bone among a bone's parents stands for the deform bone that lies on it."""
        rig, candidates = self.rig, np.flatnonzero(members)
        apart = np.linalg.norm(rig.heads[:, None] - rig.heads[candidates], axis=2)
        aligned = rig.frames[:, :3, 1] @ rig.frames[candidates, :3, 1].T
        twins = (apart <= _SAME_PLACE * self.size) & (aligned > 0.999)
        parents = np.full(len(members), -1)
        for bone in candidates:
            for above in lineage(rig.parents, bone)[1:]:
                options = [above] if members[above] else candidates[twins[above]]
                if options := [o for o in options if bone not in lineage(parents, o)]:
                    parents[bone] = options[0]
                    break
        return parents

    def _subtrees(self) -> np.ndarray:
        """[a, b]: whether b is a or lies under it."""
        under = np.eye(len(self.parents), dtype=bool)
        for bone in np.flatnonzero(self.parents >= 0):
            under[lineage(self.parents, bone), bone] = True
        return under

    def _make_one_tree(self, members: np.ndarray, weighted: np.ndarray) -> int:
        """Drops roots that only place the character, and hangs stray trees on the nearest flesh."""
        heads, under = self.rig.heads, self._subtrees()
        fleshed = under[:, weighted].any(axis=1)
        pending, roots = np.flatnonzero(members & (self.parents < 0) & fleshed).tolist(), []
        for bone in pending:
            branches = np.flatnonzero((self.parents == bone) & fleshed)
            near = np.linalg.norm(heads[branches] - heads[bone], axis=1) < _HUB * self.size
            if weighted[bone] or len(branches) > 1 and near.all():
                roots.append(bone)
            else:
                self.parents[branches] = -1
                pending += branches.tolist()
        root = max(roots, key=lambda bone: under[bone, self.owners].sum())
        roots.remove(root)
        joined = under[root].copy()
        while roots:
            on_tree = joined[self.owners]
            gaps = np.linalg.norm(heads[roots, None] - self.points[on_tree], axis=2)
            which, point = np.unravel_index(gaps.argmin(), gaps.shape)
            bone = roots.pop(which)
            self.parents[bone] = self.owners[on_tree][point]
            joined |= under[bone]
        return root
