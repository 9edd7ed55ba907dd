"""The World: a Model in motion."""

import math
import weakref
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..errors import KilnError, naming
from ..geometry import quaternions
from ..model import Body, Events, Model, Sphere, Water
from ..model.values import vector
from .animation import Animation
from .collision.broad_phase import BroadPhase
from .collision.pairs import no_contacts
from .constants import MAX_TICK
from .events import log
from .events.crossings import paths_between
from .events.releases import Releases
from .events.triggers import Watcher
from .forces import Forces
from .islands.sleep import SLEEP_TIME
from .layout import ASLEEP
from .native.records import copied
from .native.team import Team
from .packing.bodies import origins, pack_bodies
from .packing.joints import pack_joints
from .packing.shapes import ShapePacker
from .review import ContactArrays, ContactCallback, gather
from .rigging import Rigging
from .setting import Setting
from .state import State
from .ticker import Ticker

if TYPE_CHECKING:
    from .breaking import Breaker
    from .queries import Queries

FINE_TICK = 1 / 47  # seconds; above Draft, rates must follow errors more closely than MAX_TICK lets
NOBODY = "/#nobody"
MIN_DURATION = 8.0  # seconds; a shorter bake sleeps no more readily than one this long


class Skin(Protocol):
    """A mesh that the World moves. A Clip records it as a Deformation."""

    id: str
    faces: np.ndarray | None
    uvs: np.ndarray | None

    def vertices(self, state: State) -> np.ndarray: ...


class World:
    """Steps a Model frame by frame. Its arrays have a row for each body, in the Model's order."""

    def __init__(self, model: Model, *, threads: int | None = None) -> None:
        wet = any(isinstance(force, Water) for force in model.forces)
        if (model.softs or wet) and not model.bodies:  # the tables need a row
            model = replace(model, bodies=(Body(NOBODY, Sphere(1.0), type="fixed", layers=()),))
        if not model.bodies:
            raise KilnError("There are no bodies to simulate; add one first")
        if threads is not None and threads < 1:
            raise KilnError(f"Threads is {threads}; make it 1 or more")
        self.model = model
        self.skins: list[Skin] = []
        longest = MAX_TICK if model.quality == "draft" and not model.tolerance else FINE_TICK
        if wet:
            from .water import longest_tick

            longest = min(longest, longest_tick(model))
        if model.softs:
            from .soft.system import Softs, tick_rate

            longest = min(longest, 1 / tick_rate(model))
        self._ticks = math.ceil(1 / model.frame_rate / longest)
        tick = 1 / model.frame_rate / self._ticks

        packer = ShapePacker()
        bodies, packed = pack_bodies(model, packer)
        volumes = [(trigger, packer.shape(trigger.shape)) for trigger in model.triggers]
        forces, assemblies = Forces, []
        if model.glues:
            from . import breaking  # loads SciPy's solvers

            forces = breaking.GluedForces
            assemblies = [breaking.Assembly(glue, model, packer) for glue in model.glues]
        shapes, (joints, keys) = packer.finish(), pack_joints(model, bodies)
        self._animation = Animation(model, packed, shapes, tick)
        world = weakref.proxy(self)  # a cycle would keep all its arrays until a full collection
        setting = self._setting = Setting(
            model, tick, shapes, packer.materials, lambda: world.queries
        )
        self._watchers = [Watcher(trigger, shape, setting, bodies) for trigger, shape in volumes]
        self._releases = Releases(setting, self._animation)
        self._forces = forces(setting, bodies, self._releases)
        self.skins += self._forces.waters
        self._can_break = any(joint.break_force or joint.break_torque for joint in model.joints)
        self._animation.start(bodies)
        self._state = State(0, bodies, joints, no_contacts())
        if model.softs:
            self._softs = Softs(
                setting, self._animation, self._state, assemblies, Team(threads).size
            )
            self._forces.coupled = self._softs.advance
            self.skins += self._softs.skins

        # What sleep holds back would not have added up to one tolerance by the end.
        duration = max(model.frame_count / model.frame_rate, MIN_DURATION)
        self.stillness = stillness = SLEEP_TIME / duration if model.sleep else 0.0
        team = self._team = Team(threads)
        rigging = Rigging(model, keys, tick)
        animation = self._animation

        def new_ticker(first: State, broad: BroadPhase) -> Ticker:
            return Ticker(first, broad, shapes, animation, rigging, team, tick, stillness)

        self._breaker: Breaker | None = None
        if model.glues and isinstance(self._forces, breaking.GluedForces):
            self._breaker = self._forces.glue(assemblies, self._state, new_ticker)
        self._ticker = self._breaker or new_ticker(self._state, BroadPhase(bodies))

    def step(self, on_contacts: ContactCallback | None = None) -> None:
        """Moves on by one frame. If the callback fails, the World is left as it was."""
        checkpoint = self.save() if on_contacts else None
        try:
            for _ in range(self._ticks):
                self._advance(on_contacts)
        except BaseException:
            if checkpoint:
                self.restore(checkpoint)
            raise
        if self._state.memory.get("pushes"):
            self._state.memory["pushes"] = []

    def _advance(self, on_contacts: ContactCallback | None) -> None:
        """Makes one tick. If a waiting body is hit in it, it is made again with that body free."""
        releases, tick = self._releases, self._setting.tick
        releases.follow_triggers(self._state)
        checkpoint = self.save() if releases.is_listening else None
        acting = self._forces.apply(self._state)
        start = copied(self._state.bodies) if checkpoint or self._watchers else None
        apart = self._apart.bodies if self._breaker and self._watchers else None
        state = self._state = self._ticker.advance(self._state, on_contacts)
        impacts = log.take_impacts(state, tick)
        if self._can_break:
            log.note_breaks(state, self._setting)
        for actor in acting:
            actor.follow(state)
        if start is not None:
            paths = paths_between(start, state.bodies, impacts, (state.tick - 1) * tick, tick)
            if checkpoint and (hits := releases.hits_during(start, state, paths, impacts)):
                self.restore(checkpoint)
                releases.hit(self._state, hits)
                return self._advance(on_contacts)
            if apart is not None:
                start, state = apart, self._apart
                paths = paths_between(
                    start, state.bodies, impacts[:0], (state.tick - 1) * tick, tick
                )
            for watcher in self._watchers:
                watcher.watch(start, state, paths)

    def apply_force(self, body: str, force: ArrayLike, at: ArrayLike | None = None) -> None:
        """Pushes during the next step, on the point that is now `at`, or the center of mass."""
        row, force, arm = self._aim(body, "force", force, at)
        anchor = quaternions.rotate(quaternions.conjugate(self._apart.bodies["rotation"][row]), arm)
        self._state.memory.setdefault("pushes", []).append((row, force, anchor, np.zeros(3)))

    def apply_torque(self, body: str, torque: ArrayLike) -> None:
        """Turns during the next step."""
        row, torque, zero = self._aim(body, "torque", torque, None)
        self._state.memory.setdefault("pushes", []).append((row, zero, zero, torque))

    def apply_impulse(self, body: str, impulse: ArrayLike, at: ArrayLike | None = None) -> None:
        """Strikes at once, at a point or through the center of mass."""
        row, impulse, arm = self._aim(body, "impulse", impulse, at)
        self._forces.strike(
            self._state, np.array([row]), impulse[None], np.cross(arm, impulse)[None]
        )

    def _aim(
        self, body: str, name: str, value: ArrayLike, at: ArrayLike | None
    ) -> tuple[int, np.ndarray, np.ndarray]:
        """A body's row, a checked vector, and the arm from its center of mass to a point."""
        if not isinstance(body, str) or body not in self._setting.rows:
            raise KilnError(f"{body!r:.40} is not a body; give the id of one")
        row = self._setting.rows[body]
        if not self.model.bodies[row].ever_dynamic:
            raise KilnError(f'Body "{body}" is never dynamic, so nothing can push it; make it so')
        center = self._apart.bodies["position"][row]
        with naming(f'The {name} on "{body}"'):
            return (
                row,
                np.array(vector(value)),
                np.array(vector(center if at is None else at)) - center,
            )

    def save(self) -> State:
        """A checkpoint, from which `restore` goes on to the same bits."""
        return self._state.copy()

    def restore(self, checkpoint: State) -> None:
        self._state = checkpoint.copy()
        self._releases.recall(self._state.memory)

    def _soft_results(self, meshes: tuple) -> tuple[tuple, tuple[str, ...]]:
        """A Clip's Deformations with the tears in them, and what to say of the soft things."""
        if not self.model.softs:
            return meshes, ()
        softs, state = self._softs, self._state
        torn = (replace(mesh, **softs.torn(state, mesh.id, mesh.positions)) for mesh in meshes)
        return tuple(torn), softs.warnings(state)

    @property
    def events(self) -> Events:
        """All that has happened so far."""
        return log.gathered(self._state, self._setting)

    @property
    def contacts(self) -> ContactArrays:
        """As the last step left them."""
        state = self._state
        pairs = np.arange(len(state.contacts.keys))
        return gather(state.bodies, state.contacts, pairs, state.tick * self._setting.tick)

    @cached_property
    def queries(self) -> "Queries":
        from .queries import Queries

        return Queries(
            self.model,
            self._setting.shapes,
            self._setting.materials,
            self._animation,
            lambda: self._apart,
            self._team.size,
        )

    @property
    def frame(self) -> int:
        return self.model.frame_start + self._state.tick // self._ticks

    @property
    def positions(self) -> np.ndarray:
        """Of the bodies' origins."""
        return origins(self._apart.bodies[:-1])

    @property
    def rotations(self) -> np.ndarray:
        return self._column("rotation")

    @property
    def velocities(self) -> np.ndarray:
        """Of the centers of mass."""
        return self._column("velocity")

    @property
    def spins(self) -> np.ndarray:
        return self._column("spin")

    @property
    def vertices(self) -> dict[str, np.ndarray]:
        """Of each mesh that changes shape, by its id, in the world."""
        return {skin.id: skin.vertices(self._state) for skin in self.skins}

    @property
    def asleep(self) -> np.ndarray:
        return self._column("motion") == ASLEEP

    @property
    def animated(self) -> np.ndarray:
        return self._animation.is_animated(self._state.tick)

    @property
    def overlaps(self) -> np.ndarray:
        """Each awake body's deepest, less what it started with; counted on the smaller of two."""
        return self._column("overlap")

    @property
    def joint_gaps(self) -> np.ndarray:
        return self._column("joint_gap")

    @property
    def excesses(self) -> np.ndarray:
        """The overlap or joint gap of each body that misses the tolerance, or else zero."""
        return self._column("excess")

    @property
    def break_times(self) -> np.ndarray:
        """For each joint, in seconds from the first frame; infinite while it is whole."""
        joints = self._state.joints.joints
        return np.where(joints["broken"], joints["lifetime"], np.inf)

    def _column(self, name: str) -> np.ndarray:
        return self._apart.bodies[name][:-1].copy()

    @property
    def _apart(self) -> State:
        """With each glued piece in its own row, and not merged into its cluster."""
        return self._breaker.carriers.apart(self._state) if self._breaker else self._state
