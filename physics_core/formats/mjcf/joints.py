"""Kiln's joints as MuJoCo's slides, hinges, tendons, couplings and actuators."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ...geometry import quaternions
from ...model import BallJoint, DistanceJoint, Joint, Pose, PulleyJoint, RackJoint
from ..linkage import (
    TURNS,
    Linkage,
    X,
    Y,
    Z,
    inside,
    inverse,
    nearest_turn,
    pose_of,
    span,
)
from ..losses import Losses
from ..names import Names
from ..stand_ins import as_six_axis
from .elements import add
from .tree import Link

_NEAR = 1e-4  # meters or radians


class Joints:
    def __init__(
        self,
        sections: dict[str, Element],
        bodies: dict[str | None, Element],
        linkage: Linkage,
        losses: Losses,
    ) -> None:
        self._sections, self._bodies = sections, bodies
        self._linkage, self._losses = linkage, losses
        self._names = Names()
        # Of each body: the names of its hinges and slides, and how they move it in the world.
        self._ways: dict[tuple[str | None, bool], list[tuple[str, np.ndarray]]] = defaultdict(list)

    def hang(self, link: Link, element: Element) -> None:
        """Gives a body's element the joints that move it in its parent."""
        joint: Any = link.joint
        into_body = inverse(pose_of(link.body))
        a, b = (inside(into_body, frame) for frame in self._linkage.frames(joint))
        if isinstance(joint, BallJoint):
            self._cone(joint)
            if not (joint.twist_limits or joint.spring or joint.motor):
                name = self._names.unique(joint.id)
                friction = joint.friction or None
                add(element, "joint", name=name, type="ball", pos=b.position, frictionloss=friction)
                return
            joint = replace(joint, swing_limit=None)
        joint = as_six_axis(joint, lambda _: None)
        stack = self._stack(joint, a, b)
        sign = 1 if link.body.id == joint.body_b else -1  # from B, the same stack is undone
        for turns, axis, freedom, line, start in stack[::sign]:
            suffix = f" {'turn' if turns else 'slide'} {'xyz'[axis]}" if len(stack) > 1 else ""
            name = self._names.unique(joint.id + suffix)
            kind = "hinge" if turns else "slide"
            place = {"pos": b.position, "axis": sign * line, "ref": start}
            acting = self._acting(joint, freedom, axis + TURNS * turns, "joint", name)
            add(element, "joint", name=name, type=kind, **place, **acting)
            world_line = quaternions.rotate(link.body.rotation, sign * line)  # type: ignore[arg-type]
            self._ways[link.body.id, turns].append((name, world_line))

    def _stack(self, joint: Any, a: Pose, b: Pose) -> list[tuple]:
        """From A to B, each way that is not locked: turns, axis, freedom, direction and value."""
        axes_a, axes_b = quaternions.to_matrix([a.rotation, b.rotation])
        slides = np.subtract(b.position, a.position) @ axes_a
        stack = [(False, i, joint.slides[i], axes_a[:, i], slides[i]) for i in (X, Y, Z)]
        # Three hinges jam when the middle one is at a right angle, so it is the narrower swing.
        i, j, sign = (X, Y, 1) if span(joint.turns[X]) >= span(joint.turns[Y]) else (Y, X, -1)
        turn = axes_a.T @ axes_b
        first = math.atan2(-sign * turn[j, Z], turn[Z, Z])
        middle = math.asin(np.clip(sign * turn[i, Z], -1, 1))
        last = math.atan2(-sign * turn[i, j], turn[i, i])
        carried = quaternions.rotate(
            quaternions.from_rotation_vector(axes_a[:, i] * first), axes_a[:, j]
        )
        for axis, line, angle in (
            (i, axes_a[:, i], first),
            (j, carried, middle),
            (Z, axes_b[:, Z], last),
        ):
            freedom = joint.turns[axis]
            stack.append((True, axis, freedom, line, nearest_turn(angle, freedom)))
        if any(way[2].locked and abs(way[4] - way[2].limits[0]) > _NEAR for way in stack):
            self._losses.add("Kept a joint's two frames as far apart as they start", joint.id)
        if span(joint.turns[j]) and any(0 < span(turn) < math.inf for turn in joint.turns):
            what = "Measured a joint's swing and twist as three turns in a row"
            self._losses.add(f"{what}, which shifts its limits on a slant", joint.id)
        return [way for way in stack if not way[2].locked]

    def _acting(self, joint: Joint, freedom: Any, index: int, tag: str, name: str) -> dict:
        """The attributes of a joint or a tendon. What they cannot say goes into actuators."""
        attributes = {"range": None if freedom.locked else freedom.limits}
        for noun, drive in self._linkage.drives(joint, freedom, index, self._losses).items():
            if noun == "friction":
                attributes["frictionloss"] = drive.max_force
            elif noun == "spring" and not drive.speed and drive.max_force is None:
                rest = {"springlength" if tag == "tendon" else "springref": drive.rest}
                attributes |= {"stiffness": drive.stiffness, "damping": drive.damping, **rest}
            elif drive.max_force != 0:
                # It acts at a control of zero, and the control adds to its target or its speed.
                push = drive.stiffness * drive.rest + drive.damping * drive.speed
                add(
                    self._sections["actuator"],
                    "general",
                    name=self._names.unique(f"{name} {noun}"),
                    **{tag: name},
                    gainprm=drive.stiffness or drive.damping,
                    biastype="affine",
                    biasprm=(push, -drive.stiffness, -drive.damping),
                    forcerange=drive.max_force and (-drive.max_force, drive.max_force),
                )
        return attributes

    def _site(self, tendon: Element, body: str | None, position: Any) -> None:
        name = self._names.unique(f"{tendon.get('name')} site")
        add(self._bodies[body], "site", name=name, pos=position)
        add(tendon, "site", site=name)

    def _cone(self, joint: Any) -> None:
        """A cord between the tips of the two axes, since a ball's own range counts twist too."""
        if joint.swing_limit is None or joint.swing_limit >= math.pi:
            return
        name = self._names.unique(f"{joint.id} cone")
        chord = max(2 * math.sin(joint.swing_limit / 2), _NEAR)
        tendon = add(self._sections["tendon"], "spatial", name=name, range=(-1, chord), group=4)
        for body, frame in (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b):
            self._site(tendon, body, inside(frame, Pose((0.0, 0.0, 1.0))).position)

    def tie(self, joint: DistanceJoint) -> None:
        name = self._names.unique(joint.id)
        acting = self._acting(joint, joint, 0, "tendon", name)
        tendon = add(self._sections["tendon"], "spatial", name=name, **acting)
        a, b = (frame.position for frame in self._linkage.frames(joint))
        self._site(tendon, joint.body_a, joint.frame_a.position)
        length = math.dist(a, b)
        if isinstance(joint, PulleyJoint):
            rope: Any = joint
            self._site(tendon, None, rope.pulley_a)
            add(tendon, "pulley", divisor=1 / rope.ratio)
            self._site(tendon, None, rope.pulley_b)
            length = math.dist(a, rope.pulley_a) + rope.ratio * math.dist(b, rope.pulley_b)
        self._site(tendon, joint.body_b, joint.frame_b.position)
        if joint.locked:
            stretch = joint.limits[0] - length  # type: ignore[index]
            add(self._sections["equality"], "tendon", tendon1=name, polycoef=(stretch, 0, 0, 0, 0))

    def couple(self, joint: Any) -> None:
        """A gear or a rack."""
        a, b = self._linkage.frames(joint)
        driver = self._way(joint.body_a, True, a)
        driven = self._way(joint.body_b, not isinstance(joint, RackJoint), b)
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

    def _way(self, body: str | None, turns: bool, frame: Pose) -> tuple[str, int] | None:
        """The body's hinge or slide along the frame's Z, and its sign."""
        axis = quaternions.to_matrix(frame.rotation)[:, Z]
        along = ((name, float(line @ axis)) for name, line in self._ways[body, turns])
        return next(((name, round(cosine)) for name, cosine in along if abs(cosine) > 0.999), None)
