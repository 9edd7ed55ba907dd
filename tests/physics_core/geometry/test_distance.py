import numpy as np
import pytest
from kiln.physics_core.geometry.distance import Field, to_triangles
from kiln.physics_core.geometry.winding import Winding
from kiln.physics_core.model import Box
from kiln.physics_core.model.surfaces import surface
from pytest import approx


@pytest.mark.parametrize("seed", range(5))
def test_the_winding_number_is_the_sum_of_solid_angles(seed):
    rng = np.random.default_rng(seed)
    vertices, points = rng.normal(size=(15, 3)), rng.normal(size=(200, 3))
    triangles = rng.integers(15, size=(40, 3))
    rays = vertices[triangles] - points[:, None, None]
    a, b, c = (rays / np.linalg.norm(rays, axis=-1, keepdims=True)).transpose(2, 0, 1, 3)
    angles = np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1))
    assert Winding(vertices, triangles)(points) == approx(angles.sum(1) / (2 * np.pi), abs=1e-9)


def test_the_distance_to_a_triangle_agrees_with_dense_samples():
    rng = np.random.default_rng(0)
    corners, points = rng.normal(size=(60, 3, 3)), rng.normal(size=(60, 3))
    corners[:5, 1] = corners[:5, 0]
    corners[5:10, 2] = corners[5:10, :2].mean(axis=1)
    weights = np.array([(i, j, 150 - i - j) for i in range(151) for j in range(151 - i)]) / 150
    sampled = np.linalg.norm(weights @ corners - points[:, None], axis=2).min(axis=1)
    assert to_triangles(points, corners) == approx(sampled - 0.0025, abs=0.0026)


def test_the_field_of_a_box():
    points = np.random.default_rng(0).uniform(-2, 2, (3000, 3))
    exact = np.linalg.norm((abs(points) - (0.5, 1, 1.5)).clip(0), axis=1)
    assert Field(*surface(Box((1, 2, 3))))(points) == approx(exact, abs=5e-3)
