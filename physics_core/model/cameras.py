"""Cameras that keep their target in sight."""

from dataclasses import KW_ONLY, dataclass

from .values import (
    UNTURNED,
    Checked,
    Quat,
    Track,
    Vec3,
    between,
    checked,
    flag,
    keyable,
    number,
    optional,
    positive,
    quaternion,
    text,
    tuple_of,
    vector,
)


@dataclass(frozen=True, eq=False)
class Camera(Checked):
    """Is drawn toward its target wherever a body that is never dynamic would come between them.

    It looks along its −Z, and has a column in the Clip, as a body does.
    """

    id: str = checked(text)
    position: Vec3 | Track = checked(keyable(vector))
    target: Vec3 | Track = checked(keyable(vector))
    _: KW_ONLY
    rotation: Quat | Track = checked(keyable(quaternion), UNTURNED)
    # The dynamic bodies in whose axes its pose and its target are given. None: the world.
    body: str | None = checked(optional(text), None)
    target_body: str | None = checked(optional(text), None)
    height: float = checked(number, 0.0)  # raises the target along the world's Z
    aim: bool = checked(flag, False)  # it looks at the target, upright, whatever its rotation
    radius: float = checked(positive, 0.2)  # the room that it keeps round itself
    ease: float = checked(between(0), 0.5)  # seconds that it takes to go in or out
    mask: tuple[str, ...] | None = checked(optional(tuple_of(text)), None)
    ignores: tuple[str, ...] = checked(tuple_of(text), ())  # bodies that hide nothing

    def _subject(self) -> str:
        return f'Camera "{self.id}"'
