"""A Model as the text of an MJCF file."""

from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from ... import model as records
from ...geometry import quaternions
from ...model import DistanceJoint, GearJoint, Hull, Joint, Mesh, Model, RackJoint
from ...model.poses import inside, inverse, pose_of
from ...model.shapes import children_of
from ...model.surfaces import placed, polytope
from ..filters import group_of, groups
from ..inertia import principal
from ..linkage import DRIVEN_JOINTS, FREEDOM, Linkage, lock_joint
from ..losses import Losses
from ..names import Names
from ..targets import Target
from .elements import SECTIONS, add, placing
from .joints import Joints
from .tree import Link, links

TARGET = Target(
    "mjcf",
    "MuJoCo (MJCF)",
    (".xml", ".mjcf"),
    {
        Model: "joints gravity",
        records.Body: "type position rotation material mass center_of_mass inertia velocity spin "
        "gravity_scale lock_position lock_rotation layers mask ignores",
        records.Material: "name density friction rolling_friction",
        records.Child: "material",
        records.Sphere: "",
        records.Capsule: "",
        records.Cylinder: "",
        records.Box: "",
        records.Plane: "",
        Hull: "",
        Mesh: "thickness",
        Joint: "frame_a frame_b collide",
        records.FixedJoint: "",
        **DRIVEN_JOINTS,
        DistanceJoint: FREEDOM,
        records.PulleyJoint: FREEDOM + " pulley_a pulley_b ratio",
        GearJoint: "ratio",
        RackJoint: "ratio",
    },
)

TIMESTEP = 0.002
# MuJoCo's own softness lets a slammed door pass its limit by degrees. Two steps is its stiffest.
_STIFF = {"solref": (2 * TIMESTEP, 1), "solimp": (0.99, 0.999, 0.001)}
_SKIN = 1e-4  # meters: the least half thickness of a triangle mesh
_BITS = 31

_SIZES: dict[type, Any] = {
    records.Sphere: lambda shape: shape.radius,
    records.Capsule: lambda shape: (shape.radius, shape.height / 2),
    records.Cylinder: lambda shape: (shape.radius, shape.height / 2),
    records.Box: lambda shape: np.divide(shape.size, 2),
    records.Plane: lambda shape: (0, 0, 1),
}


def document(model: Model, name: str, losses: Losses) -> str:
    """`model` has been converted for TARGET."""
    return _Writer(model, losses).text(name)


class _Writer:
    def __init__(self, model: Model, losses: Losses) -> None:
        self._model, self._losses, self._linkage = model, losses, Linkage(model)
        self._sections = {name: Element(name) for name in SECTIONS}
        self._bodies: dict[str | None, Element] = {None: self._sections["worldbody"]}
        self._body_names = Names(taken=["world"])
        self._names = {body.id: self._body_names.unique(body.id) for body in model.bodies}
        self._part_names = Names()
        self._hulls: dict[Hull, str] = {}
        self._joints = Joints(self._sections, self._bodies, self._linkage, losses)
        self._filters = self._bits()
        self._free: dict[Element, Any] = {}

    def text(self, name: str) -> str:
        self._settings()
        self._mechanisms()
        self._exclusions()
        self._start_velocities()
        root = Element("mujoco", model=Names().unique(name))
        root.extend(
            section for section in self._sections.values() if len(section) or section.attrib
        )
        indent(root)
        return tostring(root, "unicode") + "\n"

    def _settings(self) -> None:
        sections, scratch = self._sections, Element("mujoco")
        sections["compiler"] = add(scratch, "compiler", angle="radian", balanceinertia="true")
        stepping = {"timestep": TIMESTEP, "integrator": "implicitfast", "cone": "elliptic"}
        sections["option"] = add(scratch, "option", gravity=self._model.gravity, **stepping)
        add(sections["option"], "flag", filterparent="disable")  # each joint says for itself
        # Contacts keep MuJoCo's pace, since a stiffer one throws bodies that start in each other.
        add(sections["default"], "geom", solimp=_STIFF["solimp"])
        add(sections["default"], "equality", **_STIFF)
        for kind in "joint", "tendon":
            suffixed = {n + use: v for n, v in _STIFF.items() for use in ("limit", "friction")}
            add(sections["default"], kind, **suffixed)

    def _bits(self) -> dict[Any, dict[str, int]]:
        """Geoms collide if either accepts the other, so each group is given a bit of its own."""
        kinds = list(found := groups(self._model))
        if len(kinds) > _BITS:
            crowded = (name for kind in kinds[_BITS - 1 :] for name in found[kind])
            what = f"Merged the collision layers and masks past the first {_BITS - 1} combinations"
            self._losses.add(what, *crowded)
        bits = {kind: 1 << min(index, _BITS - 1) for index, kind in enumerate(kinds)}
        return {
            kind: {"contype": bit, "conaffinity": sum({bits[k] for k in kinds if kind.meets(k)})}
            for kind, bit in bits.items()
        }

    def _mechanisms(self) -> None:
        moves = self._linkage.moves
        joints = [j for j in self._model.joints if moves(j.body_a) or moves(j.body_b)]
        cords = [j for j in joints if isinstance(j, DistanceJoint)]
        gears = [j for j in joints if isinstance(j, GearJoint | RackJoint)]
        holding = [j for j in joints if not isinstance(j, DistanceJoint | GearJoint | RackJoint)]
        holding += filter(None, (lock_joint(body, self._losses) for body in self._model.bodies))
        found = list(links(self._linkage, holding))
        shares = Counter(link.body.id for link in found)
        elements = [self._body(link, shares[link.body.id]) for link in found]
        for link, element in zip(found, elements, strict=True):
            if link.joint:
                self._joints.hang(link, element)
        for cord in cords:
            self._joints.tie(cord)
        for gear in gears:
            self._joints.couple(gear)

    def _body(self, link: Link, shares: int) -> Element:
        """A body and its twins, which close loops, have equal shares of its mass."""
        body: Any = link.body
        name = self._names[body.id]
        pose = inside(inverse(pose_of(self._linkage.bodies.get(link.parent))), pose_of(body))
        element = add(
            self._bodies[link.parent],
            "body",
            name=self._body_names.unique(f"{name} twin") if link.closes_loop else name,
            **placing(pose),
            mocap="true" if body.type == "animated" else None,
            gravcomp=(1 - body.gravity_scale) or None,
        )
        if body.type == "dynamic":
            self._inertial(element, body, shares)
            if not link.joint:
                add(element, "freejoint")
                self._free[element] = body
            elif any(body.velocity + body.spin):
                self._losses.add(
                    "Left out the start velocity of a body that a joint holds", body.id
                )
        if link.closes_loop:
            add(self._sections["equality"], "weld", body1=element.get("name"), body2=name)
        else:
            self._bodies[body.id] = element
            self._geoms(element, body)
        return element

    def _inertial(self, element: Element, body: Any, shares: int) -> None:
        moments, turn = principal(body.inertia)
        if moments.sum() < 2 * moments.max() * (1 - 1e-6):
            self._losses.add("Evened out an inertia that no solid can have", body.id)
        add(
            element,
            "inertial",
            pos=body.center_of_mass,
            mass=body.mass / shares,
            diaginertia=moments / shares,
            quat=turn,
        )

    def _geoms(self, element: Element, body: Any) -> None:
        for shape, pose, own in children_of(body.shape):
            material, name = own or body.material, self._part_names.unique(body.id)
            rolling = material.rolling_friction * getattr(shape, "radius", 0)
            contact = {
                **self._filters[group_of(body)],
                "friction": (material.friction, 0, rolling),
                "condim": 6 if rolling else None,
            }
            if isinstance(shape, Mesh):
                # A mesh geom collides as its hull. A rigid flex keeps its triangles.
                flex = add(
                    self._sections["deformable"],
                    "flex",
                    name=name,
                    dim=2,
                    body=self._anchor(element),
                    radius=max(shape.thickness / 2, _SKIN),
                    vertex=placed(np.asarray(shape.vertices), pose),
                    element=shape.triangles,
                )
                add(flex, "contact", **contact, **_STIFF, selfcollide="none")
                continue
            if isinstance(shape, Hull):
                form = {"type": "mesh", "mesh": self._hull(shape, name)}
            else:
                form = {"type": type(shape).__name__.lower(), "size": _SIZES[type(shape)](shape)}
            add(element, "geom", name=name, **form, **placing(pose), **contact)

    def _anchor(self, element: Element) -> str:
        """A flex names its bodies in a list of words, so it hangs on one with a plain name."""
        name = self._body_names.unique("mesh")
        add(element, "body", name=name)
        return name

    def _hull(self, shape: Hull, name: str) -> str:
        if shape not in self._hulls:
            self._hulls[shape] = name
            add(self._sections["asset"], "mesh", name=name, vertex=polytope(shape).vertices)
        return self._hulls[shape]

    def _exclusions(self) -> None:
        for a, b in self._linkage.joined_pairs() + self._linkage.ignored_pairs():
            add(self._sections["contact"], "exclude", body1=self._names[a], body2=self._names[b])

    def _start_velocities(self) -> None:
        """Only a keyframe can hold them. A free joint takes its origin's, and its own spin."""
        if not any(any(body.velocity + body.spin) for body in self._free.values()):
            return
        speeds: list[float] = []
        for element in self._sections["worldbody"].iter("body"):
            if body := self._free.get(element):
                center = quaternions.rotate(body.rotation, body.center_of_mass)
                speeds.extend(body.velocity - np.cross(body.spin, center))
                speeds.extend(quaternions.rotate(quaternions.conjugate(body.rotation), body.spin))
            for joint in element.findall("joint"):
                speeds += [0.0] * (3 if joint.get("type") == "ball" else 1)
        add(self._sections["keyframe"], "key", name="start", qvel=speeds)
