from collections import Counter
from itertools import product

import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry.hull import convex_hull
from kiln.physics_core.geometry.solids import volume
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation


def as_from_blender(points, seed, offset=0.5):
    return (Rotation.random(random_state=seed).apply(points) + offset).astype(np.float32)


def grid(*counts):
    return np.array(list(product(*(np.linspace(-1, 1, n) for n in counts))))


def assert_sound(hull, points, within=1e-5):
    slack = within * np.linalg.norm(np.ptp(points, axis=0))
    assert (points @ hull.normals.T - hull.offsets).max() < slack
    edges = Counter((a, b) for f in hull.faces for a, b in zip(f, np.roll(f, -1), strict=True))
    assert all(uses == 1 and edges[b, a] == 1 for (a, b), uses in edges.items())
    assert len(hull.vertices) - len(hull.edges) + len(hull.faces) == 2
    for face, normal, offset in zip(hull.faces, hull.normals, hull.offsets, strict=True):
        corners = hull.vertices[face]
        assert abs(corners @ normal - offset).max() < slack / 4
        steps = np.roll(corners, -1, axis=0) - corners
        assert (np.cross(steps, np.roll(steps, -1, axis=0)) @ normal > 0).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_turned_subdivided_box_has_six_faces(seed):
    points = as_from_blender(grid(*[2 + seed % 7] * 3) * (1, 2, 0.3), seed, offset=seed)
    hull = convex_hull(points)
    assert [len(face) for face in hull.faces] == [4] * 6
    assert volume(hull.vertices, hull.triangles) == pytest.approx(4.8, 1e-4)
    assert_sound(hull, points, 4e-5)


@pytest.mark.parametrize("sides", [3, 8, 32, 256])
def test_a_cylinder_has_one_face_for_each_cap_and_side(sides):
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = [(r * np.cos(a), r * np.sin(a), z) for a in angles for r in (0.5, 1) for z in (0, 1, 2)]
    points = as_from_blender(rings, sides)
    hull = convex_hull(points)
    assert sorted(map(len, hull.faces)) == sorted([4] * sides + [sides] * 2)
    assert_sound(hull, points)


@pytest.mark.parametrize("seed", range(60))
def test_random_points_give_a_closed_convex_hull_of_the_right_volume(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(20, 200), 3))
    if seed % 4 == 1:  # many coplanar, with near twins
        points = points.round().repeat(2, axis=0) + rng.normal(0, 1e-7, (2 * len(points), 3))
    elif seed % 4 == 2:  # a dome so shallow that its faces are on the edge of merging
        points[1:, 2] = -1e-5 * (points[1:, :2] ** 2).sum(axis=1)
        points[0] = 0, 0, -3
    elif seed % 4 == 3:
        points *= 10 ** rng.uniform(-2, 0, 3)
    points = as_from_blender(points, seed, 0).astype(float) * 10 ** rng.uniform(-4, 4)
    hull = convex_hull(points)
    assert_sound(hull, points)
    assert volume(hull.vertices, hull.triangles) == pytest.approx(ConvexHull(points).volume, 1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_case_13_a_flat_grid_is_a_thin_slab(seed):
    hull = convex_hull(as_from_blender(grid(100, 100, 1), seed))
    assert len(hull.vertices) == 8
    thickness = np.linalg.norm(np.diff(hull.vertices[hull.edges], axis=1), axis=2).min()
    assert 0 < thickness < 0.01
    assert volume(hull.vertices, hull.triangles) / thickness == pytest.approx(4, 1e-3)


def test_a_wide_thin_floor_keeps_its_thickness():
    hull = convex_hull(grid(2, 2, 2) * (5000, 5000, 0.1))
    assert np.ptp(hull.vertices[:, 2]) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (as_from_blender(grid(50, 1, 1), 1), "one line"),
        ([(1, 2, 3)] * 3, "one point"),
        ([], "no vertices"),
        ([(0, 0, np.nan), *np.eye(3)], "NaN"),
    ],
)
def test_case_13_no_area_is_refused(points, cause):
    with pytest.raises(KilnError, match=cause):
        convex_hull(points)
