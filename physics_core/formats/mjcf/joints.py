"""Kiln's joints as MuJoCo's slides, hinges, balls, tendons, couplings and actuators."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...geometry import quaternions
from ...model import BallJoint, Joint, Pose, PulleyJoint, RackJoint
from ...model.poses import inside, inverse, pose_of
from ..linkage import TURNS, Linkage, X, Y, Z, nearest_turn
from ..losses import Losses
from ..names import Names
from ..stand_ins import as_six_axis
from .elements import add
from .tendons import Tendons
from .tree import Link

_NEAR = 1e-3  # meters or radians


class _Way(NamedTuple):
    number: int  # among the six freedoms
    freedom: Any
    line: np.ndarray  # in the axes of the body that hangs
    start: float


class Joints:
    def __init__(
        self,
        sections: dict[str, Element],
        bodies: dict[str | None, Element],
        linkage: Linkage,
        losses: Losses,
    ) -> None:
        self._sections, self._linkage, self._losses = sections, linkage, losses
        self._names = Names()
        self._tendons = Tendons(sections["tendon"], bodies, self._names)
        # Of each body: the names of its hinges or slides, and how they move it in the world.
        self._lines: dict[tuple[str | None, bool], list[tuple[str, np.ndarray]]] = defaultdict(list)

    def hang(self, link: Link, element: Element) -> None:
        """Gives a body's element the joints that move it in its parent."""
        given: Any = link.joint
        joint: Any = as_six_axis(given, lambda _: None)  # a ball keeps its cone here
        into_body = inverse(pose_of(link.body))
        a, b = (inside(into_body, frame) for frame in self._linkage.frames(joint))
        sign = 1 if link.body.id == joint.body_b else -1  # from B, the same steps are undone
        # Three hinges in a row blow up when two of them line up.
        is_ball = isinstance(given, BallJoint) or not any(turn.locked for turn in joint.turns)
        ways = _slides(joint, a, b) + ([] if is_ball else _turns(joint, a, b))
        if any(w.freedom.locked and abs(w.start - w.freedom.limits[0]) > _NEAR for w in ways):
            self._losses.add("Kept a joint's two frames as far apart as they start", joint.id)
        ways = [way for way in ways if not way.freedom.locked]
        steps = [self._step(joint, link, way, sign, len(ways) + is_ball > 1) for way in ways]
        if is_ball:
            steps.append(self._ball(given, joint, a, b, sign))
        for step in steps[::sign]:
            add(element, "joint", **step, pos=b.position)

    def _step(self, joint: Any, link: Link, way: _Way, sign: int, several: bool) -> dict[str, Any]:
        turns = way.number >= TURNS
        kind = "hinge" if turns else "slide"
        name = self._names.unique(joint.id + f" {kind} {'xyz'[way.number % TURNS]}" * several)
        line = quaternions.rotate(pose_of(link.body).rotation, sign * way.line)
        self._lines[link.body.id, turns].append((name, line))
        acting = self._acting(joint, way.freedom, way.number, "joint", name)
        return {"name": name, "type": kind, "axis": sign * way.line, "ref": way.start, **acting}

    def _ball(self, given: Any, joint: Any, a: Pose, b: Pose, sign: int) -> dict[str, Any]:
        name, has_cone = self._names.unique(joint.id), isinstance(given, BallJoint)
        if has_cone and given.swing_limit is not None:
            self._tendons.limit_cone(joint, given.swing_limit)
        for axis in [Z] if has_cone else (X, Y, Z):
            if limits := joint.turns[axis].limits:
                self._tendons.limit_turn(joint, axis, limits, self._losses.about(joint.id))
        drives = [
            self._linkage.drives(joint, turn, index, self._losses)
            for index, turn in enumerate(joint.turns, TURNS)
        ]
        friction = min(turn.friction for turn in joint.turns)
        # A ball's actuators measure its turn from the start, in the axes of the body that hangs.
        lines = sign * quaternions.to_matrix(b.rotation).T
        for noun in "motor", "spring":
            rests = [each[noun].rest if noun in each else 0.0 for each in drives]
            target = Pose(rotation=tuple(quaternions.from_rotation_vector(rests)))
            wanted = inside(inside(a, target), inverse(b))
            aims = sign * lines @ quaternions.to_rotation_vector(wanted.rotation)
            for each, line, aim in zip(drives, lines, aims, strict=True):
                if noun in each:
                    self._actuate(noun, replace(each[noun], rest=aim), "joint", name, gear=line)
        if any(turn.friction != friction for turn in joint.turns):
            self._losses.add("Gave a joint's three turns the least of their frictions", joint.id)
        return {"name": name, "type": "ball", "frictionloss": friction or None}

    def _acting(self, joint: Joint, freedom: Any, index: int, tag: str, name: str) -> dict:
        """The attributes of a joint or a tendon. What they cannot say goes into actuators."""
        attributes = {"range": None if freedom.locked else freedom.limits}
        for noun, drive in self._linkage.drives(joint, freedom, index, self._losses).items():
            if noun == "friction":
                attributes["frictionloss"] = drive.max_force
            elif noun == "spring" and not drive.speed and drive.max_force is None:
                rest = {"springlength" if tag == "tendon" else "springref": drive.rest}
                attributes |= {"stiffness": drive.stiffness, "damping": drive.damping, **rest}
            else:
                self._actuate(noun, drive, tag, name)
        return attributes

    def _actuate(self, noun: str, drive: Any, tag: str, name: str, gear: Any = None) -> None:
        """It acts at a control of zero, and the control adds to its target or its speed."""
        if drive.max_force == 0:
            return
        push = drive.stiffness * drive.rest + drive.damping * drive.speed
        add(
            self._sections["actuator"],
            "general",
            name=self._names.unique(f"{name} {noun}"),
            **{tag: name},
            gear=gear,
            gainprm=drive.stiffness or drive.damping,
            biastype="affine",
            biasprm=(push, -drive.stiffness, -drive.damping),
            forcerange=drive.max_force and (-drive.max_force, drive.max_force),
        )

    def tie(self, joint: Any) -> None:
        """A distance joint or a pulley."""
        name = self._names.unique(joint.id)
        a, b = (joint.body_a, joint.frame_a.position), (joint.body_b, joint.frame_b.position)
        at_a, at_b = (frame.position for frame in self._linkage.frames(joint))
        rope: Any = joint
        if isinstance(joint, PulleyJoint):
            branches, ratio = [(a, (None, rope.pulley_a)), ((None, rope.pulley_b), b)], rope.ratio
            length = math.dist(at_a, rope.pulley_a) + ratio * math.dist(at_b, rope.pulley_b)
        else:
            branches, ratio, length = [(a, b)], 1.0, math.dist(at_a, at_b)
        self._tendons.add(name, branches, ratio, **self._acting(joint, joint, 0, "tendon", name))
        if joint.locked:
            stretch = rope.limits[0] - length
            add(self._sections["equality"], "tendon", tendon1=name, polycoef=(stretch, 0, 0, 0, 0))

    def couple(self, joint: Any) -> None:
        """A gear or a rack."""
        a, b = self._linkage.frames(joint)
        driver = self._along(joint.body_a, True, a)
        driven = self._along(joint.body_b, not isinstance(joint, RackJoint), b)
        if not (driver and driven):
            what = "Left out a gear or a rack whose bodies have no hinge or slide on its axes"
            self._losses.add(what, joint.id)
            return
        add(
            self._sections["equality"],
            "joint",
            name=self._names.unique(joint.id),
            joint1=driven[0],
            joint2=driver[0],
            polycoef=(0, joint.ratio * driver[1] * driven[1], 0, 0, 0),
        )

    def _along(self, body: str | None, turns: bool, frame: Pose) -> tuple[str, int] | None:
        """The body's hinge or slide along the frame's Z, and its sign."""
        axis = quaternions.to_matrix(frame.rotation)[:, Z]
        along = ((name, float(line @ axis)) for name, line in self._lines[body, turns])
        return next(((name, round(cosine)) for name, cosine in along if abs(cosine) > 0.999), None)


def _slides(joint: Any, a: Pose, b: Pose) -> list[_Way]:
    axes = quaternions.to_matrix(a.rotation).T
    starts = axes @ np.subtract(b.position, a.position)
    return [_Way(i, joint.slides[i], axes[i], starts[i]) for i in (X, Y, Z)]


def _turns(joint: Any, a: Pose, b: Pose) -> list[_Way]:
    """As hinges from A to B. The middle one can start within a right angle only."""
    axes_a, axes_b = quaternions.to_matrix([a.rotation, b.rotation])
    i, j, sign = (Y, X, -1) if joint.turns[X].locked else (X, Y, 1)
    turn = axes_a.T @ axes_b
    first = math.atan2(-sign * turn[j, Z], turn[Z, Z])
    middle = math.asin(np.clip(sign * turn[i, Z], -1, 1))
    last = math.atan2(-sign * turn[i, j], turn[i, i])
    first_turn = quaternions.from_rotation_vector(axes_a[:, i] * first)
    lines = axes_a[:, i], quaternions.rotate(first_turn, axes_a[:, j]), axes_b[:, Z]
    return [
        _Way(TURNS + axis, joint.turns[axis], line, nearest_turn(angle, joint.turns[axis]))
        for axis, line, angle in zip((i, j, Z), lines, (first, middle, last), strict=True)
    ]
