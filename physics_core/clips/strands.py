"""From the points of simulated ropes to what shows them: tubes, or the bones of a chain."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..geometry import quaternions
from ..geometry.sampling import unit
from ..geometry.strands import axes_along, transported, tubes
from ..model import Model, Rope
from ..model.softs import SIDE
from .clip import Clip, Deformation, with_columns
from .moves import continuous

SEGMENTS_PER_BONE = 2


@dataclass(frozen=True, eq=False)
class BoneChain:
    rope: str
    bones: tuple[str, ...]
    rotations: np.ndarray  # [bone, 3, 3], in the world, as the rope starts


def dressed(clip: Clip, model: Model, tubed: Collection[str], chains: Iterable[BoneChain]) -> Clip:
    """The Clip as it is to be keyed. Ropes that are neither tubes nor chains stay points."""
    ropes = {soft.id: soft for soft in model.softs if isinstance(soft, Rope)}
    meshes = {mesh.id: mesh for mesh in clip.deformations}
    sides = {name: meshes.pop(name + SIDE).positions for name in ropes}
    for name in tubed:
        rope = ropes[name]
        counts = np.array([len(rope.points)]) if rope.counts is None else rope.counts
        shape = tubes(meshes[name].positions, sides[name], counts, rope.thickness / 2)
        meshes[name] = Deformation(name, *shape)
    for chain in chains:
        points = meshes.pop(chain.rope).positions.astype(float)
        clip = _with_bones(clip, chain, ropes[chain.rope].points, points, sides[chain.rope])
    return replace(clip, deformations=tuple(meshes.values()))


def _with_bones(
    clip: Clip, chain: BoneChain, rest: np.ndarray, points: np.ndarray, sides: np.ndarray
) -> Clip:
    step = SEGMENTS_PER_BONE
    first = transported(unit(np.diff(rest, axis=0)), np.array([len(rest) - 1]))[::step]
    now = axes_along(np.diff(points[:, ::step], axis=1), (sides - points)[:, 1::step])
    turned = now @ quaternions.to_matrix(first).swapaxes(1, 2) @ chain.rotations
    rotations = continuous(quaternions.from_matrix(turned))
    return with_columns(clip, chain.bones, points[:, :-1:step], rotations)
