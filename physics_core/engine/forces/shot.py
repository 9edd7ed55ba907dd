"""A bullet, which is too fast to need a body."""

import numpy as np

from ...geometry import quaternions
from ...model import Event
from ..events.log import note
from ..state import State
from .actor import Actor, Strike


class ShotActor(Actor):
    def start(self, state: State, strike: Strike) -> None:
        muzzle, turn = self.pose_now(state)
        heading, time = quaternions.rotate(turn, (0, 0, 1)), state.tick * self.setting.tick
        end, source = muzzle + heading * self.at("range", state.tick), self.force.id
        hits = self.setting.queries().cast_ray(muzzle, end, find="bodies")
        met = np.flatnonzero(self.heeds[hits.bodies] & ~hits.inside)
        if not len(met):
            note(state, Event(time, "miss", source, place=tuple(end), normal=tuple(heading)))
            return
        hit, rows, size = hits[met[0]], hits.bodies[met[:1]], self.at("impulse", state.tick)
        arm, impulse = hit.point - state.bodies["position"][rows], heading[None] * size
        strike(rows, impulse, np.cross(arm, impulse))
        event = Event(time, "shot", source, hit.body, surface_a=hit.material.surface)
        note(state, event._replace(place=hit.point, normal=hit.normal, impulse=size))
