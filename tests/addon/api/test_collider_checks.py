import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry.topology import flipped, joined
from kiln.physics_core.model import Box, Sphere
from kiln.physics_core.model.surfaces import surface

CORNERS, TRIANGLES = surface(Box((1, 1, 1)))


def cube(studio, triangles=TRIANGLES, **options):
    return studio.mesh(
        "It", CORNERS, triangles.tolist(), **{"type": "FIXED", "shape": "MESH"} | options
    )


def part(studio, vertices, triangles):
    ob = studio.mesh("It", vertices, triangles.tolist())
    api.add_parts([ob], studio.box("Body", at=(0, 9, 0), type="FIXED"))
    ob.kiln.collider.shape = "HULL"


def one_sided(ob):
    ob.kiln.collider.two_sided = False


def stale(studio):
    api.fit([ob := cube(studio)], "box")
    ob.scale = 1, 2, 3


def weighing(studio, mass):
    body = studio.box("It", at=(0, 0, 1)).kiln.body
    body.use_mass, body.mass = True, mass


def ball(studio):
    vertices, triangles = surface(Sphere(1))
    studio.mesh("It", vertices, triangles.tolist(), type="FIXED", shape="HULL")


def bent(studio):
    part(studio, *joined([(CORNERS, TRIANGLES), (CORNERS + (2, 0, 0), TRIANGLES)]))


def sheared(studio):
    parent = studio.add("Parent", scale=(2, 1, 1))
    studio.box("It", type="FIXED", shape="BOX", parent=parent, rotation_euler=(0, 0, 0.5))


FAULTS = [
    ("stale", stale, True),
    ("many-vertices", ball, True),
    ("not-convex", bent, True),
    ("sliver", lambda s: part(s, CORNERS * (1, 1, 1e-4), TRIANGLES), False),
    (
        "sliver-faces",
        lambda s: s.mesh(
            "It",
            [*CORNERS, CORNERS[:2].mean(0)],
            [*TRIANGLES.tolist(), (0, 1, 8)],
            type="FIXED",
            shape="MESH",
        ),
        True,
    ),
    ("dynamic-mesh", lambda s: cube(s, type="DYNAMIC", at=(0, 0, 1)), True),
    ("flipped", lambda s: cube(s, flipped(TRIANGLES, np.arange(12) < 2)), True),
    ("inside-out", lambda s: one_sided(cube(s, TRIANGLES[:, ::-1])), True),
    ("open", lambda s: cube(s, TRIANGLES[2:]), False),
    ("open-one-sided", lambda s: one_sided(s.sheet("It", type="FIXED")), True),
    ("distorted", lambda s: s.box("It", type="FIXED", shape="SPHERE", scale=(1, 2, 1)), True),
    ("distorted", sheared, True),
    ("mass", lambda s: weighing(s, 0.01), True),
    ("mass", lambda s: weighing(s, 1e5), True),
    ("overlap", lambda s: s.box("It", at=(0, 0, 0.3)), False),
]


@pytest.mark.parametrize(("check", "build", "fixable"), FAULTS)
def test_each_fault_is_found_on_its_object_and_its_fix_clears_it(studio, check, build, fixable):
    api.add_ground()
    build(studio)
    (finding,) = api.check()
    assert (finding.check, finding.object, bool(finding.fix)) == (check, "It", fixable)
    if fixable:
        api.fix(finding)
        assert api.check() == []
    else:
        with pytest.raises(api.KilnError, match="no automatic fix"):
            api.fix(finding)


def test_what_only_touches_is_sound(studio):
    studio.sheet(type="FIXED")
    for level in range(3):
        studio.box(at=(0, 0, level + 0.5), rotation_euler=(0, 0, level))
    studio.box(at=(1.2, 0, 0.5), shape="CYLINDER", scale=(0.5, 0.5, 1))
    assert api.check() == []


@pytest.mark.parametrize(
    "other",
    [
        lambda s: s.sheet("Other", 500, at=(0, 0, 0.4), type="FIXED"),
        lambda s: s.box("Other", 9, type="FIXED"),
        lambda s: s.box("Other", 0.1, type="FIXED", shape="SPHERE"),
        lambda s: s.box("Other", (9, 0.1, 0.1), type="FIXED", rotation_euler=(0, 0.2, 0.3)),
    ],
)
def test_overlaps_of_every_kind_unless_layers_part_them(studio, other):
    ob = studio.box()
    other(studio)
    assert [finding.check for finding in api.check()] == ["overlap"]
    ob.kiln.body.mask[0] = False
    assert api.check() == []


def test_the_buttons(studio):
    stale(studio)
    bpy.ops.kiln.check()
    bpy.ops.kiln.show_finding(index=0)
    assert bpy.context.selected_objects == [bpy.data.objects["It"]]
    bpy.ops.kiln.fix_finding(index=0)
    with pytest.raises(RuntimeError, match="not listed"):
        bpy.ops.kiln.fix_finding(index=0)
