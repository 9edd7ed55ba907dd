"""One tick: the span for which pairs and islands hold, and after which errors are judged."""

from collections.abc import Callable

import numpy as np

from . import islands, rates
from .animation import Animation
from .collision import broad_phase
from .collision.broad_phase import BroadPhase, contacts_for, no_contacts, without
from .collision.narrow_phase import NarrowPhase
from .constants import IMPACT
from .dynamics.solver import Solver
from .islands import ISLAND, LINK
from .layout import ANIMATED, ASLEEP, AWAKE, Contacts, Joints, Shapes
from .native.records import as_bytes, copied
from .native.team import Team
from .state import State

SLEEP_TIME = 0.4  # seconds for which an island must keep still
MAX_RESTARTS = 3  # of a tick, for contacts that nobody saw coming


class Ticker:
    """Makes each State from the last. It keeps only working memory from one tick to the next."""

    def __init__(
        self,
        shapes: Shapes,
        animation: Animation,
        excluded: np.ndarray,
        bodies: int,
        team: Team,
        tick: float,
        stillness: float,
    ) -> None:
        """An island that moves by under `stillness` tolerances in SLEEP_TIME falls asleep."""
        self._shapes, self._animation = shapes, animation
        self._tick, self._stillness = tick, stillness
        self._broad, self._narrow = BroadPhase(excluded), NarrowPhase(shapes, team)
        self._solver = Solver(bodies, bool(shapes.materials["restitution"].any()), team)
        self._spare = no_contacts()
        self.choose: Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]] = rates.choose

    def advance(self, before: State) -> State:
        """The next State. The memory of `before` is used again in the call after this one."""
        start = copied(before.bodies)
        self._animation.steer(start, before.tick)
        motion = start["motion"]
        contacts, joints = before.contacts, before.joints
        if ((motion == AWAKE) | (motion == ANIMATED) | start["jumped"] | start["disturbed"]).any():
            broad_phase.predict_bounds(start, contacts.pairs, self._shapes.nodes, self._tick)
            for restarts in range(MAX_RESTARTS + 1):
                bodies, joints = copied(start), Joints(*map(copied, before.joints))
                keys = self._broad.update(bodies, before.contacts.pairs)
                contacts = contacts_for(keys, bodies, before.contacts, self._tick, self._spare)
                self._spare = contacts
                table = self._run(before, bodies, contacts, joints)
                if restarts == MAX_RESTARTS or not self._was_surprised(start, bodies, keys):
                    break
            self._settle(table, bodies)
            start, self._spare = bodies, before.contacts
        self._animation.arrive(start, before.tick + 1)
        return State(before.tick + 1, start, joints, contacts)

    def _run(
        self, before: State, bodies: np.ndarray, contacts: Contacts, joints: Joints
    ) -> np.ndarray:
        """Takes every island through the tick, again and finer where it misses the tolerance."""
        pairs = contacts.pairs
        self._wake(bodies, contacts, joints)
        of_pairs, of_joints = np.empty(len(pairs), np.int32), np.empty(len(joints.joints), np.int32)
        count = islands.group(
            bodies, pairs, joints.joints, np.arange(len(bodies)), of_pairs, of_joints
        )
        table = np.zeros(count, ISLAND)
        if bodies["jumped"].any():
            self._measure(table, bodies, contacts, joints)  # for the depths of stacks
            bodies["jumped"] = False
        islands.survey(table, bodies, contacts, joints.joints, self._tick)
        start, excused = copied(bodies), pairs["excused"].copy()

        steps, substeps = self.choose(table, self._tick)
        pending = np.ones(count, bool)
        for tries in range(1, rates.MAX_TRIES + 1):
            levels = np.append(np.where(pending, steps << 32 | substeps, 0), 0)  # island -1: none
            by_body, by_pair, by_joint = (
                levels[bodies["island"]],
                levels[of_pairs],
                levels[of_joints],
            )
            for level in np.unique(levels)[1:].tolist():
                members, own_pairs, own_joints = (
                    np.flatnonzero(of == level) for of in (by_body, by_pair, by_joint)
                )
                self._run_batch(
                    start,
                    bodies,
                    contacts,
                    joints,
                    members,
                    own_pairs,
                    own_joints,
                    *divmod(level, 2**32),
                )

            self._measure(table, bodies, contacts, joints)
            missed = rates.judge(table, steps, substeps, self._tick)
            if tries == rates.MAX_TRIES or not missed.any():
                break
            finer, subfiner = self.choose(table, self._tick)
            pending = missed & ((finer > steps) | (finer * subfiner > steps * substeps))
            if not pending.any():
                break
            steps, substeps = np.where(pending, finer, steps), np.where(pending, subfiner, substeps)

            again = np.append(pending, False)
            redone = np.flatnonzero(again[of_pairs])
            broad_phase.carry(redone, before.contacts, contacts, self._tick)
            pairs["excused"][redone] = excused[redone]
            for now, then, chosen in (
                (bodies, start, again[bodies["island"]]),
                (joints.joints, before.joints.joints, again[of_joints]),
                (joints.rows, before.joints.rows, again[of_joints].repeat(joints.joints["rows"])),
            ):
                as_bytes(now)[chosen] = as_bytes(then)[chosen]
        rates.remember(table, steps, substeps, self._tick)
        return table

    def _wake(self, bodies: np.ndarray, contacts: Contacts, joints: Joints) -> None:
        """Collides the pairs that are new, or that may wake a sleeper, and wakes those."""
        pairs, motion = contacts.pairs, bodies["motion"]
        fresh = np.flatnonzero(pairs["source"] < 0)
        self._narrow.collide(fresh, bodies, contacts, 0.0, 0.0)
        if (motion == ASLEEP).any():
            a, b = motion[pairs["a"]], motion[pairs["b"]]
            moving = (a == AWAKE) | (a == ANIMATED) | (b == AWAKE) | (b == ANIMATED)
            near = np.flatnonzero(moving & ((a == ASLEEP) | (b == ASLEEP)))
            self._narrow.collide(near, bodies, contacts, 0.0, self._tick)
            islands.wake(bodies, pairs, joints.joints, np.arange(len(bodies)))

    def _run_batch(
        self,
        start: np.ndarray,
        bodies: np.ndarray,
        contacts: Contacts,
        joints: Joints,
        members: np.ndarray,
        pairs: np.ndarray,
        own_joints: np.ndarray,
        steps: int,
        substeps: int,
    ) -> None:
        """Steps islands that have the same rates together, so that the solver's lanes are full."""
        guests = np.flatnonzero(bodies["motion"] == ANIMATED)
        if len(guests):
            links = (contacts.pairs, pairs), (joints.joints, own_joints)
            met = np.concatenate([table[end][chosen] for table, chosen in links for end in "ab"])
            guests = np.intersect1d(guests, met)
            as_bytes(bodies)[guests] = as_bytes(start)[guests]

        step = self._tick / steps
        self._solver.begin(bodies, np.concatenate([members, guests]), joints, own_joints)
        for done in range(steps):
            self._narrow.collide(pairs, bodies, contacts, done * step, step)
            self._solver.step(contacts, pairs, step, substeps)
        self._solver.end()
        self._narrow.collide(pairs, bodies, contacts, self._tick, step)

    def _measure(
        self, table: np.ndarray, bodies: np.ndarray, contacts: Contacts, joints: Joints
    ) -> None:
        links = np.empty(2 * (len(contacts.pairs) + len(joints.joints)), LINK)
        (heads, queue), sums = np.empty((2, len(bodies)), np.int32), np.empty(len(bodies))
        islands.measure(table, bodies, contacts, joints.joints, links, heads, queue, sums)

    def _was_surprised(self, start: np.ndarray, bodies: np.ndarray, keys: np.ndarray) -> bool:
        """Whether a body hit a sleeper, or one that it had no pair with. If so, `start` is told."""
        hit = bodies["disturbed"]
        start["disturbed"] |= hit
        strayed = np.empty(len(bodies))
        broad_phase.cover_paths(bodies, self._shapes.nodes, strayed)
        unpaired = without(self._broad.search(bodies), keys)
        if len(unpaired):
            found = contacts_for(
                np.sort(unpaired), bodies, no_contacts(), self._tick, no_contacts()
            )
            pairs, size = found.pairs, bodies["size"]
            self._narrow.collide(np.arange(len(pairs)), bodies, found, self._tick, 0.0)
            a, b = pairs["a"], pairs["b"]
            may_have_passed = strayed[a] + strayed[b] > np.minimum(size[a], size[b]) / 2
            if (
                may_have_passed | (pairs["overlap"] > IMPACT * rates.AIM * pairs["tolerance"])
            ).any():
                for name in "lower", "upper":
                    start[name] = bodies[name]
                start["rebounded"] |= bodies["rebounded"]
                return True
        return bool(hit.any())

    def _settle(self, table: np.ndarray, bodies: np.ndarray) -> None:
        islands.settle(table, bodies, self._tick, self._stillness)
        tired = (table["rest_time"] >= SLEEP_TIME) & ~table["driven"] & (self._stillness > 0)
        if tired.any():
            sleepers = np.append(tired, False)[bodies["island"]]
            bodies["motion"][sleepers] = ASLEEP
            for name in "velocity", "spin", "acceleration":
                bodies[name][sleepers] = 0
