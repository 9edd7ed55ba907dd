"""Keeps the table of bodies in step with the clusters, and reads each piece's motion from it."""

from dataclasses import replace

import numpy as np

from ...errors import KilnError
from ...geometry import quaternions
from ...geometry.topology import grouped
from ..collision.broad_phase import ends
from ..layout import ASLEEP, AWAKE, FIXED
from ..native.records import copied
from ..state import State
from .assembly import Assembly, Clusters

# What a row takes from its cluster, and gets back when it is on its own.
_OWN = (
    *("center", "inertia", "inverse_mass", "radius", "corner_radius", "size", "tolerance"),
    *("node", "simple", "round", "layers"),
)
_SHARED = "spin", "motion", "acceleration", "rate", "wanted_rate", "wanted_step_rate"


class Carriers:
    """`state.memory["clusters"]` has the Clusters of each Assembly."""

    def __init__(self, assemblies: list[Assembly], state: State) -> None:
        self._assemblies, self._alone = assemblies, copied(state.bodies)
        self._rows, self._centers, self._rotations = (
            np.concatenate([getattr(each, name) for each in assemblies])
            for name in ("rows", "centers", "rotations")
        )
        intacts = [each.intact_row for each in assemblies if each.intact_row is not None]
        self._intacts = np.array(intacts, int)
        self._last: tuple[State, State] | None = None
        self._planted, self.plantings = [each.first for each in assemblies], 0
        self._joint_ends = [_joint_ends(assembly, state) for assembly in assemblies]
        state.memory["clusters"] = (None,) * len(assemblies)
        self.regroup(state, {number: each.first for number, each in enumerate(assemblies)})

    def plant(self, state: State) -> None:
        """Makes the shapes those of this State's clusters, which `restore` may have changed."""
        for number, clusters in enumerate(state.memory["clusters"]):
            planted = self._planted[number]
            if clusters is not planted and not clusters.parts_as(planted):
                self._assemblies[number].plant(clusters)
                self.plantings += 1
            self._planted[number] = clusters

    def riders(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The rows of intact forms and of the pieces in clusters, and those that they ride on."""
        everyone = state.memory["clusters"]
        held = np.concatenate([clusters.held for clusters in everyone])
        onto = np.concatenate([clusters.carriers for clusters in everyone])
        return np.r_[self._rows[held], self._intacts], np.r_[onto[held], self._intacts]

    def apart(self, state: State) -> State:
        """The same moment with every piece as a body of its own, and intact forms parked."""
        if self._last is None or self._last[0] is not state:
            self._last = state, self._apart(state)
        return self._last[1]

    def forget(self) -> None:
        """For when a State has been changed in place."""
        self._last = None

    def _apart(self, state: State) -> State:
        everyone, bodies = state.memory["clusters"], copied(state.bodies)
        if everyone[0] is None:
            return replace(state, bodies=bodies)
        held = np.concatenate([clusters.held for clusters in everyone])
        rows = self._rows[held]
        carriers = state.bodies[np.concatenate([each.carriers for each in everyone])[held]]
        for name in _OWN:
            bodies[name][rows] = self._alone[name][rows]
        for name in _SHARED:
            bodies[name][rows] = carriers[name]
        arms = quaternions.rotate(carriers["rotation"], self._centers[held] - carriers["center"])
        bodies["position"][rows] = carriers["position"] + arms
        bodies["velocity"][rows] = carriers["velocity"] + np.cross(carriers["spin"], arms)
        bodies["rotation"][rows] = quaternions.multiply(carriers["rotation"], self._rotations[held])
        bodies["motion"][rows[carriers["motion"] == FIXED]] = ASLEEP

        rows = self._intacts
        shifts = self._alone["center"][rows] - bodies["center"][rows]
        bodies["position"][rows] += quaternions.rotate(bodies["rotation"][rows], shifts)
        for name in _OWN:
            bodies[name][rows] = self._alone[name][rows]
        bodies["layers"][rows], bodies["motion"][rows] = 0, FIXED
        return replace(state, bodies=bodies)

    def regroup(self, state: State, changes: dict[int, Clusters]) -> None:
        """Puts new Clusters in the place of old ones, with each piece moving as it was."""
        bodies, everyone = state.bodies, list(state.memory["clusters"])
        before, pieces = copied(bodies), self._apart(state).bodies
        changed = np.zeros(len(bodies), bool)
        for number, new in changes.items():
            assembly, old = self._assemblies[number], everyone[number]
            if old is None or not new.parts_as(old):
                changed[self._reseat(bodies, pieces, assembly, old, new)] = True
                _move_joints(state, before, self._joint_ends[number], new)
                self._planted[number] = new
                self.plantings += 1
            everyone[number] = new
        state.memory["clusters"] = tuple(everyone)
        self.forget()
        bodies["jumped"] |= changed
        a, b = ends(state.contacts.keys)
        touched = np.r_[a[changed[b]], b[changed[a]]]
        bodies["disturbed"][touched[bodies["motion"][touched] == ASLEEP]] = True

    def _reseat(
        self,
        bodies: np.ndarray,
        pieces: np.ndarray,
        assembly: Assembly,
        old: Clusters | None,
        new: Clusters,
    ) -> np.ndarray:
        """Returns the rows whose shape or mass is another now."""
        trees, rows = assembly.plant(new), assembly.rows
        for carrier, nodes in trees.items():
            bodies["node"][carrier] = nodes[0]["end"] - len(nodes)
        parted = np.ones(len(rows), bool)
        if old is not None:
            moved = (old.carriers != new.carriers) | (old.anchored != new.anchored)
            parted = np.isin(old.carriers, old.carriers[moved])
        changed = rows[parted]
        if assembly.intact_row is not None and (old is None or old.intact != new.intact):
            changed = np.append(changed, assembly.intact_row)

        for name in *_OWN, *_SHARED, "position", "rotation", "velocity":
            bodies[name][rows[parted]] = pieces[name][rows[parted]]
        if old is not None:
            bodies["motion"][changed], bodies["rest_time"][changed] = AWAKE, 0
        for own in grouped(new.carriers):
            if parted[own[0]] and new.held[own[0]]:
                carrier = int(new.carriers[own[0]])
                _carry(bodies[carrier], pieces[rows[own]], assembly, own, trees[carrier], new)
        parked = np.setdiff1d(changed, new.carriers)
        bodies["layers"][parked] = 0
        still = np.r_[parked, new.carriers[parted & new.anchored]]
        bodies["motion"][still] = FIXED
        for name in "velocity", "spin", "acceleration", "overlap", "joint_gap", "excess":
            bodies[name][still] = 0
        return changed


def _carry(
    row: np.void,
    pieces: np.ndarray,
    assembly: Assembly,
    own: np.ndarray,
    nodes: np.ndarray,
    clusters: Clusters,
) -> None:
    assembly.shape_row(row, own, nodes)
    weights = assembly.masses[own] / assembly.masses[own].sum()
    row["position"] = weights @ pieces["position"]
    if not clusters.intact:  # which has a pose and a launch of its own
        row["velocity"] = weights @ pieces["velocity"]
        back = quaternions.conjugate(assembly.rotations[own[0]])
        row["rotation"] = quaternions.multiply(pieces["rotation"][0], back)


def _joint_ends(assembly: Assembly, state: State) -> list[tuple[int, str, int]]:
    """Each joint that holds on to it: its number, its end, and the piece that it holds."""
    joints, bodies, found = state.joints.joints, state.bodies, []
    numbers = {row: number for number, row in enumerate(assembly.rows.tolist())}
    for end in "ab":
        for joint, row in enumerate(joints[end].tolist()):
            if row == assembly.intact_row:
                place = joints[f"anchor_{end}"][joint] + bodies["center"][row]
                piece = assembly.pieces_at(place[None], np.array([row]), assembly.first)[0]
                found.append((joint, end, piece))
            elif row in numbers:
                found.append((joint, end, numbers[row]))
    if len({joint for joint, _, _ in found}) < len(found):
        raise KilnError(
            f'A joint ties two pieces of "{assembly.glue.id}"; remove it, or unglue one'
        )
    return found


def _move_joints(
    state: State, before: np.ndarray, held: list[tuple[int, str, int]], clusters: Clusters
) -> None:
    for number, end, piece in held:
        joint = state.joints.joints[number]
        old, new = before[joint[end]], state.bodies[clusters.carriers[piece]]
        place = old["position"] + quaternions.rotate(old["rotation"], joint[f"anchor_{end}"])
        back = quaternions.conjugate(new["rotation"])
        turn = quaternions.multiply(back, old["rotation"])
        joint[f"anchor_{end}"] = quaternions.rotate(back, place - new["position"])
        joint[f"frame_{end}"] = quaternions.multiply(turn, joint[f"frame_{end}"])
        joint[end] = clusters.carriers[piece]
