"""The Model: a frozen, validated description of a scene in meters, kilograms and seconds."""

from .bodies import Body
from .freedoms import Freedom, Motor, Spring
from .joints import (
    BallJoint,
    DistanceJoint,
    FixedJoint,
    GearJoint,
    HingeJoint,
    Joint,
    PlanarJoint,
    PrismaticJoint,
    PulleyJoint,
    RackJoint,
    SixAxisJoint,
    WheelJoint,
)
from .materials import PRESETS, Material
from .scene import Model
from .shapes import Box, Capsule, Child, Compound, Cylinder, Hull, Mesh, Plane, Shape, Sphere
from .values import Pose, Track

__all__ = [
    "PRESETS",
    "BallJoint",
    "Body",
    "Box",
    "Capsule",
    "Child",
    "Compound",
    "Cylinder",
    "DistanceJoint",
    "FixedJoint",
    "Freedom",
    "GearJoint",
    "HingeJoint",
    "Hull",
    "Joint",
    "Material",
    "Mesh",
    "Model",
    "Motor",
    "PlanarJoint",
    "Plane",
    "Pose",
    "PrismaticJoint",
    "PulleyJoint",
    "RackJoint",
    "Shape",
    "SixAxisJoint",
    "Sphere",
    "Spring",
    "Track",
    "WheelJoint",
]
