"""The oracle is the hull of all differences between the vertices of each pair of parts."""

import itertools
import math

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.distance import to_triangles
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
    Model,
    Plane,
    Pose,
    Sphere,
    Track,
)
from kiln.physics_core.model.shapes import children_of
from kiln.physics_core.model.surfaces import surface
from scipy.optimize import brentq, minimize_scalar
from scipy.spatial import ConvexHull

SIDES = 64  # of the prism that stands for a cylinder
KINDS = {
    "sphere": lambda rng: Sphere(rng.uniform(0.2, 0.6)),
    "capsule": lambda rng: Capsule(*rng.uniform(0.2, 0.7, 2)),
    "cylinder": lambda rng: Cylinder(*rng.uniform(0.2, 0.6, 2)),
    "box": lambda rng: Box(rng.uniform(0.2, 1.2, 3)),
    "hull": lambda rng: Hull(rng.uniform(-0.6, 0.6, (12, 3))),
    "mesh": lambda rng: Mesh(
        rng.uniform(-0.7, 0.7, (4, 3)), [(0, 1, 2), (0, 2, 3)], thickness=rng.choice([0, 0.1])
    ),
    "compound": lambda rng: Compound(
        [Child(KINDS[k](rng), Pose(rng.normal(0, 0.3, 3), turn(rng))) for k in ("box", "capsule")]
    ),
}


def turn(rng):
    q = rng.normal(size=4)
    return q / np.linalg.norm(q)


def cores(shape, position, rotation):
    """Each convex part, as points and a radius."""
    for part, pose, _ in children_of(shape) if shape else [(Sphere(1e-20), Pose(), None)]:
        if isinstance(part, Sphere | Capsule):
            sets = np.array([[(0, 0, -0.5), (0, 0, 0.5)]]) * getattr(part, "height", 0)
            radius = part.radius
        elif isinstance(part, Mesh):
            sets, radius = part.vertices[part.triangles], part.thickness / 2
        else:
            solid = Box((40, 40, 20)) if isinstance(part, Plane) else part
            sets, radius = [surface(solid, SIDES)[0] - (0, 0, 10 * (solid is not part))], 0
        for points in sets:
            points = quaternions.rotate(pose.rotation, points) + pose.position
            yield quaternions.rotate(rotation, points) + position, radius


def gap_functions(body, shape, rotation=(1, 0, 0, 0)):
    """For each pair of parts, the signed gap as a function of the shape's position."""
    own = list(cores(body.shape, body.position, body.rotation))
    for (a, ra), (b, rb) in itertools.product(own, cores(shape, (0, 0, 0), rotation)):
        points = (a[:, None] - b).reshape(-1, 3)
        points = (points[:, None] + 1e-8 * np.eye(4, 3)).reshape(-1, 3) if ra + rb else points
        hull = ConvexHull(points, qhull_options="QJ")

        def gap(at, hull=hull, corners=points[hull.simplices], radius=ra + rb):
            distance = to_triangles(np.broadcast_to(at, (len(corners), 3)), corners).min()
            inside = (hull.equations @ (*at, 1)).max() < 0 and hull.volume > 1e-5
            return (-distance if inside else distance) - radius

        yield gap


def first_touch(gaps, start, end):
    """The distance to the first touch, and how near the path comes to only grazing a part."""
    path, distance, graze = end - start, math.inf, math.inf
    for gap in gaps:
        along = lambda t, gap=gap: gap(start + path * t) - 1e-7
        least = minimize_scalar(along, bounds=(0, 1), options={"xatol": 1e-9})
        graze = min(graze, abs(least.fun) if least.fun > 0 else math.inf, abs(along(0)))
        if least.fun < 0:
            share = 0 if along(0) < 0 else brentq(along, 0, least.x)
            distance = min(distance, share * np.linalg.norm(path))
    return distance, graze


def queries_of(*bodies, **fields):
    return World(Model(bodies, **fields), threads=1).queries


def fixed(name, shape, at=(0, 0, 0), **fields):
    return Body(name, shape, type="fixed", position=at, **fields)


def draw(kind, probe, rng):
    if kind == "plane":
        body = fixed("it", Plane(), rng.normal(0, 0.2, 3), rotation=turn(rng))
    else:
        body = fixed("it", KINDS[kind](rng), rng.normal(0, 0.2, 3), rotation=turn(rng))
    slack = 1.5e-3 if "cylinder" in (kind, probe) else 2e-6
    return body, KINDS[probe](rng) if probe else None, turn(rng), slack


PAIRS = list(itertools.product([*KINDS, "plane"], [*KINDS, None]))


@pytest.mark.parametrize("kind, probe", PAIRS)
def test_closest_points_agree_with_the_oracle(kind, probe):
    rng = np.random.default_rng(PAIRS.index((kind, probe)))
    body, shape, rotation, slack = draw(kind, probe, rng)
    gaps, on_body = list(gap_functions(body, shape, rotation)), list(gap_functions(body, None))
    on_probe = list(gap_functions(fixed("probe", shape or Sphere(1e-20), rotation=rotation), None))
    places, queries = rng.normal(0, 0.9, (12, 3)), queries_of(body)
    hits, overlapping = queries.closest(shape, places, rotation), []
    for at, hit in zip(places, hits, strict=True):
        expected = min(gap(at) for gap in gaps)
        if expected > slack:
            assert hit.distance == pytest.approx(expected, abs=slack)
            other = np.add(hit.point, np.multiply(hit.normal, hit.distance)) - at
            assert abs(min(gap(np.array(hit.point)) for gap in on_body)) < slack
            assert abs(min(gap(other) for gap in on_probe)) < slack
        else:  # the way out that it gives is a true one, but may not be the shortest
            assert hit.distance < expected + slack
            out = at - np.multiply(hit.normal, hit.distance)
            assert min(abs(gap(out)) for gap in gaps) < 2 * slack
            overlapping.append(hit.query)
    assert queries.overlap(shape, places, rotation).queries.tolist() == overlapping


@pytest.mark.parametrize("kind, probe", PAIRS)
def test_casts_agree_with_the_oracle(kind, probe):
    rng = np.random.default_rng(100 + PAIRS.index((kind, probe)))
    body, shape, rotation, slack = draw(kind, probe, rng)
    gaps, queries = list(gap_functions(body, shape, rotation)), queries_of(body)
    starts = rng.normal(0, 1.2, (5, 3))
    ends = 2 * (rng.normal(0, 0.15, (5, 3)) + body.position) - starts
    hits = (
        queries.cast_shape(shape, starts, ends, rotation)
        if shape
        else queries.cast_ray(starts, ends)
    )
    found = {hit.query: hit for hit in hits}
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        expected, graze = first_touch(gaps, start, end)
        if graze < slack:
            continue
        assert (row in found) == (expected < math.inf)
        if hit := found.get(row):
            facing = -np.dot(hit.normal, end - start) / np.linalg.norm(end - start)
            assert hit.inside == (expected == 0)
            assert abs((hit.distance - expected) * facing) < slack
            assert hit.inside or facing > 0


def test_a_scene_gives_the_nearest_of_what_its_bodies_give_alone():
    rng = np.random.default_rng(3)
    bodies = [
        fixed(f"{i}", make(rng), rng.uniform(-3, 3, 3), rotation=turn(rng))
        for i, make in enumerate(list(KINDS.values()) * 5)
    ]
    starts, ends = rng.uniform(-4, 4, (2, 200, 3))
    probe, rotations = KINDS["compound"](rng), rng.normal(size=(200, 4))
    together, apart = queries_of(*bodies), [queries_of(body) for body in bodies]
    for ask in (
        lambda queries, **how: queries.cast_ray(starts, ends, **how),
        lambda queries, **how: queries.cast_shape(probe, starts, ends, rotations, **how),
        lambda queries, **how: queries.closest(probe, starts, rotations, within=1, **how),
    ):
        table = np.full((len(starts), len(bodies)), np.inf)
        for column, queries in enumerate(apart):
            hits = ask(queries, find="parts")
            np.minimum.at(table[:, column], hits.queries, hits.distances)
        first, each = ask(together), ask(together, find="bodies")
        assert first.distances == pytest.approx(table.min(1)[table.min(1) < np.inf], abs=1e-7)
        assert each.distances == pytest.approx(np.sort(table)[np.sort(table) < np.inf], abs=1e-7)
        assert each.distances == pytest.approx(table[each.queries, each.bodies], abs=1e-7)


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-3, 0), (1e3, 1e5)])
def test_no_ray_slips_through_the_seams_of_a_mesh(lab, scale, offset):
    height = lambda x, y: scale * 0.2 * np.sin(3 * x / scale) * np.cos(2 * y / scale)
    ground = lab.grid(20, scale, height)
    corners = ground.vertices[ground.triangles] + offset
    points = np.vstack([corners[:, 0], corners[:, :2].mean(axis=1), corners.mean(axis=1)])
    queries = queries_of(fixed("ground", ground, (offset,) * 3))
    for find in "first", "parts":
        hits = queries.cast_ray(points + (0, 0, scale), points - (0, 0, scale), find=find)
        assert hits.points == pytest.approx(points, abs=1e-9 * scale)


def test_threads_share_a_large_batch(lab):
    queries = World(Model([fixed("floor", lab.grid(4, 1))]), threads=2).queries
    starts = np.random.default_rng(1).uniform((-2, -2, 1), (2, 2, 2), (40_000, 3))
    hits, over = queries.cast_ray(starts, starts - (0, 0, 3)), abs(starts[:, :2]).max(axis=1) < 1
    assert hits.queries.tolist() == np.flatnonzero(over).tolist()
    assert np.allclose(hits.distances, starts[over, 2])


def test_a_large_batch_finds_what_small_ones_do():
    rng = np.random.default_rng(6)
    corners = rng.normal(size=(300, 1, 3)) + rng.normal(size=(300, 3, 3)) * rng.random((300, 1, 1))
    corners[:40] = corners[0] - corners[0].mean(0) * np.linspace(0, 1e-4, 40)[:, None, None]
    soup = Mesh(corners.reshape(-1, 3), np.arange(900).reshape(-1, 3))
    queries = queries_of(
        fixed("ball", Sphere(0.3)), fixed("soup", soup), fixed("copy", soup, (3, 0, 0))
    )
    starts, ends = rng.uniform(-3, 3, (2, 20_000, 3))
    halves = [
        queries.cast_ray(starts[h], ends[h]).distances for h in np.split(np.arange(20_000), 2)
    ]
    assert np.array_equal(queries.cast_ray(starts, ends).distances, np.concatenate(halves))


def test_a_ray_reports_sides_materials_and_every_wall(lab):
    felt = Material(friction=0.9)
    sheet = lab.grid(1, 1, materials=[felt], triangle_materials=[0, 0])
    floors = Compound([Child(sheet, Pose((0, 0, z))) for z in (1, 2)])
    queries = queries_of(
        fixed("floors", floors), fixed("hatch", lab.grid(1, 1, two_sided=False), (0, 0, 3))
    )
    up = queries.cast_ray((0, 0, 0), (0, 0, 9), find="parts")
    assert [(h.distance, h.normal, h.backface, h.material) for h in up] == [
        (1, (0, 0, -1), True, felt),
        (2, (0, 0, -1), True, felt),
    ]
    down = queries.cast_ray((0, 0, 9), (0, 0, 0), find="bodies")
    assert [(h.body, h.distance, h.backface) for h in down] == [
        ("hatch", 6, False),
        ("floors", 7, False),
    ]
    assert list(down[1:]) == list(down[down.distances > 6.5]) == [down[-1]]


def test_a_shape_that_rests_on_another_can_slide_and_leave():
    queries = queries_of(fixed("floor", Box((10, 10, 2)), (0, 0, -1)))
    ends = (1, 0, 0.5), (0, 0, 1), (0, 0, 0)
    for shape in Box((1, 1, 1)), Sphere(0.5), Cylinder(0.3, 1):
        (hit,) = queries.cast_shape(shape, (0, 0, 0.5), ends)
        assert (hit.query, hit.inside) == (2, False)
        assert hit.distance == pytest.approx(0, abs=1e-8)


def test_layers_and_ignored_bodies():
    layers = {"glass": ["Glass"], "wall": ["Level"], "both": ["Glass", "Level"]}
    queries = queries_of(
        *(fixed(n, Sphere(0.4), (i + 1, 0, 0), layers=v) for i, (n, v) in enumerate(layers.items()))
    )

    def met(**how):
        return [hit.body for hit in queries.cast_ray((0, 0, 0), (9, 0, 0), find="bodies", **how)]

    assert met() == ["glass", "wall", "both"]
    assert met(layers=["Level"]) == ["wall", "both"]
    assert met(layers=["Glass"], ignore=["both"]) == ["glass"]
    assert met(layers=[]) == met(layers=["Empty"]) == []


def test_queries_follow_steps_and_restores(lab):
    flat = lab.grid(2, 1)
    rising = Mesh(Track([0, 1], [flat.vertices, flat.vertices + (0, 0, 2)]), flat.triangles)
    ball = Body("ball", Sphere(0.5), position=(5, 0, 9), center_of_mass=(0, 0, 0.2))
    world = World(Model([ball, Body("sheet", rising, type="animated")]), threads=1)
    queries, start = world.queries, world.save()

    def heights():
        return queries.cast_ray([(5, 0, 20), (0, 0, 20)], [(5, 0, -1), (0, 0, -1)]).points[:, 2]

    for _ in range(12):
        world.step()
    assert heights() == pytest.approx([9.5 - 9.81 / 8, 1])
    world.restore(start)
    assert heights() == pytest.approx([9.5, 0])


@pytest.mark.parametrize(
    "ask, message",
    [
        (lambda q: q.cast_ray((1, 2, 3), (1, 2, 3)), "Ray: its length is zero;"),
        (lambda q: q.cast_ray((0, 0, 0), [(1, 0, 0), (0, 0, 0)]), "zero in row 1"),
        (lambda q: q.cast_ray((0, math.nan, 0), (1, 0, 0)), r"start is \[0.0, nan, 0.0\]"),
        (lambda q: q.cast_ray((0, 0, 0), (math.inf, 0, 0)), "give finite values"),
        (lambda q: q.cast_ray((0, 0), (1, 0, 0)), "start must be 3 numbers"),
        (lambda q: q.cast_ray(np.zeros((2, 3)), np.ones((3, 3))), "differ in number"),
        (lambda q: q.cast_shape(Plane(), (0, 0, 0), (1, 0, 0)), "endless plane"),
        (lambda q: q.overlap("box", (0, 0, 0)), "must be a Shape"),
        (lambda q: q.overlap(None, (0, 0, 0), (0, 0, 0, 0)), "all zeros"),
        (lambda q: q.overlap(None, (0, 0, 0), ignore=["nobody"]), '"nobody" is not a body'),
        (lambda q: q.overlap(None, (0, 0, 0), layers="Default"), "layers: must be a list"),
        (lambda q: q.closest(None, (0, 0, 0), within=math.nan), "within: is nan"),
        (lambda q: q.closest(None, (0, 0, 0), within=None), "within: must be a number"),
        (lambda q: q.closest(None, (0, 0, 0), find="all"), "choose from first"),
    ],
)
def test_a_bad_query_is_refused_and_the_next_one_works(ask, message):
    queries = queries_of(fixed("ball", Sphere(1)))
    with pytest.raises(KilnError, match=message):
        ask(queries)
    assert queries.cast_ray((3, 0, 0), (0, 0, 0))[0].distance == pytest.approx(2)
    assert not queries.cast_ray(np.zeros((0, 3)), np.zeros((0, 3)))
