"""Kiln's joints as UsdPhysics joints, whose angles are in degrees."""

import math
from typing import Any

from ...model import BallJoint, DistanceJoint, FixedJoint, HingeJoint, Pose, PrismaticJoint
from ...model.poses import inside
from ..linkage import TURNED_AXES, TURNS, Z_ON_X, Linkage, Z
from ..losses import Losses
from ..stand_ins import as_six_axis
from .usda import Prim

_DEGREES = math.degrees(1)
_ONE_WAY = {
    HingeJoint: ("PhysicsRevoluteJoint", "angular", TURNS + Z),
    PrismaticJoint: ("PhysicsPrismaticJoint", "linear", Z),
}


class Joints:
    def __init__(self, bodies: dict[str | None, Prim], linkage: Linkage, losses: Losses) -> None:
        self._bodies, self._linkage, self._losses = bodies, linkage, losses

    def add(self, parent: Prim, joint: Any) -> None:
        prim = parent.add("PhysicsJoint", joint.id)
        turn = self._describe(prim, joint) or Pose()
        ends = (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b)
        for end, (body, frame) in enumerate(ends):
            prim.values |= {
                f"rel physics:body{end}": self._bodies.get(body),
                f"point3f physics:localPos{end}": frame.position,
                f"quatf physics:localRot{end}": inside(frame, turn).rotation,
            }
        prim.values |= {
            "bool physics:collisionEnabled": joint.collide,
            "bool physics:jointEnabled": None if joint.enabled else False,
            "float physics:breakForce": joint.break_force,
            "float physics:breakTorque": joint.break_torque,
        }

    def _describe(self, prim: Prim, joint: Any) -> Pose | None:
        """Gives the turn of the frames, if it needs one."""
        if isinstance(joint, FixedJoint):
            prim.kind = "PhysicsFixedJoint"
        elif isinstance(joint, DistanceJoint):
            prim.kind = "PhysicsDistanceJoint"
            prim.values |= _limits(joint, 1, "physics:minDistance", "physics:maxDistance")
        elif type(joint) in _ONE_WAY:
            prim.kind, way, index = _ONE_WAY[type(joint)]
            prim.values["uniform token physics:axis"] = "Z"
            prim.values |= _limits(joint, _unit(index), "physics:lowerLimit", "physics:upperLimit")
            self._drive(prim, joint, joint, index, way)
        elif isinstance(joint, BallJoint) and not (
            joint.twist_limits or joint.friction or joint.spring or joint.motor
        ):
            cone: Any = joint.swing_limit
            prim.kind = "PhysicsSphericalJoint"
            prim.values["uniform token physics:axis"] = "Z"
            prim.values |= {
                f"float physics:coneAngle{i}Limit": cone and cone * _DEGREES for i in "01"
            }
        else:
            self._six_axes(prim, as_six_axis(joint, self._losses.about(joint.id)))
            return Z_ON_X
        return None

    def _six_axes(self, prim: Prim, joint: Any) -> None:
        for index, freedom in enumerate((*joint.slides, *joint.turns)):
            way = ("trans", "rot")[index // TURNS] + "XYZ"[TURNED_AXES[index % TURNS]]
            low, high = (f"limit:{way}:physics:{end}" for end in ("low", "high"))
            if freedom.limits == (0, 0):  # crossed limits lock it
                prim.apply(f"PhysicsLimitAPI:{way}", {f"float {low}": 1, f"float {high}": -1})
            elif freedom.limits:
                prim.apply(f"PhysicsLimitAPI:{way}", _limits(freedom, _unit(index), low, high))
            self._drive(prim, joint, freedom, index, way)

    def _drive(self, prim: Prim, joint: Any, freedom: Any, index: int, way: str) -> None:
        if drive := self._linkage.drive(joint, freedom, index, self._losses):
            values = {
                "stiffness": drive.stiffness / _unit(index),
                "damping": drive.damping / _unit(index),
                "targetPosition": drive.rest * _unit(index),
                "targetVelocity": drive.speed * _unit(index),
                "maxForce": drive.max_force,
            }
            named = {f"float drive:{way}:physics:{key}": value for key, value in values.items()}
            prim.apply(f"PhysicsDriveAPI:{way}", named)


def _unit(index: int) -> float:
    return 1.0 if index < TURNS else _DEGREES


def _limits(freedom: Any, unit: float, *names: str) -> dict[str, float]:
    ends = zip(names, freedom.limits or (), strict=False)
    return {f"float {name}": end * unit for name, end in ends}
