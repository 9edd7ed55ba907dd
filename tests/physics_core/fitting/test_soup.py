import numpy as np
import pytest
from kiln.physics_core.fitting import Recipe, fit, measure
from kiln.physics_core.geometry import topology
from kiln.physics_core.geometry.solids import to_manifold, volume
from kiln.physics_core.model import Box, Sphere
from kiln.physics_core.model.surfaces import surface
from pytest import approx


def soup(mesh, labels=None, **settings):
    result = fit(*mesh, Recipe("mesh", **settings), labels)
    shape = result.colliders[0].shape
    return shape.vertices, shape.triangles, result.labels


def areas(vertices, triangles):
    return topology.area_vectors(vertices[triangles])


def rim_length(vertices, triangles):
    edges = vertices[triangles[:, (1, 2, 0)]] - vertices[triangles]
    return np.linalg.norm(edges, axis=2)[topology.neighbors(triangles) < 0].sum()


def cube(size=(1, 1, 1), at=(0, 0, 0)):
    vertices, triangles = surface(Box(size))
    return vertices + at, triangles


@pytest.mark.parametrize("seed", range(8))
def test_tiles_of_any_density_become_one_floor(shop, seed):
    rng = np.random.default_rng(seed)
    tiles = [shop.grid(*rng.integers(1, 9, 2), at=(x, y, 0)) for x in range(3) for y in range(2)]
    tiles[1] = tiles[1][0], tiles[1][1][:, ::-1]
    vertices, triangles = topology.joined([*tiles, tiles[2]])
    vertices += rng.uniform(-1e-5, 1e-5, vertices.shape)
    vertices, triangles, _ = soup((vertices, np.vstack([triangles, (0, 0, 1)])))
    assert rim_length(vertices, triangles) == approx(10, 1e-4)
    assert areas(vertices, triangles)[:, 2].min() > 0
    assert areas(vertices, triangles)[:, 2].sum() == approx(6, 1e-4)


def test_buried_faces_go_and_partly_buried_ones_stay():
    row = topology.joined([cube(), cube(at=(1, 0, 0)), cube((0.2, 0.2, 0.2))])
    vertices, triangles, _ = soup(row)
    assert len(triangles) == 20
    assert (topology.neighbors(triangles) >= 0).all()
    assert volume(vertices, triangles) == approx(2)
    assert len(soup(row, drop_buried=False)[1]) > 32
    post = topology.joined([cube(), cube((0.2, 0.2, 1), (0, 0, 0.1))])
    assert len(soup(post)[1]) == 22


def test_a_room_keeps_its_inward_walls_and_its_furniture():
    walls = cube((5, 5, 5))
    vertices, triangles, _ = soup(topology.joined([(walls[0], walls[1][:, ::-1]), cube()]))
    assert volume(vertices, triangles) == approx(1 - 125)


def test_simplifying_keeps_outlines_and_materials(shop):
    vertices, triangles = shop.grid(20, 20)
    centers = vertices[triangles].mean(axis=1)
    labels = np.where((centers[:, 0] < 0.3) & (centers[:, 1] < 0.5), 7, 2)
    vertices, triangles, labels = soup((vertices, triangles), labels, tolerance=1e-3)
    assert len(triangles) <= 10
    assert np.bincount(labels, areas(vertices, triangles)[:, 2])[[2, 7]] == approx([0.85, 0.15])
    assert rim_length(vertices, triangles) == approx(4)


@pytest.mark.parametrize("tolerance", [0.02, 0.1, 5])
def test_simplifying_keeps_to_the_tolerance_and_stays_closed(shop, tolerance):
    ball = surface(Sphere(1), 64)
    vertices, triangles, _ = soup(ball, tolerance=tolerance)
    assert len(triangles) < len(ball[1]) / 2
    assert (topology.neighbors(triangles) >= 0).all()
    assert shop.outside(ball[0][::7], to_manifold(vertices, triangles)) <= tolerance


@pytest.mark.parametrize("seed", range(4))
def test_simplified_terrain_keeps_to_the_tolerance(shop, seed):
    vertices, triangles = shop.grid(40, 40)
    waves = np.random.default_rng(seed).normal(0, 5, (2, 4))
    vertices[:, 2] = 0.03 * np.sin(vertices[:, :2] @ waves).sum(axis=1)
    result = fit(vertices, triangles, Recipe("mesh", tolerance=0.01))
    assert len(result.colliders[0].shape.triangles) < len(triangles) / 3
    assert 0 < max(measure(vertices, triangles, result.colliders)) <= 0.01


def test_a_tiny_mesh_is_not_welded_away():
    assert len(soup(cube((5e-5,) * 3))[1]) == 12
