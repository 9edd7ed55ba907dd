import math
import random

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry import quaternions
from pytest import approx


def pivots():
    """Each joint's place and axis in the world, by its bodies. Both must agree on the place."""
    model, found = api.read_model(), {}
    poses = {body.id: (body.position, body.rotation) for body in model.bodies}
    for joint in model.joints:
        places = []
        for name, frame in (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b):
            position, rotation = poses.get(name, ((0, 0, 0), (1, 0, 0, 0)))
            places.append(position + quaternions.rotate(rotation, frame.position))
            axis = quaternions.rotate(quaternions.multiply(rotation, frame.rotation), (0, 0, 1))
        assert places[0] == approx(places[1], abs=1e-5)
        found[joint.body_a, joint.body_b] = np.r_[places[0], axis]
    return found


def line(studio, *splines, **options):
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.3
    for points in splines:
        spline = data.splines.new("POLY")
        spline.points.add(len(points) - 1)
        spline.points.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
    return studio.add("Path", data, **options)


@pytest.mark.parametrize("seed", range(3))
def test_links_in_any_order_hang_from_their_ceiling(studio, seed):
    names = random.Random(seed).sample("ABCDE", 5)
    links = [
        studio.box(n, (0.1, 0.1, 1.2), at=(0, 0, -i - 0.6), type=None) for i, n in enumerate(names)
    ]
    ceiling = studio.box("Ceiling", (40, 40, 1), at=(15, 0, 0.5), type="FIXED")
    api.add_chain(
        sorted([ceiling, *links], key=lambda ob: ob.name), order="nearest", pin_start=True
    )
    found = pivots()
    assert set(found) == set(zip(["Ceiling", *names], names, strict=False))
    assert found["Ceiling", names[0]][:3] == approx([0, 0, 0], abs=1e-5)
    assert found[names[1], names[2]] == approx([0, 0, -2.1, 0, 0, -1], abs=1e-5)


def test_planks_by_name_make_a_bridge(studio):
    planks = [studio.box(f"Plank {i}", (0.4, 2, 0.05), at=(i * 0.4, 0, 0)) for i in (10, 8, 9)]
    api.add_chain(planks, "HINGE", "NAME", pin_start=True, pin_end=True)
    ends = (None, "Plank 8"), ("Plank 8", "Plank 9"), ("Plank 9", "Plank 10"), (None, "Plank 10")
    found = pivots()
    assert len(found) == 4
    for i, pair in enumerate(ends):
        assert found[pair] == approx([3 + 0.4 * i, 0, 0, 0, 1, 0], abs=1e-5)


def test_capsules_follow_each_spline_of_a_beveled_and_scaled_curve(studio):
    splines = [(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 2), (0, 0, 1)]
    links = api.lay_chain(line(studio, *splines, at=(0, 0, 5), scale=(2, -2, 2)), count=4)
    bent = [(0, 0, 5), (1, 0, 5), (2, 0, 5), (2, -1, 5)]
    wanted = bent + [(0, 0, 9 - i / 2) for i in range(4)]
    found = {held: place[:3] for (_, held), place in pivots().items()}
    assert np.array([found[ob.name] for ob in links]) == approx(np.array(wanted), abs=1e-5)
    assert len(bpy.data.curves) == 1


def test_a_circle_makes_a_loop(studio):
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    api.lay_chain(bpy.context.object, type="HINGE", count=12)
    found = pivots()
    assert len({holder for holder, _ in found} - {None}) == 12
    assert [math.hypot(*place[:3]) for place in found.values()] == approx([2] * 12, rel=0.01)


def test_copies_of_a_link_fill_the_curve_with_their_parts(studio):
    link = studio.box("Ring", (1, 0.4, 0.1), center=(3, 0, 0), scale=(0.5, 1, 1), at=(9, 9, 9))
    api.add_parts([studio.box("Stud", 0.05, at=(10.5, 9, 9), type=None)], link)
    path = line(studio, [(0, 0, 0), (0, 4, 0)])
    links = api.lay_chain(path, link, overlap=0.2, twist=math.pi / 2)
    bpy.context.view_layer.update()
    assert len(links) == 10 and link.location[:] == (9, 9, 9)
    for i, ob in enumerate(links):
        corners = np.array([ob.matrix_world @ vertex.co for vertex in ob.data.vertices])
        middle = [0, 0.2 + 0.4 * i, 0]
        assert corners.mean(axis=0) == approx(middle, abs=1e-5)
        assert np.ptp(corners, axis=0) == approx([0.4, 0.5, 0.1][:: -1 if i % 2 else 1], abs=1e-5)
        (stud,) = (child for child in ob.children if child.kiln.role == "PART")
        assert stud.matrix_world.translation[:] == approx(middle, abs=1e-5)


def test_a_chain_that_cannot_be_made_changes_nothing(studio):
    dot, path = line(studio, [(1, 1, 1)] * 2), line(studio, [(0, 0, 0), (900, 0, 0)])
    bead = studio.box("Bead", 0.01, type=None)
    for call, words in (
        (lambda: api.lay_chain(dot), '"Path" has no length'),
        (lambda: api.lay_chain(bead), '"Bead" is not a curve'),
        (lambda: api.lay_chain(path, bead), "90,000 links"),
        (lambda: api.add_chain([bead]), "Select from 2"),
        (lambda: api.add_chain([bead, path], "GEAR"), "no chain joint"),
    ):
        with pytest.raises(api.KilnError, match=words):
            call()
    assert (len(bpy.data.objects), len(bpy.data.collections), bead.kiln.role) == (3, 0, "NONE")


def test_the_button_lays_links_on_a_curve_and_joins_other_objects(studio):
    path = line(studio, [(0, 0, 0), (0, 4, 0)])
    path.select_set(True)
    assert bpy.ops.kiln.add_chain(count=3) == {"FINISHED"}
    assert len(pivots()) == 3
    path.select_set(False)
    for z in 5, 6:
        studio.box(at=(0, 0, z), type=None).select_set(True)
    assert bpy.ops.kiln.add_chain() == {"FINISHED"}
    assert pivots()[None, "Box.001"][:3] == approx([0, 0, 6.5])
