"""One tick: the span for which pairs and islands hold, and after which errors are judged."""

from typing import NamedTuple

import numpy as np

from .animation import Animation
from .collision import bounds
from .collision.broad_phase import BroadPhase, ends, key, without
from .collision.convex import CONVEX
from .collision.narrow_phase import NarrowPhase
from .collision.pairs import PairTable, no_contacts
from .collision.tangles import NO_KEYS, untangle
from .constants import IMPACT
from .dynamics.solver import Solver
from .islands import errors, grouping, rates, sleep
from .joint_layout import Joints
from .layout import ANIMATED, ASLEEP, AWAKE, ISLAND, Contacts, Shapes
from .native.records import as_bytes, copied
from .native.team import Team
from .review import ContactCallback, review
from .rigging import Rigging
from .state import State

MAX_TRIES = 5  # of an island at a tick
MAX_RESTARTS = 3  # of a whole tick, for contacts that nobody saw coming


class _Batch(NamedTuple):
    """The rows of islands that have the same rates. Stepped together, they fill the lanes."""

    bodies: np.ndarray
    pairs: np.ndarray
    joints: np.ndarray


class Ticker:
    """Makes each State from the last. It keeps only working memory from one tick to the next."""

    def __init__(
        self,
        first: State,
        broad: BroadPhase,
        shapes: Shapes,
        animation: Animation,
        rigging: Rigging,
        team: Team,
        tick: float,
        stillness: float,
    ) -> None:
        """`tick` is in seconds. For `stillness`, see `sleep.settle`."""
        self._shapes, self._animation, self._team = shapes, animation, team
        self._tick, self._stillness = tick, stillness
        self._broad, self._narrow = broad, NarrowPhase(shapes, team)
        self._solver = Solver(len(first.bodies), bool(shapes.materials["restitution"].any()), team)
        self._rigging, self._holding, self._joint_keys = rigging, b"?", np.zeros(0, np.int64)
        self._spare, self._convex = no_contacts(), np.zeros(1, CONVEX)

    def advance(self, before: State, on_contacts: ContactCallback | None = None) -> State:
        """The next State. It takes over the memory of `before`, and of the State before that."""
        bodies, contacts, joints = before.bodies, before.contacts, before.joints
        self._on_contacts, self._time = on_contacts, before.tick * self._tick
        self._solver.bouncy |= on_contacts is not None
        self._animation.steer(bodies, before.tick)
        self._rigging.steer(joints, bodies, before.tick)
        self._note_joints(joints.joints, len(bodies) - 1)
        if (_is_moving(bodies["motion"]) | bodies["jumped"] | bodies["disturbed"]).any():
            threats, keys = np.zeros(len(bodies)), contacts.keys
            bounds.predict(bodies, contacts, self._shapes, self._convex, threats, self._tick)
            if self._rigging.groups is not None:
                keys = self._untangle(keys, bodies, self._rigging.groups, before.memory)
            for restarts in range(MAX_RESTARTS + 1):
                keys, joints = self._broad.update(bodies, keys), Joints(*map(copied, before.joints))
                pairs = self._pair_table(keys, bodies, before.contacts, self._spare)
                contacts = self._spare = pairs.contacts
                islands, start = self._run(bodies, pairs, joints, before.joints)
                if restarts == MAX_RESTARTS or not self._was_surprised(start, bodies, keys):
                    break
                bodies = start
            sleep.settle(islands, bodies, self._tick, self._stillness)
            self._spare = before.contacts
            self._rigging.let_go(before.joints.joints, joints.joints, bodies)
        self._animation.arrive(bodies, before.tick + 1)
        return State(before.tick + 1, bodies, joints, contacts, before.memory)

    def _note_joints(self, joints: np.ndarray, world: int) -> None:
        """A joint that does not hold ties the world to itself, which puts it in no island."""
        holds = joints["holds"]
        if (holding := holds.tobytes()) != self._holding:
            self._holding = holding
            self._joint_keys = key(*(np.where(holds, joints[end], world) for end in "ab"))
            self._broad.excluded = np.unique(self._rigging.exclusions(joints))

    def _untangle(
        self, keys: np.ndarray, bodies: np.ndarray, groups: np.ndarray, memory: dict
    ) -> np.ndarray:
        self._broad.tangled = memory.get("tangled", NO_KEYS)
        keys = untangle(keys, bodies, groups, self._broad, lambda k: self._try(k, bodies, 0.0))
        memory["tangled"] = self._broad.tangled
        return keys

    def _try(self, keys: np.ndarray, bodies: np.ndarray, time: float) -> np.ndarray:
        """Collides pairs that the solver does not have."""
        contacts = self._pair_table(keys, bodies, no_contacts(), no_contacts()).contacts
        self._collide(np.arange(len(keys)), bodies, contacts, time, 0.0)
        return contacts.pairs[: len(keys)]

    def _collide(
        self, pairs: np.ndarray, bodies: np.ndarray, contacts: Contacts, time: float, horizon: float
    ) -> None:
        self._narrow.collide(pairs, bodies, contacts, time, horizon)
        if self._on_contacts:
            review(self._on_contacts, bodies, contacts, pairs, self._time + time)

    def _pair_table(
        self, keys: np.ndarray, bodies: np.ndarray, old: Contacts, spare: Contacts
    ) -> PairTable:
        return PairTable(keys, bodies, self._shapes.materials, old, spare, self._tick, self._team)

    def _run(
        self, bodies: np.ndarray, pairs: PairTable, joints: Joints, old_joints: Joints
    ) -> tuple[np.ndarray, np.ndarray]:
        """Takes every island through the tick, again and finer where it misses the tolerance.

        Returns the islands, and the bodies as they were before they moved.
        """
        contacts = pairs.contacts
        motions = self._wake(bodies, pairs, joints)
        keys = np.concatenate([contacts.keys, self._joint_keys])
        of_bodies, of_keys = np.empty(len(bodies), np.int64), np.empty(len(keys), np.int64)
        count = grouping.group(keys, motions, np.arange(len(bodies)), of_bodies, of_keys)
        of_pairs, of_joints = of_keys[: len(contacts.keys)], of_keys[len(contacts.keys) :]
        bodies["island"], islands = of_bodies, np.zeros(count, ISLAND)
        everything = islands, bodies, contacts, joints.joints, motions, of_keys
        if bodies["jumped"].any():
            errors.measure(*everything)  # for the depths of stacks
        grouping.survey(*everything)
        rates.choose(islands, self._tick)

        start, animated = copied(bodies), np.flatnonzero(motions == ANIMATED)
        for tries in range(1, MAX_TRIES + 1):
            levels = np.zeros(count + 1, np.int64)  # the last is for island -1
            levels[:-1] = islands["steps"] << 32 | islands["substeps"] << 1 | islands["struck"]
            levels[:-1] *= islands["pending"]
            by_body, by_pair, by_joint = levels[of_bodies], levels[of_pairs], levels[of_joints]
            if tries > 1:
                as_bytes(bodies)[by_body > 0] = as_bytes(start)[by_body > 0]
                as_bytes(bodies)[animated] = as_bytes(start)[animated]
                self._rewind(bodies, pairs, by_pair > 0, joints, old_joints, by_joint > 0)
            for level in sorted(set(levels.tolist()) - {0}):
                batch = _Batch(
                    *(np.flatnonzero(by == level) for by in (by_body, by_pair, by_joint))
                )
                guests = self._guests(batch, animated, contacts)
                as_bytes(bodies)[guests] = as_bytes(start)[guests]
                island = islands[of_bodies[batch.bodies[0]]]
                self._run_batch(batch, guests, island, bodies, contacts, joints)
            errors.measure(*everything)
            if not rates.judge(islands, self._tick, tries < MAX_TRIES):
                break
        bodies["jumped"] = False
        return islands, start

    def _wake(self, bodies: np.ndarray, pairs: PairTable, joints: Joints) -> np.ndarray:
        """Collides the pairs that are new or have news, wakes sleepers, and returns the motions."""
        contacts, motions = pairs.contacts, bodies["motion"].copy()
        self._collide(pairs.fresh, bodies, contacts, 0.0, 0.0)
        asleep, animated = motions == ASLEEP, motions == ANIMATED
        if asleep.any() or animated.any():
            (a, b), moving = ends(contacts.keys), _is_moving(motions)
            news = animated[a] | animated[b] | asleep[a] & moving[b] | moving[a] & asleep[b]
            self._collide(np.flatnonzero(news), bodies, contacts, 0.0, self._tick)
            sleep.wake(bodies, contacts, joints.joints, np.arange(len(bodies)))
        return bodies["motion"].copy()

    def _rewind(
        self,
        bodies: np.ndarray,
        pairs: PairTable,
        of_pairs: np.ndarray,
        joints: Joints,
        old: Joints,
        of_joints: np.ndarray,
    ) -> None:
        pairs.reset(np.flatnonzero(of_pairs))
        self._collide(pairs.fresh[of_pairs[pairs.fresh]], bodies, pairs.contacts, 0.0, 0.0)
        of_rows = of_joints.repeat(joints.joints["rows"])
        as_bytes(joints.joints)[of_joints] = as_bytes(old.joints)[of_joints]
        as_bytes(joints.rows)[of_rows] = as_bytes(old.rows)[of_rows]

    def _guests(self, batch: _Batch, animated: np.ndarray, contacts: Contacts) -> np.ndarray:
        """The animated bodies that a batch meets. They move with each batch that does."""
        if not len(animated):
            return animated
        met = np.concatenate([contacts.keys[batch.pairs], self._joint_keys[batch.joints]])
        return np.intersect1d(animated, ends(met))

    def _run_batch(
        self,
        batch: _Batch,
        guests: np.ndarray,
        island: np.void,
        bodies: np.ndarray,
        contacts: Contacts,
        joints: Joints,
    ) -> None:
        """Takes a batch through the tick, at the rates of one of its islands."""
        steps, substeps = int(island["steps"]), int(island["substeps"])
        step = self._tick / steps
        self._solver.begin(
            bodies, batch.bodies, guests, joints, batch.joints, bool(island["struck"])
        )
        for done in range(steps):
            self._collide(batch.pairs, bodies, contacts, done * step, step)
            self._solver.step(contacts, batch.pairs, step, substeps)
        self._collide(batch.pairs, bodies, contacts, self._tick, step)

    def _was_surprised(self, start: np.ndarray, bodies: np.ndarray, keys: np.ndarray) -> bool:
        """Whether a body hit a sleeper, or one that it had no pair with. If so, `start` is told."""
        hit, strayed = bodies["disturbed"], np.empty(len(bodies))
        start["disturbed"] |= hit
        if bounds.cover_paths(bodies, self._shapes, self._convex, strayed):
            unpaired = np.sort(without(self._broad.search(bodies), keys))
            if len(unpaired) and self._have_met(unpaired, bodies, strayed):
                start["lower"], start["upper"] = bodies["lower"], bodies["upper"]
                start["rebounded"] |= bodies["rebounded"]
                return True
        return bool(hit.any())

    def _have_met(self, keys: np.ndarray, bodies: np.ndarray, strayed: np.ndarray) -> bool:
        pairs, (a, b) = self._try(keys, bodies, self._tick), ends(keys)
        may_have_passed = strayed[a] + strayed[b] > pairs["size"] / 2
        too_deep = pairs["overlap"] > IMPACT * rates.AIM * pairs["tolerance"]
        return bool((may_have_passed | too_deep).any())


def _is_moving(motions: np.ndarray) -> np.ndarray:
    return (motions == AWAKE) | (motions == ANIMATED)
