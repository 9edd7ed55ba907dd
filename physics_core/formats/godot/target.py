"""What Godot holds."""

from ... import model as records
from ..linkage import DRIVEN_JOINTS, FREEDOM
from ..targets import Target

TARGET = Target(
    "godot",
    "Godot 4",
    (".tscn",),
    {
        records.Model: "joints triggers gravity",
        records.Body: "type position rotation material mass center_of_mass inertia velocity spin "
        "linear_damping angular_damping gravity_scale lock_position lock_rotation start_asleep "
        "layers mask ignores",
        records.Material: "name density friction restitution friction_combine surface",
        records.Sphere: "",
        records.Capsule: "",
        records.Cylinder: "",
        records.Box: "",
        records.Plane: "",
        records.Hull: "",
        records.Mesh: "two_sided",
        records.Trigger: "body position rotation enabled mask",
        records.Joint: "frame_a frame_b collide",
        **DRIVEN_JOINTS,
        records.DistanceJoint: FREEDOM,
    },
    reserved=r'[.:@/"%]',
    clips=True,
)

GRAVITY = (0.0, 0.0, -9.8)  # a new project's, in Kiln's axes
TICK = 1 / 60  # and its step, in seconds
