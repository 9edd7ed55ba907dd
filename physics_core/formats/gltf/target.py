"""What glTF holds, with KHR_physics_rigid_bodies and KHR_implicit_shapes."""

from ... import model as m
from ..targets import Target

BODIES, SHAPES = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"

# In a node's `extras`: the colliders under it are one fixed body, which glTF has no word for.
FIXED_MARK = "kilnFixedBody"

TARGET = Target(
    "gltf",
    "glTF",
    (".glb", ".gltf"),
    {
        m.Model: "joints triggers",
        m.Body: "type position rotation material mass center_of_mass inertia velocity spin "
        "gravity_scale layers mask",
        m.Material: "name density friction static_friction restitution friction_combine "
        "restitution_combine surface",
        m.Child: "material",
        **dict.fromkeys((m.Sphere, m.Capsule, m.Cylinder, m.Box, m.Plane, m.Hull), ""),
        m.Mesh: "materials triangle_materials",
        m.Trigger: "body position rotation mask",
        m.Joint: "frame_a frame_b collide",
        m.BallJoint: "swing_limit twist_limits friction spring motor target",
        m.DistanceJoint: "limits spring",
        m.SixAxisJoint: "slides turns",
        m.Freedom: "limits friction spring motor",
        m.Spring: "stiffness damping rest speed max_force",
        m.Motor: "speed target max_force",
    },
    keys={m.Body: "position rotation"},  # as the node's animation
    clips=True,
    moving_meshes=True,
)
