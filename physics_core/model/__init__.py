"""The Model: a frozen, validated description of a scene in meters, kilograms and seconds."""

from .bodies import Body
from .joints import BallJoint, FixedJoint, HingeJoint, Joint, PrismaticJoint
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
    "FixedJoint",
    "HingeJoint",
    "Hull",
    "Joint",
    "Material",
    "Mesh",
    "Model",
    "Plane",
    "Pose",
    "PrismaticJoint",
    "Shape",
    "Sphere",
    "Track",
]
