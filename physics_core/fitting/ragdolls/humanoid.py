"""Recognizes a humanoid by its shape, helped by its names, and gives it a human's joints."""

import re
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from ...geometry.sampling import unit
from .ranges import Range, angle_between, cone, hinge
from .rig import lineage
from .skeleton import Skeleton

# The three joints of a limb: what riggers call the bone at each, and where it usually is. For an
# arm that is a share of the way from the spine to the fingertips, and for a leg of its height.
_ARM = (r"up(per)?.?arm", 0.2), (r"(fore|lower).?arm|elbow", 0.51), (r"hand|wrist|palm", 0.76)
_LEG = (r"thigh|up(per)?.?leg", 0.0), (r"shin|calf|low(er)?.?leg|knee", 0.46), (r"foot|ankle", 0.82)
_NAMED = 0.2  # a fitting name is worth this much distance from the usual place
_WAIST, _CHEST = 0.25, 0.58  # shares of the way from the hips to the shoulders
_LEAST_NECK = 0.04  # of the size; a shorter neck is part of the head

Pair = tuple[int, int]


class Part(NamedTuple):
    name: str  # the same on every humanoid, such as "Left Shin"
    range: Range


def human_joints(skeleton: Skeleton) -> dict[int, Part] | None:
    """By bone, in the rig's axes. None for any other creature."""
    pairs = [p for p in skeleton.pairs() if min(len(skeleton.chain(bone)) for bone in p) > 1]
    builds = [(_fitness(skeleton, *build), *build) for build in permutations(pairs, 2)]
    if not builds or max(builds)[0] <= 0:
        return None
    return _Human(skeleton, *max(builds)[1:]).joints()


def _fitness(skeleton: Skeleton, legs: Pair, arms: Pair) -> float:
    """Above zero if the legs carry on the line of the trunk, as they do on no quadruped."""
    hips, shoulders = (skeleton.rig.heads[list(pair)].mean(axis=0) for pair in (legs, arms))
    feet = np.mean([skeleton.tip(leg) for leg in legs], axis=0)
    upright = unit(hips - feet) @ unit(shoulders - hips)
    if upright < 0.75 or np.linalg.norm(shoulders - hips) < 0.1 * skeleton.size:
        return 0.0
    named = sum(
        any(re.search(word, skeleton.rig.names[b], re.IGNORECASE) for b in skeleton.chain(pair[0]))
        for pair, word in ((legs, "leg|thigh|foot"), (arms, "arm|hand"))
    )
    return float(upright + named + skeleton.shares[[*legs, *arms]].sum())


class _Human:
    def __init__(self, skeleton: Skeleton, legs: Pair, arms: Pair) -> None:
        self.skeleton, self.heads = skeleton, skeleton.rig.heads
        self.pairs = legs, arms
        self.hips, self.shoulders = (self.heads[list(pair)].mean(axis=0) for pair in self.pairs)
        self.up = unit(self.shoulders - self.hips)
        self.legs = [self._limb(leg, _LEG) for leg in legs]
        self.arms = [self._limb(arm, _ARM) for arm in arms]
        self.shoulders = self.heads[[arm[0] for arm in self.arms]].mean(axis=0)
        self.forward = self._forward()

    def joints(self) -> dict[int, Part]:
        joints, up, forward = self._spine() | self._neck(), self.up, self.forward
        for leg in self.legs:
            (thigh, shin, *_), (side, out) = self._segments(leg), self._side(leg, self.hips)
            parts = {
                "Thigh": cone(thigh, 55, 30, 0.7 * forward + 0.2 * out - up, forward),
                "Shin": self._hinge(thigh, shin, -forward, 140),
                "Foot": cone(shin, 30, 15, None, forward),
            }
            joints |= {b: Part(f"{side} {n}", parts[n]) for b, n in zip(leg, parts, strict=False)}
        for arm in self.arms:
            (upper, lower, *_), (side, out) = self._segments(arm), self._side(arm, self.shoulders)
            parts = {
                "Upper Arm": cone(upper, 105, 75, out + 0.35 * forward - 0.3 * up, forward),
                "Forearm": self._hinge(upper, lower, forward, 145),
                "Hand": cone(lower, 50, 70, None, forward),
            }
            joints |= {b: Part(f"{side} {n}", parts[n]) for b, n in zip(arm, parts, strict=False)}
        return joints

    def _limb(self, first: int, usual: tuple) -> list[int]:
        """The bones at its joints: three, or two if it has no hand or foot."""
        chain, names = self.skeleton.chain(first), self.skeleton.rig.names
        if usual is _ARM:
            path = np.vstack([self.shoulders, self.heads[chain], self.skeleton.tip(first)])
            places = np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()
        else:
            path = np.vstack([self.heads[chain], self.skeleton.flesh_under(first)])
            places = (self.heads[first] - path) @ self.up
        costs = np.array([abs(places[: len(chain)] / places.max() - place) for _, place in usual])
        for row, (words, _) in zip(costs, usual, strict=True):
            named = [
                i for i, bone in enumerate(chain) if re.search(words, names[bone], re.IGNORECASE)
            ]
            row[named[:1]] -= _NAMED
        for i, bone in enumerate(chain):  # what comes after a fork is a finger or a toe
            if sum(self.skeleton.shares[child] > 0 for child in self.skeleton.children[bone]) > 1:
                costs[2, i + 1 :] += _NAMED / 2
        choices = [*combinations(range(len(chain)), 3), *combinations(range(len(chain)), 2)]
        best = min(choices, key=lambda c: costs[range(len(c)), c].sum() + 0.3 * (3 - len(c)))
        return [chain[i] for i in best]

    def _segments(self, limb: list[int]) -> np.ndarray:
        return np.diff(np.vstack([self.heads[limb], self.skeleton.tip(limb[-1])]), axis=0)

    def _side(self, limb: list[int], middle: np.ndarray) -> tuple[str, np.ndarray]:
        left = np.cross(self.up, self.forward)
        return ("Left", left) if (self.heads[limb[1]] - middle) @ left > 0 else ("Right", -left)

    def _forward(self) -> np.ndarray:
        """Toes and knees point forward, and elbows back. With no such sign, it faces -Y."""
        across = self.heads[self.arms[0][1]] - self.heads[self.arms[1][1]]
        forward = unit(np.cross(across, self.up))
        lead = np.array([0, -1e-3 * self.skeleton.size, 0])
        for leg in self.legs:
            thigh, shin, *_ = segments = self._segments(leg)
            lead += np.linalg.norm(shin) * (unit(thigh) - unit(shin)) / 2
            if len(leg) == 3:
                lead += segments[2] - unit(shin) * (segments[2] @ unit(shin))
        for upper, lower, *_ in map(self._segments, self.arms):
            lead += np.linalg.norm(lower) * (unit(lower) - unit(upper)) / 4
        return forward * np.copysign(1, lead @ forward)

    def _hinge(self, upper: np.ndarray, lower: np.ndarray, way: np.ndarray, most: float) -> Range:
        """A limb that is clearly bent at rest shows its own axis."""
        axis, own = unit(np.cross(upper, way)), unit(np.cross(upper, lower))
        bend = np.degrees(angle_between(upper, lower))
        return hinge(
            upper, lower, own if bend > 30 or bend > 10 and own @ axis > 0.7 else axis, most
        )

    def _spine(self) -> dict[int, Part]:
        parents = self.skeleton.parents
        below, above = (lineage(parents, parents[pair[0]]) for pair in self.pairs)
        height = (self.shoulders - self.hips) @ self.up
        places = {b: (self.heads[b] - self.hips) @ self.up / height for b in {*above} ^ {*below}}
        chosen: list[int] = []
        for usual in _WAIST, _CHEST:
            free = [b for b in sorted(places) if all(places[b] > places[c] + 0.15 for c in chosen)]
            if free := [bone for bone in free if 0.05 < places[bone] < 0.9]:
                chosen.append(min(free, key=lambda bone: abs(places[bone] - usual)))
        swing, twist = (24, 18) if len(chosen) == 2 else (36, 30)
        middle = self.up + np.tan(np.radians(swing / 3)) * self.forward
        joints = {}
        for bone, name in zip(chosen[::-1], ("Chest", "Waist"), strict=False):
            way = 1 if bone in above else -1  # some rigs start at the chest
            joints[bone] = Part(name, cone(way * self.up, swing, twist, way * middle, self.forward))
        return joints

    def _neck(self) -> dict[int, Part]:
        skeleton, (legs, arms) = self.skeleton, self.pairs
        branches = [b for b in skeleton.children[skeleton.parents[arms[0]]] if skeleton.shares[b]]
        tops = {b: (skeleton.tip(b) - self.shoulders) @ self.up for b in branches}
        tops = {bone: top for bone, top in tops.items() if top > 0 and bone not in legs + arms}
        if not tops:
            return {}
        chain = skeleton.chain(max(tops, key=lambda bone: skeleton.shares[bone]))
        named = [bone for bone in chain if "head" in skeleton.rig.names[bone].lower()]
        # The skull is the last bone that still carries most of what is above the shoulders.
        carrying = [b for b in chain if skeleton.shares[b] > 0.55 * skeleton.shares[chain[0]]]
        neck, head = chain[0], (named or carrying[::-1])[0]
        middle = self.up + 0.1 * self.forward
        if np.linalg.norm(self.heads[head] - self.heads[neck]) < _LEAST_NECK * skeleton.size:
            return {neck: Part("Head", cone(self.up, 40, 55, middle, self.forward))}
        return {
            neck: Part("Neck", cone(self.up, 22, 25, middle, self.forward)),
            head: Part("Head", cone(self.up, 25, 35, None, self.forward)),
        }
