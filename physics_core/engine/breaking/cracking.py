"""Which bonds a tick's loads and blows break."""

from collections.abc import Callable

import numpy as np

from ...geometry.topology import sums
from .assembly import Assembly, Clusters
from .loads import Pushes, on_pieces

# A blow is a force that lasts while a wave runs this many times the smaller body's size. Inertia
# keeps it from being felt much farther than that.
CROSSINGS = 4.0
WAVE_SPEED = 250.0  # m/s: far under sound's in a solid, since what is hit crumbles before it parts

# The worst bond gives first, and relieves others. So only those within this factor break with it.
_WITH_A_LOAD, _WITH_A_BLOW = 1.5, 6.0
_MAX_ROUNDS = 6  # in which a crack runs on, in one tick
_MOST_LEVERAGE = 30.0  # a blow's stress, over its force ÷ the square of a piece's thickness


def under_loads(
    assembly: Assembly, clusters: Clusters, loads: np.ndarray, spreading: Callable[[], np.ndarray]
) -> Clusters:
    """`spreading` is slow, and so is added to the loads only if something would give without it."""
    is_first = clusters.groups == np.arange(len(loads))  # of a free cluster, whose loads balance
    free = clusters.anchored | ~is_first
    if not (assembly.springs.stresses(clusters.whole, free, loads) > assembly.glue.strength).any():
        return clusters
    cracked, loads = clusters, loads + spreading()
    for _ in range(_MAX_ROUNDS):
        ratios = assembly.springs.stresses(cracked.whole, free, loads) / assembly.glue.strength
        if not (ratios > 1).any():
            break
        of_bonds = clusters.groups[assembly.bonds.ends[:, 0]]
        limits = (_greatest(of_bonds, ratios, len(free)) / _WITH_A_LOAD).clip(1)
        cracked = assembly.clusters(cracked.whole & (ratios <= limits[of_bonds]))
        if not cracked.parts_as(clusters):
            break
    return cracked


def under_blows(
    assembly: Assembly,
    clusters: Clusters,
    blows: Pushes,
    bodies: np.ndarray,
    spread: float = _WITH_A_BLOW,
) -> tuple[Clusters, np.ndarray]:
    """Also gives, for each piece, the share of the blows that its cluster bore before it gave."""
    count, groups = len(assembly.rows), clusters.groups
    reaches = CROSSINGS * 2 ** np.log2(blows.sizes).round()  # so that factors can be used again
    blows = blows._replace(amounts=blows.amounts * (WAVE_SPEED / reaches)[:, None])
    forces = np.linalg.norm(blows.amounts, axis=1)
    felt = forces * _MOST_LEVERAGE > assembly.glue.strength * assembly.thickness**2
    if not felt.any():
        return clusters, np.ones(count)

    pieces, wrenches = on_pieces(blows.where(felt), assembly, clusters, bodies)
    reach, hardest_last = np.zeros(count), forces[felt].argsort(kind="stable")
    reach[groups[pieces[hardest_last]]] = reaches[felt][hardest_last]
    free = reach[groups] > 0
    inertia = np.zeros((count, 6, 6))
    inertia[:, :3, :3], inertia[:, 3:, 3:] = (
        assembly.masses[:, None, None] * np.eye(3),
        assembly.inertias,
    )
    inertia[free] /= assembly.density * reach[groups[free], None, None] ** 2
    stresses = assembly.springs.stresses(
        clusters.whole, free, sums(pieces, wrenches, count), inertia
    )
    if not ((ratios := stresses / assembly.glue.strength) > 1).any():
        return clusters, np.ones(count)

    # A piece comes off whole if its bonds are overloaded on average.
    ends, areas = assembly.bonds.ends, assembly.bonds.areas * clusters.whole
    totals = sums(ends.ravel(), np.c_[areas * ratios, areas].repeat(2, axis=0), count + 1)[:-1]
    means = totals[:, 0] / totals[:, 1].clip(1e-300)
    worst = _greatest(groups, means, count)[groups]
    limits = (worst / spread).clip(1)
    torn = np.append(means > limits, False)[ends].any(axis=1) | (
        ratios > 2 * limits[ends[:, 0]] - 1
    )
    return assembly.clusters(clusters.whole & ~torn), 1 / worst.clip(1)


def _greatest(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    greatest = np.zeros(count)
    np.maximum.at(greatest, labels, values)
    return greatest
