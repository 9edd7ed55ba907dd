"""One Water in a World."""

import math
from typing import NamedTuple

import numpy as np

from ...errors import naming
from ...geometry import quaternions
from ...model import Event, Water
from ..constants import REFERENCE_GRAVITY
from ..events.log import note
from ..forces.actor import Actor
from ..forces.loads import Loads, inverse_inertias
from ..layout import FIXED
from ..setting import Keyed, Setting
from ..state import State
from .floating import Fluid, push_of
from .grid import Grid
from .hulls import Hull, hull_of, solid_of
from .pressure import FLOATER, Hulls, Sea, press
from .ripples import Ripples, Swing
from .surface import Surface
from .waves import Waves

SPLASH_FALL = 0.02  # of a body's size: it must enter faster than after such a fall
MOST_HEAVE_MASS = 0.6  # of a body's own; it acts a tick late, so as much again would not settle
LOST_LIFT, MOST_RATE = 0.003, 8000.0  # a share, and the substeps a second that may go to it
FOLLOWED = 1.5  # wave heights: how far above its level a crest is looked for


class _Past(NamedTuple):
    swing: Swing
    drift: np.ndarray  # how far the current has gone. The grid goes with it, and jumps back.
    wet: np.ndarray | None  # by floater


class WaterActor(Actor):
    """It is also the Skin of its own surface."""

    def __init__(self, force: Water, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        self.id, self._key, self._scene = (
            force.id,
            f"water {force.id}",
            Keyed(setting.model, setting.tick),
        )
        self._turn = self.at("rotation", 0)
        self._axes = quaternions.to_matrix(self._turn)  # `vectors @ axes` are in the water's
        with naming(f'Water "{force.id}"'):
            self._grid = grid = Grid(force, self._gravity(0))
        self._waves, self._ripples = Waves(force, grid), Ripples(force, grid, setting.tick)
        self._surface = Surface(grid)
        self.faces: np.ndarray | None = self._surface.faces
        self.uvs: np.ndarray | None = self._surface.uvs
        self._inside = grid.inside.astype(np.float32)
        self._start = _Past(self._ripples.still, np.zeros(2), None)
        self._pack(bodies)

    def _pack(self, bodies: np.ndarray) -> None:
        rows, floaters, volumes, cell = [], [], [], self._grid.cell
        hulls: dict[int, Hull] = {}
        spans: dict[tuple, tuple] = {}
        vertices, triangles, ends = [np.zeros((0, 3))], [np.zeros((0, 3), int)], (0, 0)
        for row in np.flatnonzero(self.heeds[: len(self.setting.model.bodies)]):
            if not (solid := solid_of(self.setting.model.bodies[row])):
                continue
            if id(solid) not in hulls:
                hulls[id(solid)] = hull_of(solid, cell)
            hull, center = hulls[id(solid)], bodies["center"][row]
            if (key := (id(solid), *center)) not in spans:
                vertices.append(hull.vertices - center)
                triangles.append(hull.triangles)
                starts, ends = ends, (ends[0] + len(hull.vertices), ends[1] + len(hull.triangles))
                spans[key] = *zip(starts, ends, strict=True), max(hull.edge / 2 - cell, 0)
            rows.append(row)
            floaters.append(spans[key])
            volumes.append(hull.volume)
        self._rows, self._volumes = np.array(rows, int), np.array(volumes)
        self._floaters = np.zeros(len(rows), FLOATER)
        for column, name in enumerate(("vertices", "triangles", "blur") if rows else ()):
            self._floaters[name] = [each[column] for each in floaters]
        scratch = np.empty((max(map(len, vertices)), 4))
        self._hulls = Hulls(np.vstack(vertices), np.vstack(triangles).astype(np.int32), scratch)

    def act(self, loads: Loads) -> None:
        state, tick, grid = loads.state, loads.tick, self._grid
        past: _Past = state.memory.get(self._key, self._start)
        current, height = self.during("current", tick), self.during("wave_height", tick)
        swing, drift = past.swing, past.drift + current[:2] * loads.duration
        if (cells := np.round(drift / grid.steps) - np.round(past.drift / grid.steps)).any():
            swing = self._ripples.carried(swing, cells.astype(int))
        shift = self._shift(drift)

        centers = (loads.centers[self._rows] - self.during("position", tick)) @ self._axes
        radii, depth = loads.bodies["radius"][self._rows], self._depth(tick)
        crest = FOLLOWED * height + float(swing.heights.max())
        near = (centers[:, 2] - radii < crest) & (centers[:, 2] + radii > -depth - crest)
        near &= (abs(centers[:, :2]) - radii[:, None] < -grid.corner).all(axis=1)
        near = np.flatnonzero(near)
        rows, floaters = self._rows[near], self._floaters[near]
        reach = np.maximum(radii[near] - centers[near, 2] + crest, floaters["blur"])
        layers = grid.layers_to(reach.max()) if len(near) else 0

        fields = np.zeros((1, layers, *grid.shape), np.float32)
        if height and layers:
            since = drift - current[:2] * loads.duration / 2 - shift
            fields = self._waves.at(loads.time + loads.duration / 2, height, since, layers)
        sources = np.zeros(fields.shape[1:], np.float32)
        (x, y), (step_x, step_y) = grid.corner + shift, grid.steps
        sea = Sea(fields, sources, self._inside, x, y, step_x, step_y, grid.cell, depth)
        floaters["center"] = centers[near]
        floaters["rotation"] = quaternions.multiply(
            quaternions.conjugate(self._turn), loads.rotations[rows]
        )
        flow = (self.at("position", tick + 1) - self.at("position", tick)) / loads.duration
        flow = flow @ self._axes + current
        moving = (loads.bodies["motion"][rows] != FIXED)[:, None]

        def sweep(velocities: np.ndarray, spins: np.ndarray, stirs: bool) -> None:
            floaters["velocity"] = (velocities[rows] * moving) @ self._axes - flow
            floaters["spin"] = (spins[rows] * moving) @ self._axes
            press(floaters, self._hulls, sea, stirs)

        # Like the loads, ripples are half a tick ahead, so this moment's speeds are their mean.
        if self.force.ripples and (layers or swing is not self._ripples.still):
            sweep(loads.bodies["velocity"], loads.bodies["spin"], True)
            swing, pressures = self._ripples.advance(swing, sources)
            fields[0] += pressures
        sweep(loads.velocities, loads.spins, False)

        touching = floaters["inside"] > 0
        wet = np.zeros(len(self._rows), bool)
        wet[near[touching]] = True
        if past.wet is not None:
            for i in np.flatnonzero(touching & ~past.wet[near]):
                self._splash(loads, near[i], floaters[i])
        state.memory[self._key] = _Past(swing, drift, wet)
        if (pushed := touching & loads.dynamic[rows]).any():
            self._push(loads, rows[pushed], floaters[pushed])

    def _push(self, loads: Loads, rows: np.ndarray, sums: np.ndarray) -> None:
        tick, axes = loads.tick, self._axes
        fluid = Fluid(self.during("density", tick), self.during("drag", tick), self._gravity(tick))
        inverses = axes.T @ inverse_inertias(loads.bodies, rows, loads.rotations[rows]) @ axes
        lightness = loads.bodies["inverse_mass"][rows].max(axis=1)
        least = 1e-9 * sums["area"]
        areas, volumes = sums["waterplane"][:, 0].clip(least), sums["lift"][:, 2].clip(least**1.5)
        firmness = self._ripples.firmness(areas, volumes)
        force, torque, drag, spin_drag = push_of(
            sums, lightness, inverses, firmness.imag / 2, fluid, loads.duration
        )
        # As much added mass as takes back what its own ripples add to the rate of its bobbing.
        masses = 1 / np.maximum(lightness, 1 / (fluid.density * volumes + 1e-300))
        masses *= firmness.real.clip(0, MOST_HEAVE_MASS)
        force[:, 2] -= masses * (loads.bodies["acceleration"][rows] @ axes[:, 2])
        # The solver damps a lift within each substep, but not the load that it bears.
        borne = 1 - fluid.gravity / np.maximum(force[:, 2] * lightness, fluid.gravity + 1e-300)
        rates = np.minimum(drag * lightness * borne / (2 * LOST_LIFT), MOST_RATE)
        loads.bodies["wanted_rate"][rows] = np.maximum(loads.bodies["wanted_rate"][rows], rates)
        loads.push(rows, force @ axes.T, torque @ axes.T, drag=drag, spin_drag=spin_drag)

    def _splash(self, loads: Loads, floater: int, sums: np.void) -> None:
        """If the body that has just got wet came down through the surface."""
        row, arm = self._rows[floater], sums["keel"] / (sums["keel_weight"] or 1)
        speed = (sums["flow"] / sums["area"] - sums["velocity"] - np.cross(sums["spin"], arm))[2]
        size = loads.bodies["size"][row]
        if speed < math.sqrt(2 * REFERENCE_GRAVITY * SPLASH_FALL * size):
            return
        if (ago := sums["deepest"] / speed) > 3 * loads.duration:
            return
        back = sums["velocity"] * (-ago, -ago, 0) + (0, 0, sums["deepest"] / 2)
        place = sums["center"] + arm + back
        place = self.during("position", loads.tick) + self._axes @ place
        # It must bring about half its own volume of water up to its speed.
        body, lightness = self.setting.model.bodies[row], loads.bodies["inverse_mass"][row].max()
        water = self.during("density", loads.tick) * self._volumes[floater] / 2
        note(
            loads.state,
            Event(
                max(float(loads.time + loads.duration / 2 - ago), 0.0),
                "splash",
                self.id,
                body_b=body.id,
                surface_b=body.material.surface,
                place=tuple(place.tolist()),
                normal=tuple(self._axes[:, 2].tolist()),
                impulse=float(speed * water / (1 + water * lightness * loads.dynamic[row])),
                speed=float(speed),
            ),
        )

    def vertices(self, state: State) -> np.ndarray:
        past: _Past = state.memory.get(self._key, self._start)
        tick, heights, shift = state.tick, past.swing.heights, self._shift(past.drift)
        if height := self.at("wave_height", tick):
            time = tick * self.setting.tick
            heights = heights + self._waves.at(time, height, past.drift - shift, 1, False)[0, 0]
        depth = self.at("depth", tick) or math.inf
        return self._surface.vertices(heights, shift, depth) @ self._axes.T + self.at(
            "position", tick
        )

    def _shift(self, drift: np.ndarray) -> np.ndarray:
        return drift - np.round(drift / self._grid.steps) * self._grid.steps

    def _depth(self, tick: int) -> float:
        return float(self.during("depth", tick) or math.inf)

    def _gravity(self, tick: int) -> float:
        return max(-float(self._scene.during("gravity", tick) @ self._axes[:, 2]), 0.0)
