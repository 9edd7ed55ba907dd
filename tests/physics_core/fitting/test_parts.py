import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.fitting import Recipe, fit, measure, parts
from kiln.physics_core.geometry.sampling import diagonal
from kiln.physics_core.geometry.solids import from_manifold, to_manifold, volume
from kiln.physics_core.geometry.topology import flipped, joined
from kiln.physics_core.model import Box, Capsule, Child, Cylinder, Pose, Sphere
from kiln.physics_core.model.surfaces import surface
from manifold3d import Manifold
from pytest import approx


def decomposed(mesh, **settings):
    return fit(*mesh, Recipe("parts", **settings)).colliders


def assert_within(shop, colliders, solid, tolerance):
    together = shop.solid(colliders)
    assert shop.outside(shop.samples(*from_manifold(together)), solid) <= tolerance
    assert shop.outside(shop.samples(*from_manifold(solid)), together) <= tolerance


def doorway(shop, turn=None):
    jambs = [shop.box((x, x + 1.5), (0, 0.2), (0, 2)) for x in (-2, 0.5)]
    return shop.fused([*jambs, shop.box((-2, 2), (0, 0.2), (2, 3))], turn)


def test_case_16_openings_stay_open(shop):
    colliders = decomposed(doorway(shop), tolerance=0.02)
    assert len(colliders) == 3
    assert sum(volume(*shop.surface(child)) for child in colliders) == approx(2, 0.02)
    path = Manifold.cylinder(2, 0.45).rotate((90, 0, 0)).translate((0, 1, 1))
    assert (shop.solid(colliders) ^ path).is_empty()
    (wall,) = decomposed(surface(Box((4, 0.2, 3))), tolerance=0.02)
    assert wall.shape.size == approx((4, 0.2, 3))


@pytest.mark.parametrize("turn", [None, 1])
def test_furniture_takes_its_fewest_parts_at_any_rotation(shop, turn):
    box = shop.box
    legs = [box((x, x + 0.1), (y, y + 0.1), (0, 0.8)) for x in (0.1, 1.1) for y in (0.1, 0.6)]
    table = [*legs, box((0, 1.3), (0, 0.8), (0.8, 0.86))]
    stairs = [box((i * 0.3, 1.5), (0, 1), (i * 0.2, i * 0.2 + 0.2)) for i in range(5)]
    crate = [box((0, 1), (0, 1), (0, 0.05))]
    for side in (0, 0.05), (0.95, 1):
        crate += [box(side, (0, 1), (0, 0.6)), box((0, 1), side, (0, 0.6))]
    for pieces in table, stairs, crate:
        mesh = shop.fused(pieces, turn)
        colliders = decomposed(mesh)
        assert len(colliders) == 5
        assert_within(shop, colliders, to_manifold(*mesh), diagonal(mesh[0]) / 100)


def test_a_pipe_takes_as_few_arcs_as_its_sagitta_allows(shop):
    mesh = shop.fused(shop.swept(shop.box((1, 1.3), (0, 1)), 40))
    tolerance = 1.1 * (1 - np.cos(np.pi / 6))
    colliders = decomposed(mesh, tolerance=tolerance)
    assert len(colliders) == 6
    assert_within(shop, colliders, to_manifold(*mesh), tolerance)


@pytest.mark.parametrize("seed", range(6))
def test_random_lumps_keep_to_the_tolerance_and_stay_solid(shop, seed):
    rng = np.random.default_rng(seed)
    clouds = [rng.normal(rng.normal(0, 0.6, 3), 0.5, (10, 3)) for _ in range(3)]
    fused = shop.fused(clouds)
    solid = to_manifold(*fused)
    vertices, triangles = fused if seed % 2 else joined([shop.fused([cloud]) for cloud in clouds])
    if seed > 3:
        triangles = flipped(triangles, np.arange(len(triangles)) % 9 > 0)
    tolerance = 0.03 * diagonal(vertices)
    colliders = decomposed((vertices, triangles), tolerance=tolerance)
    assert_within(shop, colliders, solid, tolerance)
    assert (solid - shop.solid(colliders)).volume() < 0.05 * solid.volume()
    assert max(measure(vertices, triangles, colliders)) <= tolerance


@pytest.mark.parametrize("scale", [1e-4 / 5, 1e4 / 5])
def test_size_and_place_change_nothing(shop, scale):
    vertices, triangles = doorway(shop, 3)
    colliders = decomposed((((vertices + 20) * scale).astype(np.float32), triangles))
    assert [type(child.shape) for child in colliders] == [Box] * 3


def test_primitives_are_given_where_they_fit(shop):
    shapes = Box((1, 1, 2)), Sphere(0.8), Cylinder(0.5, 1.5), Capsule(0.4, 1.5)
    meshes = [
        shop.surface(Child(s, Pose((3 * i, 0, 0), (1, i, 1, 0)))) for i, s in enumerate(shapes)
    ]
    found = decomposed(joined(meshes))
    assert {type(child.shape) for child in found} == set(map(type, shapes))


def test_sheets_are_covered_by_thin_parts(shop):
    floor, (wall, faces) = shop.grid(3, 3), shop.grid(3, 3)
    colliders = decomposed(joined([floor, (wall[:, (2, 0, 1)], faces)]))
    assert len(colliders) == 2
    assert sum(volume(*shop.surface(child)) for child in colliders) < 0.01


def test_a_sealed_hollow_stays_hollow():
    mesh = from_manifold(Manifold.cube((2, 2, 2), True) - Manifold.cube((1.6, 1.6, 1.6), True))
    colliders = decomposed(mesh)
    assert len(colliders) == 6


@pytest.mark.parametrize("budget", [1, 2, 3, 9])
def test_a_budget_is_kept_and_not_wasted(shop, budget):
    mesh = doorway(shop)
    colliders = decomposed(mesh, max_parts=budget)
    assert len(colliders) <= min(budget, 3)
    uncovered, filled = measure(*mesh, colliders)
    assert uncovered == 0
    assert filled == 0 if budget >= 3 else 0.1 < filled <= 0.5 + 1e-3


def test_too_fine_a_tolerance_is_refused(shop, monkeypatch):
    monkeypatch.setattr(parts, "MAX_PIECES", 10)
    with pytest.raises(KilnError, match="raise the tolerance"):
        decomposed(shop.fused(shop.swept(shop.box((1, 1.3), (0, 1)), 40)), tolerance=0.01)
