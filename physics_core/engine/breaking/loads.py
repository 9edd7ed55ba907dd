"""What acts on each piece of a cluster, in the Glue's axes: lasting loads, and blows."""

from typing import NamedTuple

import numpy as np

from ...geometry import quaternions
from ...geometry.sampling import ranks
from ...geometry.topology import sums
from ..constants import REFERENCE_GRAVITY
from ..layout import AWAKE, MAX_POINTS, Contacts
from ..state import State
from .assembly import Assembly, Clusters, about

_MOST_WEIGHTS = 2.0  # of a loose piece: the most with which it presses on its own Glue at a point


class Pushes(NamedTuple):
    """Forces or impulses on rows, in the world's axes."""

    rows: np.ndarray
    others: np.ndarray  # the rows that they come from
    arms: np.ndarray  # from the center of mass
    amounts: np.ndarray
    sizes: np.ndarray  # of the smaller of the two bodies that meet

    def where(self, kept: np.ndarray) -> "Pushes":
        return Pushes(*(column[kept] for column in self))

    def on(self, clusters: Clusters) -> "Pushes":
        return self.where(np.isin(self.rows, clusters.carriers[clusters.held]))

    def plus(self, more: "Pushes | None") -> "Pushes":
        return _joined(self, more) if more else self


class Touches:
    """The contacts and joints of the rows that carry clusters, at the end of a tick."""

    def __init__(self, state: State, carries: np.ndarray, glues: np.ndarray, tick: float) -> None:
        """`glues` has the same number, from 1, for the rows that are of one Glue."""
        contacts, bodies = state.contacts, state.bodies
        pairs = contacts.pairs[: len(contacts.keys)]
        pairs = pairs[carries[pairs["a"]] | carries[pairs["b"]]]
        lightness = bodies["inverse_mass"].max(axis=1)
        masses = np.divide(1, lightness, np.full(len(bodies), np.inf), where=lightness > 0)

        # A wedge between a Glue's own pieces has forces without bound, where a real one crumbles.
        def capped(pushes: Pushes, most: np.ndarray) -> Pushes:
            sizes = np.linalg.norm(pushes.amounts, axis=1).clip(1e-300)
            shares = np.where(glues[pushes.rows] == glues[pushes.others], most / sizes, 1)
            return pushes._replace(amounts=pushes.amounts * shares.clip(0, 1)[:, None])

        loads = _lasting(pairs, contacts)
        self.resting = capped(loads, _MOST_WEIGHTS * REFERENCE_GRAVITY * masses[loads.others])
        self.loads = self.resting.plus(_pulls(state.joints.joints, bodies))

        hit = pairs[pairs["blow"] > 0]
        since = (tick - hit["blow_time"])[:, None]
        ends = bodies[hit["a"]], bodies[hit["b"]]
        arms = [hit["blow_place"] - end["position"] + end["velocity"] * since for end in ends]
        blows = _on_both(
            hit, arms[0], arms[1], hit["blow_normal"] * hit["blow"][:, None], hit["size"]
        )
        moving = np.where(bodies["motion"] == AWAKE, masses, 0)
        heavier = np.maximum(moving[blows.rows], moving[blows.others])
        self.blows = capped(blows, 2 * heavier * np.tile(hit["blow_speed"], 2))


def _lasting(pairs: np.ndarray, contacts: Contacts) -> Pushes:
    """A force that has not lasted is part of a blow."""
    of_patches = np.arange(len(pairs)).repeat(pairs["patches"])
    chosen = pairs["first_patch"][of_patches] + ranks(pairs["patches"])
    patches = contacts.patches[chosen]
    of_points = np.arange(len(patches)).repeat(patches["points"])
    points = contacts.points[chosen[of_points] * MAX_POINTS + ranks(patches["points"])]
    pressures = (points["force"] * patches["normal"][of_points]).sum(axis=1).clip(0)
    pressed = np.bincount(of_points, pressures, len(patches))
    shares = np.minimum(pressed, patches["usual_force"]) / pressed.clip(1e-300)
    own, forces = pairs[of_patches[of_points]], points["force"] * shares[of_points, None]
    pushes = _on_both(own, points["arm_a"], points["arm_b"], forces, own["size"])
    return pushes.where(pushes.amounts.any(axis=1))


def _pulls(joints: np.ndarray, bodies: np.ndarray) -> Pushes:
    joints = joints[joints["holds"]]
    arm_a, arm_b = (
        quaternions.rotate(bodies["rotation"][joints[end]], joints[f"anchor_{end}"]) for end in "ab"
    )
    return _on_both(joints, arm_a, arm_b, joints["force"], np.zeros(len(joints)))


def _on_both(
    ends: np.ndarray, arm_a: np.ndarray, arm_b: np.ndarray, on_b: np.ndarray, sizes: np.ndarray
) -> Pushes:
    a, b = ends["a"], ends["b"]
    return _joined(Pushes(a, b, arm_a, -on_b, sizes), Pushes(b, a, arm_b, on_b, sizes))


def _joined(*parts: Pushes) -> Pushes:
    return Pushes(*map(np.concatenate, zip(*parts, strict=True)))


def on_pieces(
    pushes: Pushes, assembly: Assembly, clusters: Clusters, bodies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The piece that each push acts on, and its force and torque about that piece's center."""
    back = quaternions.conjugate(bodies["rotation"][pushes.rows])
    points = quaternions.rotate(back, pushes.arms) + bodies["center"][pushes.rows]
    pieces = assembly.pieces_at(points, pushes.rows, clusters)
    amounts = quaternions.rotate(back, pushes.amounts)
    return pieces, np.hstack([amounts, np.cross(points - assembly.centers[pieces], amounts)])


def lasting_loads(
    pushes: Pushes, assembly: Assembly, clusters: Clusters, bodies: np.ndarray
) -> np.ndarray:
    """With each piece's weight, and in a cluster that is free, less what goes to move it."""
    count, masses, groups = len(assembly.rows), assembly.masses, clusters.groups
    loads = sums(*on_pieces(pushes, assembly, clusters, bodies), count)
    back = quaternions.conjugate(bodies["rotation"][clusters.carriers])
    loads[:, :3] += masses[:, None] * quaternions.rotate(back, bodies["gravity"][clusters.carriers])

    totals = np.bincount(groups, masses, count)[groups, None]
    arms = (
        assembly.centers - sums(groups, masses[:, None] * assembly.centers, count)[groups] / totals
    )
    spins = quaternions.rotate(back, bodies["spin"][clusters.carriers])
    loads[:, :3] -= masses[:, None] * np.cross(spins, np.cross(spins, arms))
    inertias = sums(groups, assembly.inertias + about(masses, arms), count)[groups]
    torques = sums(groups, loads[:, 3:] + np.cross(arms, loads[:, :3]), count)[groups]
    turning = np.linalg.solve(inertias, torques[..., None])
    moving = sums(groups, loads[:, :3], count)[groups] / totals + np.cross(turning[..., 0], arms)
    spent = np.hstack([masses[:, None] * moving, (assembly.inertias @ turning)[..., 0]])
    return loads - spent * ~clusters.anchored[:, None]
