from itertools import product

import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.fitting import Recipe, fit, measure
from kiln.physics_core.fitting.recipes import SHAPES
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.sampling import directions
from kiln.physics_core.geometry.solids import volume
from kiln.physics_core.model import (
    Body,
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    Hull,
    Pose,
    Sphere,
)
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.model.surfaces import polytope, surface
from pytest import approx
from scipy.spatial import ConvexHull

CONVEX = ("sphere", "capsule", "cylinder", "aabb", "box", "kdop", "hull")


def one(points, shape, triangles=(), **settings):
    (child,) = fit(points, triangles, Recipe(shape, **settings)).colliders
    return child


def overshoot(child, points):
    """How far the points reach out of a collider, by its definition."""
    back = quaternions.conjugate(child.pose.rotation)
    local, shape = quaternions.rotate(back, points - child.pose.position), child.shape
    if isinstance(shape, Hull):
        planes = ConvexHull(shape.points).equations
        return (local @ planes[:, :3].T + planes[:, 3]).max()
    if isinstance(shape, Box):
        return (abs(local) - np.array(shape.size) / 2).max()
    across, along = np.hypot(*local.T[:2]), abs(local[:, 2]) - getattr(shape, "height", 0) / 2
    if isinstance(shape, Cylinder):
        return max(across.max() - shape.radius, along.max())
    return np.hypot(across, along.clip(0)).max() - shape.radius


@pytest.mark.parametrize(("shape", "seed"), list(product(CONVEX, range(6))))
def test_every_shape_encloses_random_points_at_any_size(shop, shape, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(4, 900), 3)) * 10 ** rng.uniform(-1.5, 0, 3)
    size = 10.0 ** (-4, 0, 4)[seed % 3]
    points = (shop.turned(points, seed) + 3) * size
    limit = (4, 7, 8, 13, 32, 64)[seed]
    child = one(points, shape, max_vertices=limit, best_axes=seed > 2)
    assert abs(overshoot(child, points)) < 2e-5 * size
    if shape == "hull":
        assert len(polytope(child.shape).vertices) <= limit


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "truth", [Sphere(0.7), Capsule(0.3, 1.0), Cylinder(0.5, 0.2), Cylinder(0.2, 2), Box((1, 2, 3))]
)
def test_a_turned_primitive_is_found_again(truth, seed):
    pose = Pose((1, 2, 3), np.random.default_rng(seed).normal(size=4))
    vertices, triangles = surface(Compound([Child(truth, pose)]))
    for shape in type(truth).__name__.lower(), "auto":
        child = one(vertices, shape, triangles)
        assert type(child.shape) is type(truth)
        assert child.pose.position == approx((1, 2, 3), abs=2e-3)
        masses = [mass_properties(Body("", s)).mass for s in (child.shape, truth)]
        assert masses[0] == approx(masses[1], 5e-3)


def test_the_smallest_box_need_not_lie_on_a_face(shop):
    tetrahedron = shop.turned(np.array([(0, 0, 0), (1, 1, 0), (1, 0, 1), (0, 1, 1.0)]), 1)
    assert np.prod(one(tetrahedron, "box").shape.size) == approx(1, 0.02)  # on a face it is 2


def test_the_smallest_sphere_ignores_where_points_crowd():
    crowd = np.random.default_rng(0).normal((0.5, 0, 0), 0.05, (500, 3))
    child = one(np.vstack([crowd, (1, 0, 0), (-1, 0, 0)]), "sphere")
    assert (child.shape.radius, *child.pose.position) == approx((1, 0, 0, 0), abs=1e-9)


@pytest.mark.parametrize("planes", [6, 10, 14, 18, 26])
def test_a_kdop_around_a_ball_has_its_planes_at_the_radius(planes):
    hull = polytope(one(directions(5000), "kdop", planes=planes).shape)
    assert hull.offsets == approx([1] * planes, abs=2e-3)


def test_kdop_axes_and_directions(shop):
    brick = shop.turned(shop.box((0, 1), (0, 2), (0, 3)), 4)
    assert volume(*surface(one(brick, "kdop", best_axes=True).shape)) == approx(6, 1e-4)
    assert volume(*surface(one(brick, "kdop").shape)) > 6.5
    diagonals = [(1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)]
    octahedron = one(np.vstack([np.eye(3), -np.eye(3)]), "kdop", directions=diagonals).shape
    assert volume(*surface(octahedron)) == approx(4 / 3)
    with pytest.raises(KilnError, match="directions"):
        one(brick, "kdop", directions=[(1, 0, 0), (0, 1, 0), (1, 1, 0)])


def test_a_hull_under_its_limit_is_exact_however_many_points_it_has(shop):
    lattice = shop.turned(np.array(list(product(np.linspace(0, 1, 20), repeat=3))), 2)
    hull = one(lattice, "hull").shape
    assert (len(hull.points), volume(*surface(hull))) == approx((8, 1))


def test_a_limited_hull_of_a_ball_is_tight():
    hull = one(directions(20_000), "hull").shape
    assert 1 < volume(*surface(hull)) / (4 / 3 * np.pi) < 1.2


@pytest.mark.parametrize("shape", ["hull", "kdop", "box", "parts", "auto"])
def test_case_13_a_flat_grid_is_a_thin_slab(shop, shape):
    vertices, triangles = shop.grid(99, 99, (2, 2))
    child = one(vertices, shape, triangles)
    corners, faces = shop.surface(child)
    assert len(corners) == 8
    assert volume(corners, faces) / np.ptp(corners[:, 2]) == approx(4, 1e-3)
    assert 0 < mass_properties(Body("", child.shape)).mass < 40


@pytest.mark.parametrize("shape", SHAPES)
def test_case_13_points_lines_and_nan(shape):
    line = np.outer(np.arange(50), (1, 2, 3))
    for faces in (), [(0, 1, 2), (10, 30, 49)]:
        if shape == "sphere":
            assert one(line, shape, faces).shape.radius == approx(24.5 * 14**0.5)
        else:
            with pytest.raises(KilnError, match="one line|no face"):
                one(line, shape, faces)
    for points, cause in (line[:1], "one point"), (line * np.nan, "NaN"), ([], "no vertices"):
        with pytest.raises(KilnError, match=cause):
            one(points, shape)


@pytest.mark.parametrize(
    "settings", [{"planes": 8}, {"max_vertices": 3}, {"tolerance": 0}, {"max_parts": 0.5}]
)
def test_a_wrong_recipe_names_its_setting(settings):
    with pytest.raises(KilnError, match=next(iter(settings)).replace("_", " ")):
        Recipe("hull", **settings)


def test_errors_agree_with_geometry(shop):
    cube = surface(Box((2, 2, 2)))
    assert measure(*cube, (Child(Box((2, 2, 2))),)) == (0, 0)
    assert measure(*cube, (Child(Sphere(3**0.5)),)) == approx((0, 3**0.5 - 1), abs=3e-3)
    assert measure(*cube, (Child(Sphere(1)),)) == approx((3**0.5 - 1, 0), abs=3e-3)
    corner = shop.fused([shop.box((0, 3), (0, 1), (0, 1)), shop.box((0, 1), (0, 3), (0, 1))], 5)
    assert measure(*corner, (Child(Hull(corner[0])),)) == approx((0, 1), abs=3e-3)
    # The wall between two halves is not exposed, and the lid of an open box closes nothing off.
    halves = tuple(Child(Box((1, 2, 2)), Pose((x, 0, 0))) for x in (-0.5, 0.5))
    assert measure(cube[0], cube[1][2:], halves) == approx((0, 0), abs=5e-3)
