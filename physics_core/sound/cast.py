"""The bodies of a Model as things that sound, and where each is on every frame."""

from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..clips.timing import sampled
from ..geometry import quaternions
from ..model import Events, Material, Model, Track
from ..model.mass import mass_properties
from .solids import Solid, solid_of
from .substances import SUBSTANCES, substance_name
from .voices import Voice

if TYPE_CHECKING:
    from ..engine.queries.replay import Replay


class Cast:
    """Bodies go by their rows in the Model, and frames count from the motion's first."""

    def __init__(self, model: Model, motion: Any) -> None:
        self.model, self.bodies, self._motion = model, model.bodies, motion
        self.frames, self.frame_rate = len(motion.positions), motion.frame_rate
        self.rows = {body.id: row for row, body in enumerate(model.bodies)}
        self._skipped = motion.frame_start - model.frame_start
        self.scene_times = (self._skipped + np.arange(self.frames)) / model.frame_rate
        self.dynamic = np.array([body.ever_dynamic for body in model.bodies], bool)
        self.masses = np.array(
            [mass_properties(body).mass if body.ever_dynamic else np.inf for body in model.bodies]
        )
        self._solid, self._voice = cache(solid_of), cache(self._make_voice)
        self._name = cache(substance_name)
        self._find_wholes(motion.events)

        # Each body's column of poses. Those that never move have one row, which is broadcast.
        columns = {body: column for column, body in enumerate(motion.bodies)}
        self._poses = [
            tuple(
                baked[:, columns[body.id]]
                if body.id in columns
                else sampled(own, self.scene_times if isinstance(own, Track) else np.zeros(1))
                for own, baked in (
                    (body.position, motion.positions),
                    (body.rotation, motion.rotations),
                )
            )
            for body in model.bodies
        ]
        self._baked = [(self.rows[b], i) for b, i in columns.items() if b in self.rows]
        self._keyed = [
            row
            for row, body in enumerate(model.bodies)
            if body.id not in columns and max(map(len, self._poses[row])) > 1
        ]
        self._starts = [np.array([pose[k][0] for pose in self._poses]) for k in (0, 1)]

    def _find_wholes(self, events: Events) -> None:
        self._whole, self._breaks = np.arange(len(self.bodies)), np.zeros(len(self.bodies))
        self._is_intact = np.zeros(len(self.bodies), bool)
        for glue in (glue for glue in self.model.glues if glue.intact):
            rows = [self.rows[name] for name in glue.bodies]
            times = events.where("break", source=glue.id).records["time"]
            self._whole[rows], self._is_intact[rows[0]] = rows[0], True
            self._breaks[rows] = times.min(initial=np.inf)

    def whole(self, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        """A piece sounds as its intact form until that breaks. A row of -1 is no body."""
        return np.where((rows >= 0) & (times < self._breaks[rows]), self._whole[rows], rows)

    def lasts_until(self, row: int) -> float:
        return float(self._breaks[row]) if self._is_intact[row] else np.inf

    def present(self, frame: int) -> np.ndarray:
        """Which bodies there are: an intact form, or else its pieces."""
        return self._is_intact == (frame < self._breaks * self.frame_rate)

    def poses(self, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Of all bodies."""
        positions, rotations = (start.copy() for start in self._starts)
        rows, columns = np.array(self._baked, int).reshape(-1, 2).T
        positions[rows] = self._motion.positions[frame, columns]
        rotations[rows] = self._motion.rotations[frame, columns]
        for row in self._keyed:
            positions[row], rotations[row] = (p[min(frame, len(p) - 1)] for p in self._poses[row])
        return positions, rotations

    def in_body(
        self, row: int, times: np.ndarray, places: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points and directions of the world, in a body's axes on the nearest frames."""
        frames = np.rint(times * self.frame_rate).astype(int)
        position, rotation = (p[frames.clip(0, len(p) - 1)] for p in self._poses[row])
        back = quaternions.conjugate(rotation)
        return quaternions.rotate(back, places - position), quaternions.rotate(back, normals)

    @cached_property
    def replay(self) -> "Replay":
        from ..engine.queries.replay import Replay  # loads Numba

        return Replay(self.model)

    def show(self, frame: int) -> "Replay":
        self.shown = self.present(frame)
        self.replay.show(max(self._skipped + frame, 0), *self.poses(frame))
        return self.replay

    def solid(self, row: int) -> Solid:
        return self._solid(self.bodies[row].shape, bool(self.dynamic[row]))

    def voice(self, row: int, surface: str) -> Voice:
        """`surface` is the id of the part or face that was touched."""
        body = self.bodies[row]
        material = body.material
        if surface and surface != material.surface:
            material = self._materials.get(surface, material)
        return self._voice(body.shape, bool(self.dynamic[row]), self._name(material))

    @cached_property
    def _materials(self) -> dict[str, Material]:
        return {material.surface: material for material in self.replay.materials}

    def _make_voice(self, shape: Any, dynamic: bool, substance: str) -> Voice:
        return Voice(self._solid(shape, dynamic), SUBSTANCES[substance], fixed=not dynamic)
