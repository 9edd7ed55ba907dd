import numpy as np
import pytest
from kiln.physics_core.geometry import topology
from kiln.physics_core.model import Box, Sphere
from kiln.physics_core.model.surfaces import surface


def test_welding_closes_a_mesh_whose_triangles_were_parted():
    vertices, triangles = surface(Sphere(1))
    parted = vertices[triangles].reshape(-1, 3)
    parted += np.random.default_rng(0).uniform(-2e-5, 2e-5, parted.shape)
    welded, faces, kept = topology.weld(parted, np.arange(len(parted)).reshape(-1, 3), 1e-4)
    assert len(welded) == len(vertices)
    assert kept.tolist() == list(range(len(triangles)))
    assert (topology.neighbors(faces) >= 0).all()
    assert len(topology.loose_parts(faces)) == 1


@pytest.mark.parametrize("distance", [0, 1e-3])
def test_welding_drops_triangles_with_no_area(distance):
    vertices = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (2, 0, 0), (-0.0, 0, 0)]
    welded, faces, kept = topology.weld(vertices, [(0, 1, 3), (4, 1, 2), (0, 4, 2)], distance)
    assert kept.tolist() == [1]
    assert welded[faces].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


@pytest.mark.parametrize("seed", range(10))
def test_merged_vertices_move_little_and_end_apart(seed):
    points = np.random.default_rng(seed).random((400, 3)) * (1, 0.2, 0.01)
    survivors, index = topology.merge_vertices(points, 0.05)
    left = points[survivors]
    assert np.linalg.norm(left[index] - points, axis=1).max() < 0.05 * 1.25
    assert (np.linalg.norm(left[:, None] - left, axis=2) + np.eye(len(left))).min() > 0.05


@pytest.mark.parametrize("seed", range(10))
def test_neighbors_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    triangles = [rng.choice(9, 3, replace=False).tolist() for _ in range(20)]
    found = topology.neighbors(triangles)
    for i, own in enumerate(triangles):
        for k in range(3):
            edge = {own[k], own[(k + 1) % 3]}
            others = [j for j, other in enumerate(triangles) if j != i and edge < set(other)]
            assert found[i, k] == (others[0] if len(others) == 1 else -1)


def test_the_few_flipped_triangles_are_the_ones_found():
    vertices, triangles = surface(Box((1, 1, 1)))
    wrong = np.isin(np.arange(12), (0, 5, 6))
    flips, sheets = topology.winding_flips(vertices, topology.flipped(triangles, wrong))
    assert (flips == wrong).all()
    assert len(set(sheets)) == 1
