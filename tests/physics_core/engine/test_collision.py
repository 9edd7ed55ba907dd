"""Collision against brute force, on seeded random shapes."""

import itertools

import numpy as np
import pytest
from kiln.physics_core.engine.collision import broad_phase
from kiln.physics_core.engine.collision.narrow_phase import NarrowPhase
from kiln.physics_core.engine.collision.pairs import PairTable, no_contacts
from kiln.physics_core.engine.layout import AWAKE, BODY, FIXED
from kiln.physics_core.engine.native.team import Team
from kiln.physics_core.engine.packing.bodies import pack_bodies
from kiln.physics_core.engine.packing.shapes import ShapePacker
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Body, Box, Capsule, Cylinder, Hull, Mesh, Model, Sphere
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

TOLERANCE = 1e-3
KINDS = "sphere", "capsule", "cylinder", "box", "hull", "triangle"


def random_shape(kind, rng):
    """A shape, the points of its core, and the radius round them."""
    size = rng.uniform(0.03, 0.6, 3)
    ends = np.array([(0, 0, -size[1] / 2), (0, 0, size[1] / 2)])
    if kind == "sphere":
        return Sphere(size[0]), np.zeros((1, 3)), size[0]
    if kind == "capsule":
        return Capsule(*size[:2]), ends, size[0]
    if kind == "cylinder":
        angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
        ring = np.transpose([np.cos(angles), np.sin(angles), 0 * angles]) * size[0]
        return Cylinder(*size[:2]), (ring + ends[:, None]).reshape(-1, 3), 0
    if kind == "box":
        return Box(size), np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size, 0
    points = rng.normal(size=(3 if kind == "triangle" else 20, 3)) * size / 2 + 0.1
    return (Mesh(points, [(0, 1, 2)]) if kind == "triangle" else Hull(points)), points, 0


def distance(a, b):
    """Between the hulls of two sets of points, and its direction; negative if they overlap."""
    difference = (b[:, None] - a).reshape(-1, 3)
    if np.linalg.matrix_rank(difference - difference[0], tol=1e-9) == 3:
        hull = ConvexHull(difference)
        if (plane := hull.equations[hull.equations[:, 3].argmax()])[3] < 0:
            return plane[3], -plane[:3]
        difference = difference[hull.vertices]
    weights = nnls(
        np.vstack([difference.T, np.ones(len(difference))]), (0, 0, 0, 1), maxiter=10**5
    )[0]
    nearest = weights @ difference / weights.sum()
    return np.linalg.norm(nearest), nearest / np.linalg.norm(nearest)


def overlap(shapes, positions, rotations):
    model = Model(
        [Body(str(i), s, type="fixed") for i, s in enumerate(shapes)], tolerance=TOLERANCE
    )
    packer, team = ShapePacker(), Team(1)
    bodies, table = pack_bodies(model, packer)[0], packer.finish()
    bodies["position"][:2], bodies["rotation"][:2], bodies["motion"] = positions, rotations, AWAKE
    pairs = PairTable(
        np.array([1]), bodies, table.materials, no_contacts(), no_contacts(), 1.0, team
    )
    NarrowPhase(table, team).collide(np.array([0]), bodies, pairs.contacts, 0.0, 0.0)
    return pairs.contacts.pairs[0]["overlap"]


@pytest.mark.parametrize(
    "kinds", list(itertools.combinations_with_replacement(KINDS, 2)), ids="-".join
)
def test_overlap_agrees_with_the_minkowski_difference(kinds):
    rng = np.random.default_rng([KINDS.index(kind) for kind in kinds])
    for trial in range(4 if kinds == ("cylinder", "cylinder") else 20):
        shapes, cores, radii = zip(*(random_shape(kind, rng) for kind in kinds), strict=True)
        rotations = (
            rng.normal(size=(2, 4)) if trial % 4 else np.array([(1.0, 0, 0, 0), (1, 0, 0, 1)])
        )
        rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
        a, b = (quaternions.rotate(q, core) for q, core in zip(rotations, cores, strict=True))
        offset = rng.normal(size=3)
        offset *= 4 / np.linalg.norm(offset)
        apart, direction = distance(a, b + offset)
        pushed_in = rng.choice((-0.5, -1e-6, 0.5, 4)) * TOLERANCE
        offset -= direction * (apart - sum(radii) + pushed_in)

        expected = sum(radii) - distance(a, b + offset)[0]
        found = max(overlap(shapes, [(0, 0, 0), offset], rotations), -TOLERANCE)
        faceting = 2.1e-4 * kinds.count("cylinder")  # of the oracle's rings
        # Past a sharp corner there may be a shorter way out than the way in; either will do.
        slack = 0.3 * TOLERANCE + faceting
        assert expected - slack < found < pushed_in + slack, trial


def test_a_plate_over_a_long_steep_triangle_is_not_taken_to_be_inside_it():
    """Only an axis across two edges parts them, and the plate's middle is behind the triangle."""
    rng = np.random.default_rng(0)
    for _ in range(300):
        size = rng.uniform((0.3, 0.3, 0.01), (1, 1, 0.04))
        groove = np.array([(-0.7, 0, 0), (0.7, 0, 0), (rng.uniform(-1, 1), 0.01, -0.03)])
        turn = quaternions.from_rotation_vector(rng.normal(size=3) * (0.1, 0.1, 2))
        plate = quaternions.rotate(
            turn, np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size
        )
        offset = np.array((*rng.uniform(-0.3, 0.3, 2), 1))
        for _ in range(3):
            apart, direction = distance(groove, plate + offset)
            offset[2] -= (apart - 0.5 * TOLERANCE) / max(direction[2], 0.5)
        expected = -distance(groove, plate + offset)[0]
        found = overlap(
            [Mesh(groove, [(0, 1, 2)]), Box(size)], [(0, 0, 0), offset], [(1, 0, 0, 0), turn]
        )
        assert found < expected + 0.3 * TOLERANCE


@pytest.mark.parametrize("count", [1, 2, 50, 600])
def test_the_broad_phase_finds_every_pair_and_no_other(count):
    rng = np.random.default_rng(count)
    bodies = np.zeros(count, BODY)
    bodies["motion"] = rng.choice((FIXED, AWAKE, AWAKE), count)
    bodies["layers"], bodies["mask"] = rng.integers(1, 8, (2, count))
    bodies["rebounded"] = True
    excluded = broad_phase.key(*rng.integers(0, count, (2, count)))
    search, keys = broad_phase.BroadPhase(bodies), np.zeros(0, np.int64)
    search.excluded = np.unique(excluded)
    for _ in range(4):
        moved = bodies["rebounded"]
        bodies["lower"][moved] = rng.integers(0, 12, (moved.sum(), 3))  # many coincide or touch
        bodies["upper"][moved] = bodies["lower"][moved] + rng.exponential(1.5, (moved.sum(), 3))
        keys = search.update(bodies, keys)

        a, b = (bodies[i] for i in np.triu_indices(count, 1))
        wanted = ((a["lower"] <= b["upper"]) & (b["lower"] <= a["upper"])).all(axis=1)
        wanted &= (a["layers"] & b["mask"] > 0) & (b["layers"] & a["mask"] > 0)
        wanted &= (a["motion"] == AWAKE) | (b["motion"] == AWAKE)
        expected = np.setdiff1d(broad_phase.key(*np.triu_indices(count, 1))[wanted], excluded)
        assert np.array_equal(keys, expected)
        bodies["rebounded"] = rng.random(count) < 0.3
