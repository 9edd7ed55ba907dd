"""From a Rig to its limbs, and how well their shapes cover its skin."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...model import Child
from ..convex import Convex
from .creatures import creature_joints
from .flesh import Flesh, flesh_of
from .humanoid import human_joints
from .padding import core_of, distances, pads, signed_distances
from .ranges import Range
from .rig import Rig, lineage
from .skeleton import Skeleton

NEAR = 0.02  # of the size: skin that is this near to a shape's surface is covered
_LEAST_POINTS = 8  # on a limb, for its skin to show a shape
_APPENDAGE = 0.15  # of the size: a humanoid's tail or wing that is longer gets limbs too
# A far lighter limb would be whipped about by its neighbors, and need much finer steps.
_LIGHTEST = 0.008  # of the whole
_LIGHTEST_LINK = 0.3  # of a limb that it holds, as a neck does a head


@dataclass(frozen=True, eq=False)
class Limb:
    """One body. Its shapes and range are in the axes of its bone."""

    bone: int
    part: str  # such as "Left Shin"; empty where the anatomy is not known
    shapes: tuple[Child, ...]
    volume: float  # by which it shares in the mass
    range: Range | None  # None on the root


@dataclass(frozen=True)
class Coverage:
    share: float  # of the outer skin, within NEAR of a shape's surface
    error: float  # the share of the size within which nine tenths of it lie


@dataclass(frozen=True, eq=False)
class Ragdoll:
    limbs: tuple[Limb, ...]  # the root first, and parents before their children
    holders: np.ndarray  # by bone: the limb that it is folded into or jointed to, or -1
    humanoid: bool
    coverage: Coverage


def generate(
    rig: Rig, shape: str = "AUTO", keep: Iterable[int] = (), fold: Iterable[int] = ()
) -> Ragdoll:
    """The bones in `keep` become limbs whatever their size, and those in `fold` do not."""
    flesh, keep = flesh_of(rig), frozenset(keep)
    skeleton = Skeleton(rig, flesh, keep)
    human = human_joints(skeleton) or {}
    chosen = {*human, *(_appendages(skeleton, human) if human else skeleton.long_bones())}
    chosen = chosen.difference(fold) | keep | {skeleton.root}
    while True:
        carriers = _carriers(skeleton, chosen)
        owners = flesh.owners(carriers)
        counts = np.bincount(owners, minlength=len(carriers))
        if not (bare := {b for b in chosen - keep - {skeleton.root} if counts[b] < _LEAST_POINTS}):
            break
        chosen -= bare

    bones = [bone for bone in skeleton.bones if bone in chosen]
    ranges = creature_joints(skeleton, bones[1:]) | {b: part.range for b, part in human.items()}
    names = {bone: part.name for bone, part in human.items()} | {skeleton.root: "Root"}
    fitted = [_fit(rig, flesh, skeleton, bone, owners == bone, shape) for bone in bones]
    holders = carriers.copy()
    holders[bones] = [-1, *carriers[skeleton.parents[bones[1:]]]]
    volumes = _evened({b: volume for b, (_, volume) in zip(bones, fitted, strict=True)}, holders)
    limbs = tuple(
        Limb(
            bone,
            names.get(bone, ""),
            shapes,
            volumes[bone],
            ranges[bone].seen_from(rig.frames[bone, :3, :3]) if bone in ranges else None,
        )
        for bone, (shapes, _) in zip(bones, fitted, strict=True)
    )
    covered = coverage(rig, {limb.bone: limb.shapes for limb in limbs}, flesh)
    return Ragdoll(limbs, holders, bool(human), covered)


def coverage(
    rig: Rig, shapes: Mapping[int, Sequence[Child]], flesh: Flesh | None = None
) -> Coverage:
    """`shapes` are by bone, and in its axes."""
    flesh = flesh or flesh_of(rig)
    points, areas = flesh.points[flesh.areas > 0][::2], flesh.areas[flesh.areas > 0][::2]
    gaps = np.full(len(points), np.inf)
    bounds = []
    for bone, own in shapes.items():
        local = rig.seen_from(bone, points)
        for pad in own:
            core, radius = core_of(pad)
            beyond = np.maximum(core.min(axis=0) - local, local - core.max(axis=0)).max(axis=1)
            bounds.append((pad, local, beyond - radius))
    for within in 0.0, np.inf:  # what lies in a shape's bounds first, which rules out most others
        for pad, local, least in bounds:
            near = (least < np.minimum(gaps, within)) & ((least >= 0) | (within == 0))
            gaps[near] = np.minimum(gaps[near], distances([pad], local[near]))
    order = gaps.argsort()
    ninth = order[np.searchsorted(areas[order].cumsum(), 0.9 * areas.sum())]
    share = areas[gaps <= NEAR * flesh.size].sum() / areas.sum()
    return Coverage(float(share), float(gaps[ninth] / flesh.size))


def _evened(volumes: dict[int, float], holders: np.ndarray) -> dict[int, float]:
    """With the same sum. Holders come before their limbs."""
    total = sum(volumes.values())
    evened = {bone: max(volume, _LIGHTEST * total) for bone, volume in volumes.items()}
    for bone in list(volumes)[:0:-1]:
        evened[holders[bone]] = max(evened[holders[bone]], _LIGHTEST_LINK * evened[bone])
    scale = total / sum(evened.values())
    return {bone: volume * scale for bone, volume in evened.items()}


def _appendages(skeleton: Skeleton, human: Collection[int]) -> list[int]:
    """The long bones of tails, wings and ponytails: branches with none of the human's joints."""
    found = []
    for bone in skeleton.long_bones():
        line = lineage(skeleton.parents, bone)
        branch = [b for b in line if not any(skeleton.is_under(joint, b) for joint in human)]
        if (
            branch
            and skeleton.reach(branch[-1]) > _APPENDAGE
            and len(skeleton.chain(branch[-1])) > 1
        ):
            on_human = skeleton.parents[branch[-1]]
            ends_limb = on_human in human and skeleton.chain(on_human)[1] == branch[-1]
            if not ends_limb or skeleton.reach(branch[-1]) > 1.5 * _APPENDAGE:
                found.append(bone)
    return found


def _carriers(skeleton: Skeleton, limbs: set[int]) -> np.ndarray:
    carriers = np.full(len(skeleton.parents), -1)
    for bone in skeleton.bones:
        carriers[bone] = bone if bone in limbs else carriers[skeleton.parents[bone]]
    return carriers


def _fit(
    rig: Rig, flesh: Flesh, skeleton: Skeleton, bone: int, own: np.ndarray, shape: str
) -> tuple[tuple[Child, ...], float]:
    """A limb's shapes, and the volume of its flesh. What it wears gets shapes where it juts out."""
    points, outer, worn = (
        rig.seen_from(bone, flesh.points[own]),
        flesh.areas[own] > 0,
        flesh.worn[own],
    )
    bare = (worn == 0) & _is_with_the_rest(points)
    skin, seen = points[bare], outer[bare]
    if len(skin) < _LEAST_POINTS:
        ends = rig.heads[skeleton.children[bone]] if skeleton.children[bone] else rig.tails[[bone]]
        joints = np.vstack([np.zeros(3), rig.seen_from(bone, ends)])
        spokes = np.vstack([np.eye(3), -np.eye(3)]) * (NEAR / 2 * flesh.size)
        skin = np.vstack([skin, (joints[:, None] + spokes).reshape(-1, 3)])
        seen = np.ones(len(skin), bool)
    shapes = pads(skin, seen, flesh.size, shape)
    volume = Convex(skin).volume
    for piece in np.argsort(-np.bincount(worn[outer], minlength=1), kind="stable"):
        mine = worn == piece
        if piece and (mine & outer).sum() >= _LEAST_POINTS:
            clear = np.min([signed_distances(pad, points[mine & outer]) for pad in shapes], axis=0)
            if np.quantile(clear, 0.9) > NEAR * flesh.size:
                shapes += pads(points[mine], outer[mine], 2 * flesh.size, shape)
    return tuple(shapes), volume


def _is_with_the_rest(points: np.ndarray) -> np.ndarray:
    """A few stray weights far across the body must not stretch a limb's shape."""
    if len(points) < _LEAST_POINTS:
        return np.ones(len(points), bool)
    reach = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return reach <= 2 * np.quantile(reach, 0.9)
