import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.fitting.fracture import Pattern, fracture
from kiln.physics_core.geometry.solids import from_manifold, to_manifold, union, volume
from kiln.physics_core.geometry.topology import area_vectors, joined
from manifold3d import Manifold

WALL = Manifold.cube((4, 0.2, 3))
SOLIDS = {
    "wall": WALL,
    "hollow ball": Manifold.sphere(1, 16) - Manifold.sphere(0.8, 16),
    "cup": Manifold.cylinder(1, 0.5, -1, 12)
    - Manifold.cylinder(1, 0.4, -1, 12).translate((0, 0, 0.1)),
    "far away and tiny": Manifold.cube((1e-3, 2e-3, 1e-3)).translate((100, 0, 0)),
}


def volumes(shards):
    return np.array([volume(shard.vertices, shard.triangles) for shard in shards])


@pytest.mark.parametrize("kind", ["even", "impact", "splinters", "radial"])
@pytest.mark.parametrize("name", SOLIDS)
def test_pieces_are_closed_and_add_up_to_the_original(name, kind):
    solid = SOLIDS[name]
    vertices, triangles = from_manifold(solid)
    shards = fracture(vertices, triangles, Pattern(kind, 12, seed=3))
    assert len(shards) >= 10
    assert volumes(shards).sum() == pytest.approx(solid.volume(), rel=1e-3)
    together = union([to_manifold(shard.vertices, shard.triangles) for shard in shards])
    assert (together ^ solid).volume() == pytest.approx(solid.volume(), rel=1e-3)

    # Each of the original's triangles is covered once by those that name it.
    areas = np.zeros((len(triangles) + 1, 3))
    for shard in shards:
        np.add.at(areas, shard.sources, area_vectors(shard.vertices[shard.triangles]))
    wanted = area_vectors(vertices[triangles])
    assert areas[:-1] == pytest.approx(wanted, abs=0.01 * abs(wanted).max())


def test_colliders_hold_the_pieces_and_leave_a_cup_open():
    shards = fracture(*from_manifold(SOLIDS["cup"]), Pattern(pieces=6))
    hulls = union([Manifold.hull_points(points) for shard in shards for points in shard.hulls])
    assert (SOLIDS["cup"] - hulls).volume() < 0.01 * SOLIDS["cup"].volume()
    assert (hulls ^ Manifold.cylinder(1, 0.3).translate((0, 0, 0.3))).is_empty()


def test_each_pattern_has_its_look():
    mesh, hit = from_manifold(WALL), (1, 0.1, 1)
    even = volumes(fracture(*mesh, Pattern("even", 60)))
    assert len(even) == 60 and even.std() < 0.4 * even.mean()
    for kind in "impact", "radial":
        shards = fracture(*mesh, Pattern(kind, 60, impact=hit))
        near = np.array([np.linalg.norm(s.vertices.mean(axis=0) - hit) < 0.6 for s in shards])
        assert volumes(shards)[near].mean() < volumes(shards)[~near].mean() / 4
    assert [np.ptp(shard.vertices[:, 1]) for shard in shards] == pytest.approx([0.2] * len(shards))
    extents = [np.ptp(s.vertices, axis=0) for s in fracture(*mesh, Pattern("splinters", 60))]
    assert np.median([x / z for x, _, z in extents]) > 4


def test_overlapping_and_inside_out_shells_count_once():
    cube = Manifold.cube((1, 1, 1))
    vertices, triangles = joined(
        [from_manifold(cube), from_manifold(cube.translate((0.5, 0.1, 0)))]
    )
    for faces in triangles, triangles[:, ::-1]:
        assert volumes(fracture(vertices, faces, Pattern(pieces=5))).sum() == pytest.approx(1.55)


def test_a_seed_gives_its_own_pieces_each_time():
    one, again, other = (
        volumes(fracture(*from_manifold(WALL), Pattern(pieces=5, seed=seed))) for seed in (1, 1, 2)
    )
    assert one.tolist() == again.tolist() != other.tolist()


def test_filling_holes_gives_the_solid_and_its_lids_count_as_inside():
    vertices, triangles = from_manifold(Manifold.cylinder(2, 1, -1, 6))
    sides = triangles[np.ptp(vertices[triangles][..., 2], axis=1) > 0]
    shards = fracture(vertices, sides, Pattern(pieces=8, fill_holes=True))
    assert volumes(shards).sum() == pytest.approx(3 * 3**0.5)
    outer = np.vstack([shard.vertices[shard.triangles[shard.sources >= 0]] for shard in shards])
    assert np.linalg.norm(area_vectors(outer), axis=1).sum() == pytest.approx(
        np.linalg.norm(area_vectors(vertices[sides]), axis=1).sum()
    )
    with pytest.raises(KilnError, match="no volume.*Solidify"):
        fracture(vertices, sides[:1], Pattern(fill_holes=True))


def test_bad_meshes_are_refused_with_the_reason():
    vertices, triangles = from_manifold(WALL)
    with pytest.raises(KilnError, match="open along 3 edges.*Solidify"):
        fracture(vertices, triangles[1:], Pattern())
    vertices, triangles = from_manifold(Manifold.cube((1, 1, 1)))
    vertices[(vertices[:, 0] == 1) & (vertices[:, 2] == 1), 2] = -0.6
    with pytest.raises(KilnError, match="passes through itself"):
        fracture(vertices, triangles, Pattern())
    with pytest.raises(KilnError, match="pieces is 1;"):
        Pattern(pieces=1)
