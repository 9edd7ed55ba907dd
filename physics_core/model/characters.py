"""Characters that walk through a level as a game's would."""

import math
from dataclasses import dataclass

from ..errors import KilnError
from ..geometry import quaternions
from .bodies import Body
from .forces import Force
from .shapes import Capsule, children_of
from .values import ZERO, Track, Vec3, between, checked, flag, keyable, samples, vector

UPRIGHT = 0.999  # the cosine of a capsule's lean


@dataclass(frozen=True, eq=False, kw_only=True)
class Character(Force):
    """Walks its body, an upright capsule, toward `target`. Up is the world's Z.

    While it is on, nothing else moves that body, and to other bodies it is a wall.
    """

    target: Vec3 | Track = checked(keyable(vector), ZERO)  # in the world; its height is not used
    max_speed: float | Track = checked(keyable(between(0)), 5.0)
    step_height: float = checked(between(0), 0.35)
    slope_limit: float = checked(between(0, math.radians(89.01)), math.radians(45))
    push_force: float | Track = checked(keyable(between(0)), 500.0)  # the most, on a prop
    turns: bool = checked(flag, True)  # to face the way that it walks
    facing: float = checked(between(-7, 7), 0.0)  # the angle from X at which it looks at the start

    def _subject(self) -> str:
        return f'Character "{self.id}"'

    def _check_together(self) -> None:
        if self.body is None:
            raise KilnError("it has no body to move; pick one")

    def check_body(self, body: Body) -> None:
        if body.type != "dynamic":
            raise KilnError(f"{self._subject()}: its body must be dynamic on every frame")
        (shape, pose, _), *others = children_of(body.shape)
        if others or not isinstance(shape, Capsule):
            raise KilnError(f"{self._subject()}: its shape must be one capsule, with no parts")
        turn = quaternions.multiply(samples(body.rotation)[0], pose.rotation)
        if abs(quaternions.rotate(turn, (0, 0, 1))[2]) < UPRIGHT:
            raise KilnError(
                f"{self._subject()}: its capsule leans; stand it up, or change its axis"
            )
