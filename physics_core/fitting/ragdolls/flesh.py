"""The skin as evenly spread points, each with the bones that move it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry.sampling import diagonal, directions, outermost, unit
from ...geometry.topology import area_vectors, merge_vertices
from ...geometry.winding import Winding
from .rig import Rig, Skin

_POINTS = 6000  # on the skin, and as many again on all that is worn
_BURIAL = 0.002  # of the size: skin with something solid this near on both sides is hidden
_CONTROL = re.compile(r"IK|(?i:(?<![a-z])ik(?![a-z])|pole|target|control|ctrl)")


@dataclass(frozen=True, eq=False)
class Flesh:
    points: np.ndarray
    weights: Any  # a sparse array, [point, bone]
    worn: np.ndarray  # as in Skin
    areas: np.ndarray  # that each point stands for; zero where it is hidden inside other skin
    size: float  # the greatest distance across the character, without what it wears

    def owners(self, groups: np.ndarray) -> np.ndarray:
        """Given each bone's group, or -1, the group that has most of each point's weight."""
        from scipy.sparse import csr_array

        bones = np.flatnonzero(groups >= 0)
        used, columns = np.unique(groups[bones], return_inverse=True)
        sums = csr_array((np.ones(len(bones)), (bones, columns)), (len(groups), len(used)))
        return used[(self.weights @ sums).toarray().argmax(axis=1)]


def flesh_of(rig: Rig) -> Flesh:
    skin = rig.skin
    if skin is not None:
        weighted = np.asarray(skin.weights.sum(axis=1)).ravel() > 0
        triangles = skin.triangles[weighted[skin.triangles].all(axis=1)]
        if area_vectors(skin.vertices[triangles]).any():
            return _sampled(skin, triangles)
    return _around_bones(rig)


def _sampled(skin: Skin, triangles: np.ndarray) -> Flesh:
    from scipy.sparse import csr_array

    normals = area_vectors(skin.vertices[triangles])
    areas, worn = np.linalg.norm(normals, axis=1), skin.worn[triangles[:, 0]]
    if not areas[worn == 0].any():  # a robot of rigid pieces wears nothing: they are its skin
        worn = np.zeros_like(worn)
    picks, shares = [], []
    for chosen in worn == 0, worn > 0:
        if total := areas[chosen].sum():
            steps = (np.arange(_POINTS) + 0.5) * (total / _POINTS)
            picks.append(np.searchsorted(np.cumsum(areas * chosen), steps))
            shares.append(np.full(_POINTS, total / _POINTS))
    picked = np.concatenate(picks)
    count = len(picked)
    u, v = np.outer((0.7548776662, 0.5698402910), np.arange(1, count + 1)) % 1  # Roberts's R2
    corners = np.c_[np.minimum(u, v), abs(u - v), 1 - np.maximum(u, v)]
    places = np.arange(count).repeat(3), triangles[picked].ravel()
    blend = csr_array((corners.ravel(), places), (count, len(skin.vertices)))
    points = blend @ skin.vertices
    size = _diameter(points[worn[picked] == 0])

    kept, merged = merge_vertices(skin.vertices, 1e-5 * size)
    winding = Winding(skin.vertices[kept], merged[triangles])
    offsets = unit(normals[picked]) * (_BURIAL * size)
    hidden = winding.inside(points + offsets)
    hidden[hidden] = winding.inside((points - offsets)[hidden])
    return Flesh(points, blend @ skin.weights, worn[picked], np.concatenate(shares) * ~hidden, size)


def _around_bones(rig: Rig) -> Flesh:
    """Stands in for a missing skin: a tube from each bone's head to its children, or its tail."""
    from scipy.sparse import csr_array

    used = rig.deforms if rig.deforms.any() else np.ones(len(rig.names), bool)
    size = diagonal(np.vstack([rig.heads[used], rig.tails[used]]))
    if not size:
        raise KilnError(f'bone "{rig.names[0]}" has no length, and there is no skin; give it one')
    if (fleshed := used & ~_steering(rig, used, size)).any():
        used = fleshed
    tubes = [
        (bone, rig.heads[bone], end)
        for bone in np.flatnonzero(used)
        for end in list(rig.heads[used & (rig.parents == bone)]) or [rig.tails[bone]]
    ]
    points, bones = [], []
    for bone, start, end in tubes:
        length = float(np.linalg.norm(end - start))
        radius = min(0.35 * length, 0.025 * size)
        count = int(16 * _POINTS * radius * (length + 2 * radius) / size**2) + 4
        along, around = unit(end - start), directions(count)
        heights = around @ along * (length / 2 + radius)  # Archimedes: even heights, even areas
        middles = heights.clip(-length / 2, length / 2)
        widths = np.sqrt((radius**2 - (heights - middles) ** 2).clip(0))
        across = unit(around - np.outer(around @ along, along)) * widths[:, None]
        points.append((start + end) / 2 + np.outer(heights, along) + across)
        bones += [bone] * count
    count = len(bones)
    weights = csr_array((np.ones(count), (np.arange(count), bones)), (count, len(rig.names)))
    cloud = np.vstack(points)
    return Flesh(cloud, weights, np.zeros(count, int), np.ones(count), _diameter(cloud))


def _steering(rig: Rig, used: np.ndarray, size: float) -> np.ndarray:
    """Controls, and roots that only place the character: far from where their children start."""
    steering = np.array([bool(_CONTROL.search(name)) for name in rig.names])
    for bone in np.flatnonzero(used & ((rig.parents < 0) | steering[rig.parents])):
        children = rig.heads[used & (rig.parents == bone), None]
        gaps = np.linalg.norm(children - (rig.heads[bone], rig.tails[bone]), axis=2).min(axis=1)
        steering[bone] |= gaps.max(initial=0) > 0.2 * size
    return steering


def _diameter(points: np.ndarray) -> float:
    few = outermost(points, 200)
    return float(np.linalg.norm(few[:, None] - few, axis=2).max())
