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


def test_a_sliver_along_an_edge_does_not_join_the_faces_on_its_two_sides():
    """A cut from a cup's wall. Qhull puts three points in a row into a facet beside them."""
    points = np.array(
        [
            (-0.12968955883822988, -0.16387778248380802, 0.2770406534380284),
            (-0.30986357452443597, -0.038058254823057885, -0.2039751156103094),
            (-0.23033379327263565, -0.13016728751879778, -0.22605683331298154),
            (-0.2577768503625525, -0.12169047120270403, -0.14382071060296822),
            (-0.20921932060667664, -0.07176877845854222, 0.2991223869330308),
            (-0.17172259353990996, -0.15051409535951893, 0.28634480468737633),
            (-0.2723668360429908, -0.11680359772523377, -0.21675271217893455),
            (-0.18934987383993693, -0.06401119387244888, 0.29566730523523876),
            (-0.289994132250664, -0.030300674686655066, -0.20743017730509952),
            (-0.2993724698584802, -0.07068326379100306, -0.20825992105667165),
            (-0.19872821828032736, -0.10439376429477089, 0.29483755653587657),
        ]
    )
    assert_sound(convex_hull(points), points)
