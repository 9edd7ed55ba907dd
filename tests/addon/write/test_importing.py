import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import model as m
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.model.surfaces import surface
from pytest import approx

TURN = tuple(quaternions.from_rotation_vector((0.3, -1.0, 0.5)))
CORNER = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], float)
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
ICE, STEEL = m.PRESETS["ice"], m.PRESETS["steel"]


def reread(studio, model, unit=1.0):
    studio.scene.unit_settings.scale_length = unit
    assert api.import_model(model) == ()
    return api.read_model()


@pytest.mark.parametrize("unit", [1.0, 0.01])
@pytest.mark.parametrize(
    "shape",
    [
        m.Sphere(0.3),
        m.Capsule(0.2, 1.0),
        m.Cylinder(0.4, 0.1),
        m.Box((1, 2, 3)),
        m.Hull(CORNER),
        m.Mesh(CORNER, FACES, (ICE,), [-1, 0, -1, 0], two_sided=False, thickness=0.02),
        m.Compound(
            (m.Child(m.Box((1, 2, 3)), m.Pose((4, 0, 0), TURN), STEEL), m.Child(m.Sphere(1)))
        ),
    ],
    ids=lambda shape: type(shape).__name__,
)
def test_every_shape_reads_back(studio, shape, unit):
    given = m.Body("Thing", shape, position=(1, 2, 3), rotation=TURN, material=ICE)
    (body,) = reread(studio, m.Model((given,)), unit).bodies
    assert (type(body.shape), body.material) == (type(shape), ICE)
    assert body.position + body.rotation == approx(given.position + TURN, abs=1e-6)
    assert np.ptp(surface(body.shape)[0], axis=0) == approx(np.ptp(surface(shape)[0], axis=0), 1e-5)
    assert mass_properties(body).inertia == approx(mass_properties(given).inertia, 1e-4, 1e-3)
    if isinstance(shape, m.Mesh):
        assert body.shape.triangle_materials.tolist() == [-1, 0, -1, 0]
        assert (body.shape.two_sided, body.shape.thickness) == (False, approx(0.02))


def test_settings_tracks_and_the_ground_read_back(studio):
    inertia = ((3, 0.5, 0), (0.5, 4, 0.2), (0, 0.2, 5))
    given = m.Body(
        "Crate",
        m.Box((1, 1, 1)),
        type=m.Track([0, 0.5], ("animated", "dynamic")),
        position=m.Track([0, 0.5], ((0, 0, 1), (3, 0, 1))),
        rotation=m.Track([0, 0.5], ((1, 0, 0, 0), (0, 0, 0, 1))),
        mass=7,
        center_of_mass=(0.1, 0, 0),
        inertia=inertia,
        layers=("Props",),
        mask=("Default",),
    )
    ground = m.Body(
        "Floor", m.Plane(), type="fixed", position=(0, 0, -2), layers=("Default", "Props")
    )
    model = m.Model(
        (given, ground), frame_rate=30, frame_end=31, gravity=(0, 0, -1.6), quality="exact"
    )
    read = reread(studio, model)
    body, floor = read.bodies
    assert (read.frame_rate, read.frame_end, read.quality) == (30, 31, "exact")
    assert (read.gravity, floor.shape, floor.position) == (model.gravity, m.Plane(), (0, 0, -2))
    assert (body.mass, body.center_of_mass) == (7, approx((0.1, 0, 0)))
    assert (body.layers, body.mask) == (("Props",), ("Default",))
    assert np.array(body.inertia) == approx(np.array(inertia), abs=1e-5)
    assert body.type.times[body.type.values.index("dynamic")] == 0.5
    assert body.position.values[5] == approx((1, 0, 1))
    assert quaternions.to_rotation_vector(body.rotation.values[5]) == approx([0, 0, np.pi / 3])


def test_a_deforming_mesh_reads_back(studio):
    shape = m.Mesh(m.Track([0, 0.5, 1], (CORNER, 2 * CORNER, CORNER)), FACES)
    (body,) = reread(
        studio, m.Model((m.Body("Blob", shape, type="animated"),), frame_end=25)
    ).bodies
    assert body.shape.vertices.values[18] == approx(1.5 * CORNER)


def test_a_joint_that_starts_turned_reads_back(studio):
    a = m.Body("A", m.Sphere(1), position=(1, 0, 0), rotation=TURN)
    b = m.Body("B", m.Sphere(1), position=(0, 3, 0))
    frames = {"frame_a": m.Pose((0, 1, 0), TURN), "frame_b": m.Pose((0, 0, 2))}
    given = m.HingeJoint("Pin", "A", "B", limits=(-0.5, 4), collide=True, **frames)
    (joint,) = reread(studio, m.Model((a, b), (given,))).joints
    assert (type(joint), joint.body_a, joint.body_b) == (m.HingeJoint, "A", "B")
    assert (joint.limits, joint.collide) == ((-0.5, 4), True)
    for name, frame in frames.items():
        read = getattr(joint, name)
        assert read.position + read.rotation == approx(frame.position + frame.rotation, abs=1e-5)


def test_a_failed_import_leaves_nothing(studio):
    line = m.Hull([(0, 0, 0), (1, 0, 0)])
    with pytest.raises(api.KilnError, match='"B"'):
        api.import_model(m.Model((m.Body("A", m.Sphere(1)), m.Body("B", line))))
    assert not (bpy.data.objects or bpy.data.meshes or bpy.data.collections)
