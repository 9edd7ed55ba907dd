from math import pi

import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry.topology import flipped, joined, neighbors
from kiln.physics_core.model import (
    Body,
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    Hull,
    Material,
    Mesh,
    Plane,
    Pose,
    Sphere,
)
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.model.surfaces import outline, surface
from pytest import approx
from scipy.spatial.transform import Rotation

ROUND = [Sphere(0.7), Capsule(0.3, 1.1), Capsule(0.3, 0), Cylinder(0.4, 0.9)]


def weigh(shape, **settings):
    return mass_properties(Body("thing", shape, **settings))


def cube(edge=1.0, at=(0, 0, 0), inside_out=False):
    vertices, triangles = surface(Box((edge,) * 3))
    return vertices + at, triangles[:, ::-1] if inside_out else triangles


def test_closed_forms():
    ball, drum = weigh(Sphere(2), mass=5), weigh(Cylinder(2, 3))
    assert ball.inertia == approx(np.eye(3) * 0.4 * 5 * 4)
    assert drum.mass == approx(12_000 * pi)
    assert drum.inertia / drum.mass == approx(np.diag([21 / 12, 21 / 12, 2]))


@pytest.mark.parametrize("shape", [*ROUND, Box((1, 2, 3))])
def test_a_primitive_weighs_what_its_fine_surface_does(shape):
    vertices, triangles = surface(shape, 200)
    exact, meshed = weigh(shape), weigh(Mesh(vertices, triangles))
    assert (neighbors(triangles) >= 0).all()
    assert meshed.mass == approx(exact.mass, 1e-3)
    assert meshed.inertia == approx(exact.inertia, rel=2e-3, abs=1e-9)


@pytest.mark.parametrize("shape", [*ROUND, Box((1, 2, 3)), Hull(cube()[0]), Mesh(*cube()), Plane()])
def test_an_outline_spans_its_surface(shape):
    if not isinstance(shape, Plane):
        shape = Compound([Child(shape, Pose((1, 2, 3), (1, 1, 0, 0)))])
    lines, (vertices, _) = outline(shape), surface(shape)
    assert lines.min(axis=(0, 1)) == approx(vertices.min(axis=0))
    assert lines.max(axis=(0, 1)) == approx(vertices.max(axis=0))


@pytest.mark.parametrize("distance", [10, 1e6])
def test_case_15_origin_far_from_the_mesh(distance):
    box, at = Box((1, 2, 3)), (distance, 0, 0)
    vertices, triangles = surface(box)
    moved = vertices + at
    for shape in Compound([Child(box, Pose(at))]), Hull(moved), Mesh(moved, triangles):
        found = weigh(shape, mass=12)
        assert found.center == approx(at, abs=1e-8)
        assert found.inertia == approx(np.diag([13, 10, 5]), abs=1e-7)


def test_case_14_mirrored():
    vertices, triangles = cube(at=(1, 0, 0))
    found = weigh(Mesh(vertices * (-2, 1, 1), triangles))
    assert (found.mass, *found.center) == approx((2000, -2, 0, 0))


def test_case_13_flat_and_thin():
    square = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)], [(0, 1, 2), (0, 2, 3)]
    for shape in Hull(square[0]), Mesh(*square):
        found = weigh(shape)
        assert 0 < found.mass < 40
        assert found.inertia / found.mass == approx(np.diag([1, 1, 2]) / 3, abs=1e-5)
    assert weigh(Mesh(*square, thickness=0.1)).mass == approx(400)
    with pytest.raises(KilnError, match='"thing".*one line'):
        weigh(Hull([(x, x, x) for x in range(50)]))


@pytest.mark.parametrize(
    ("mesh", "liters"),
    [
        (joined([cube(), cube(at=(0.5, 0, 0))]), 1500),
        (joined([cube(), cube(at=(0.5, 0, 0), inside_out=True)]), 1500),
        (joined([cube(), cube(at=(1, 0, 0)), cube(at=(0, 3, 0))]), 3000),
        (joined([cube(), cube()]), 1000),
        (joined([cube(), cube(0.5)]), 1000),
        (joined([cube(), cube(0.5, inside_out=True)]), 875),
        (joined([cube(inside_out=True), cube(0.5)]), 875),
        ((cube()[0], cube()[1][2:]), 1000),
        ((cube()[0], flipped(cube()[1], np.arange(12) % 3 == 0)), 1000),
    ],
)
def test_meshes_as_artists_leave_them(mesh, liters):
    assert weigh(Mesh(*mesh)).mass == approx(liters)


def test_parted_triangles_are_not_taken_for_an_open_mesh():
    vertices, triangles = joined([cube(), cube(at=(3, 0, 0))])
    parted = Mesh(vertices[triangles].reshape(-1, 3), np.arange(72).reshape(-1, 3))
    assert weigh(parted).mass == approx(2000)


def test_overlapping_spheres():
    def pair(gap):
        return weigh(Compound([Child(Sphere(1)), Child(Sphere(1), Pose((gap, 0, 0)))])).mass / 1000

    assert pair(0) == approx(4 / 3 * pi)
    assert pair(1) == approx(8 / 3 * pi - 5 / 12 * pi, 1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_compound_agrees_with_counting_points(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1.5, 1.5, (400_000, 3))
    densities, children = np.zeros(len(points)), []
    for density in rng.uniform(500, 3000, 4):
        size, at, turn = rng.uniform(0.7, 1.3, 3), rng.uniform(-0.4, 0.4, 3), rng.normal(size=4)
        children.append(Child(Box(size), Pose(at, turn), Material(density=density)))
        local = Rotation.from_quat(np.roll(turn, -1)).apply(points - at, inverse=True)
        densities = np.maximum(densities, density * (abs(local) < size / 2).all(axis=1))
    masses = densities * 27 / len(points)
    center = masses @ points / masses.sum()
    spread = ((points - center).T * masses) @ (points - center)
    found = weigh(Compound(children))
    assert found.mass == approx(masses.sum(), 0.02)
    assert found.center == approx(center, abs=0.01)
    assert found.inertia == approx(spread.trace() * np.eye(3) - spread, abs=0.02 * spread.trace())


def test_overrides_and_densities_on_a_shared_shape():
    box = Box((1, 2, 3))
    assert weigh(box).mass == approx(6000)
    assert weigh(box, material=Material(density=2)).inertia == approx(np.diag([13, 10, 5]))
    moved = weigh(box, mass=12, center_of_mass=(1, 0, 0))
    assert (*moved.center, *moved.inertia.diagonal()) == approx((1, 0, 0, 13, 10, 5))
    assert weigh(box, mass=3, inertia=np.eye(3)).inertia == approx(np.eye(3))
