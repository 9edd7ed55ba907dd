"""The whole scene."""

from collections import Counter
from dataclasses import KW_ONLY, dataclass

from ..errors import KilnError
from . import limits
from .bodies import Body
from .cameras import Camera
from .characters import Character
from .forces import Force
from .glue import Glue, check_glues
from .joints import Joint
from .shapes import Mesh, children_of
from .softs import Soft, check_softs
from .triggers import Release, Trigger
from .values import (
    Checked,
    Track,
    Vec3,
    between,
    checked,
    flag,
    instance,
    integer,
    keyable,
    one_of,
    optional,
    positive,
    tuple_of,
    vector,
)

# The tolerance of each quality, as a share of a body's size.
QUALITIES = {"draft": 0.02, "normal": 0.002, "exact": 0.0004}


@dataclass(frozen=True, eq=False)
class Model(Checked):
    """All that the solver, the checks and the exporters see. Time is zero on `frame_start`."""

    bodies: tuple[Body, ...] = checked(tuple_of(instance(Body)))
    joints: tuple[Joint, ...] = checked(tuple_of(instance(Joint)), ())
    _: KW_ONLY
    forces: tuple[Force, ...] = checked(tuple_of(instance(Force)), ())
    triggers: tuple[Trigger, ...] = checked(tuple_of(instance(Trigger)), ())
    releases: tuple[Release, ...] = checked(tuple_of(instance(Release)), ())
    cameras: tuple[Camera, ...] = checked(tuple_of(instance(Camera)), ())
    glues: tuple[Glue, ...] = checked(tuple_of(instance(Glue)), ())
    softs: tuple[Soft, ...] = checked(tuple_of(instance(Soft)), ())
    gravity: Vec3 | Track = checked(keyable(vector), (0.0, 0.0, -9.81))
    frame_rate: float = checked(between(0.01, 1e6), 24.0)
    frame_start: int = checked(integer, 1)
    frame_end: int = checked(integer, 250)
    quality: str = checked(one_of(QUALITIES), "normal")
    tolerance: float | None = checked(optional(positive), None)  # meters; overrides `quality`
    sleep: bool = checked(flag, True)

    @property
    def frame_count(self) -> int:
        return self.frame_end - self.frame_start + 1

    @property
    def layers(self) -> tuple[str, ...]:
        """Every layer that a body or a soft thing is on, in order of first use."""
        used = [*(body.layers for body in self.bodies), *(soft.layers for soft in self.softs)]
        return tuple(dict.fromkeys(name for names in used for name in names))

    def _subject(self) -> str:
        return "Scene"

    def _check_together(self) -> None:
        if self.frame_count < 1:
            raise KilnError(f"frames run from {self.frame_start} back to {self.frame_end}")
        self._check_sizes()
        for noun in "bodies", "joints", "forces", "triggers", "releases", "cameras", "glues":
            for name, uses in Counter(item.id for item in getattr(self, noun)).most_common(1):
                if uses > 1:
                    raise KilnError(f'{uses} {noun} are called "{name}"; give each its own id')
        for name in {c.id for c in self.cameras} & {body.id for body in self.bodies}:
            raise KilnError(f'a camera and a body are called "{name}"; give each its own id')
        self._check_names()
        check_softs(self.softs, self.bodies)
        check_glues(self.glues, self.bodies)
        for character in (force for force in self.forces if isinstance(force, Character)):
            character.check_body(next(body for body in self.bodies if body.id == character.body))

    def _check_names(self) -> None:
        known = {
            "body": {None, *(body.id for body in self.bodies)},
            "trigger": {None, *(trigger.id for trigger in self.triggers)},
        }
        for noun, wanted, uses in (
            ("body", "body", ((body.id, other) for body in self.bodies for other in body.ignores)),
            ("joint", "body", ((j.id, end) for j in self.joints for end in (j.body_a, j.body_b))),
            ("force", "body", ((force.id, force.body) for force in self.forces)),
            ("force", "trigger", ((force.id, force.trigger) for force in self.forces)),
            ("camera", "body", ((c.id, n) for c in self.cameras for n in (c.body, c.target_body))),
            ("trigger", "body", ((trigger.id, trigger.body) for trigger in self.triggers)),
            ("glue", "body", ((g.id, body) for g in self.glues for body in g.bodies)),
            ("release", "body", ((r.id, body) for r in self.releases for body in r.bodies)),
            ("release", "trigger", ((release.id, release.trigger) for release in self.releases)),
        ):
            for user, name in uses:
                if name not in known[wanted]:
                    raise KilnError(f'{noun} "{user}" names "{name}", which is not a {wanted}')

    def _check_sizes(self) -> None:
        shapes = {id(body.shape): body.shape for body in self.bodies}.values()
        meshes = {part for s in shapes for part, _, _ in children_of(s) if isinstance(part, Mesh)}
        for noun, count, limit in (
            ("bodies", len(self.bodies), limits.MAX_BODIES),
            ("joints", len(self.joints), limits.MAX_JOINTS),
            ("triangles", sum(len(mesh.triangles) for mesh in meshes), limits.MAX_TRIANGLES),
            ("frames", self.frame_count, limits.MAX_FRAMES),
            ("collision layers", len(self.layers), limits.MAX_LAYERS),
        ):
            if count > limit:
                raise KilnError(f"it has {count:,} {noun}, and the limit is {limit:,}; use fewer")
