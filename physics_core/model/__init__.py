"""The Model: a frozen, validated description of a scene in meters, kilograms and seconds."""

from .bodies import Body
from .cameras import Camera
from .characters import Character
from .drivers import DrivenWheel, Driver
from .events import Event, Events
from .forces import Attractor, Conveyor, Explosion, Falloff, Field, Force, Impulse, Push, Shot, Wind
from .freedoms import Freedom, Motor, Spring
from .glue import Glue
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
from .softs import Cloth, Network, Rope, Soft, SoftBody, Tie
from .triggers import Release, Trigger
from .values import Pose, Track
from .water import Water

__all__ = [
    "PRESETS",
    "Attractor",
    "BallJoint",
    "Body",
    "Box",
    "Camera",
    "Capsule",
    "Character",
    "Child",
    "Cloth",
    "Compound",
    "Conveyor",
    "Cylinder",
    "DistanceJoint",
    "DrivenWheel",
    "Driver",
    "Event",
    "Events",
    "Explosion",
    "Falloff",
    "Field",
    "FixedJoint",
    "Force",
    "Freedom",
    "GearJoint",
    "Glue",
    "HingeJoint",
    "Hull",
    "Impulse",
    "Joint",
    "Material",
    "Mesh",
    "Model",
    "Motor",
    "Network",
    "PlanarJoint",
    "Plane",
    "Pose",
    "PrismaticJoint",
    "PulleyJoint",
    "Push",
    "RackJoint",
    "Release",
    "Rope",
    "Shape",
    "Shot",
    "SixAxisJoint",
    "Soft",
    "SoftBody",
    "Sphere",
    "Spring",
    "Tie",
    "Track",
    "Trigger",
    "Water",
    "WheelJoint",
    "Wind",
]
