import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.api import KilnError
from kiln.addon.read.animation import own_curves
from kiln.addon.ui.subjects import subjects_of
from kiln.addon.ui.take_events import summary_of
from kiln.physics_core.clips import bake
from kiln.physics_core.formats import kiln_json
from mathutils import Vector
from pytest import approx

G = 9.81

pytestmark = pytest.mark.usefixtures("scene")


def cube(name, at=(0, 0, 0), type="DYNAMIC", mass=2, scale=(1, 1, 1)):
    bpy.ops.mesh.primitive_cube_add(size=1, location=at)
    ob = bpy.context.object
    ob.name, ob.scale = name, scale
    if type:
        api.add_bodies([ob], type)
        ob.kiln.body.use_mass, ob.kiln.body.mass = True, mass
    return ob


def space(seconds=1):
    scene = bpy.context.scene
    scene.kiln.gravity, scene.frame_end = (0, 0, 0), 1 + round(24 * seconds)
    return scene


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    for curve in own_curves(owner.id_data):
        for point in curve.keyframe_points if curve.data_path.endswith(name) else ():
            point.interpolation = "CONSTANT" if name == "enabled" else "LINEAR"


def final(column):
    return getattr(bake(api.read_model(), threads=1), column)[-1]


def place_on(ob, frame):
    bpy.context.scene.frame_set(frame)
    return ob.matrix_world.translation[:]


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_push_acts_along_its_own_axes_at_its_place(unit):
    space().unit_settings.scale_length = unit
    body = cube("Crate", mass=6, scale=(1 / unit,) * 3)
    body.rotation_euler = 0, 0, 1
    push = api.add_force("push", body, (0, 0.001 / unit, 0))
    push.rotation_euler, push.kiln.force.force = (0, math.pi / 2, 0), (0, 0, 12)
    assert final("velocities")[0] == approx((2, 0, 0), abs=0.01)
    assert final("spins")[0] == approx((0, 0, -0.012), abs=1e-4)


@pytest.mark.parametrize("axis", range(3))
def test_a_mirrored_set_up_moves_as_the_mirror_image(axis):
    space(0.25)
    body = cube("Crate")
    settings = api.add_force("IMPULSE", body, (0.1, 0.2, 0.3)).kiln.force
    settings.impulse, settings.angular_impulse = (1, 2, 3), (0.3, 0.1, 0.2)
    velocity, spin, mirror = final("velocities"), final("spins"), np.ones(3)
    body.scale[axis] = mirror[axis] = -1
    assert final("velocities") == approx(velocity * mirror)
    assert final("spins") == approx(-spin * mirror)


def test_a_new_push_lifts_its_body_whatever_it_weighs():
    bpy.context.scene.frame_end = 12
    api.add_bodies([rock := cube("Rock", type=None, scale=(3, 3, 3))])
    bpy.ops.kiln.add_force(type="PUSH")
    assert bpy.context.object.parent == rock and final("velocities")[0, 2] > 1


def test_numbers_can_be_keyed_or_driven_and_a_force_can_move():
    space()
    cube("Crate")
    magnet = api.add_force("ATTRACTOR", location=(1e4, 0, 0))
    key(magnet, "location", {12: (1e4, 0, 0), 13: (1e4, 0, 0), 14: (0, 1e4, 0)})
    key(magnet.kiln.force, "enabled", {1: True, 13: False, 14: True})
    magnet.kiln.force.driver_add("strength").driver.expression = "(frame - 1) / 3"
    assert final("velocities")[0] == approx((1, 4 * (1 - (13 / 24) ** 2), 0), abs=1e-3)


def test_an_explosion_rides_on_a_body_and_goes_off_on_its_frame():
    space()
    grenade, _ = cube("Grenade", (-5, 3, 0), scale=(0.1,) * 3), cube("Crate", mass=10)
    grenade.kiln.body.velocity = 10, 0, 0
    settings = api.add_force("EXPLOSION", grenade).kiln.force
    settings.frame, settings.blast = 13, 100
    api.bake(threads=1)
    (bang,) = api.events()
    assert bang[:4] == (0.5, "explosion", "Explosion Grenade", "Grenade")
    assert bang.place == approx((0, 3, 0), abs=1e-5)
    corner = math.atan(0.5 / math.hypot(0.5, 2.5)) * 0.5 / math.hypot(0.5, 2.5)  # the view factor
    assert place_on(bpy.data.objects["Crate"], 25)[1] == approx(-100 * 4 * corner / 20, rel=0.01)


def test_a_conveyor_runs_along_its_belt():
    bpy.context.scene.frame_end = 24
    api.add_force("CONVEYOR", cube("Belt", (0, 0, -1), "FIXED", scale=(2, 9, 1)))
    cube("Parcel")
    assert final("velocities")[0] == approx((0, 1, 0), abs=0.002)


def test_a_soft_material_can_be_keyed():
    bpy.context.scene.frame_end = 72
    cube("Crate", (0, 0, 0.5), mass=10)
    foam = api.add_material("Foam")
    api.set_material([cube("Mat", (0, 0, -0.5), "FIXED", scale=(4, 4, 1))], foam)
    foam.kiln.use_stiffness, foam.kiln.damping = True, 200
    key(foam.kiln, "stiffness", {1: 5000, 24: 1000})
    assert 0.5 - final("positions")[0, 2] == approx(10 * G / 1000, rel=0.01)


def trap():
    """A ball crosses a wire after half a second, which drops two rocks."""
    bpy.context.scene.frame_end = 25
    ball = cube("Ball", (-3, 0, 0))
    ball.kiln.body.velocity, ball.kiln.body.gravity_scale = (4, 0, 0), 0
    (wire,) = api.add_trigger()
    wire.name, wire.scale = "Wire", (0.5, 1, 1)
    rocks = [cube(f"Rock {i}", (2 * i, 5, 0)) for i in range(2)]
    rocks[0].kiln.release.trigger, rocks[1].kiln.release.on_hit = wire, True
    rocks[0].kiln.release.group = rocks[1].kiln.release.group = "Trap"
    key(rocks[1], "location", {1: (2, 5, 0), 25: (2, 7, 0)})
    return wire, rocks


def test_a_trigger_frees_a_group_which_followed_its_keys_until_then():
    _, rocks = trap()
    api.bake(threads=1)
    assert place_on(rocks[1], 7) == approx((2, 5.5, 0), abs=1e-5)
    assert place_on(rocks[0], 25) == approx((0, 5, -G / 8), abs=0.11)
    assert place_on(rocks[1], 25) == approx((2, 7, place_on(rocks[0], 25)[2]), abs=1e-4)


def test_events_are_kept_in_the_file_and_leave_markers_alone(tmp_path):
    trap()
    bpy.context.scene.timeline_markers.new("Mine", frame=3)
    before = list(api.events(api.bake("First", threads=1)))
    assert [event.kind for event in before[:2]] == ["enter", "release"]
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "trap.blend")))
    bpy.ops.wm.open_mainfile(filepath=path)
    scene = bpy.context.scene
    assert list(api.events("First")) == before and scene.timeline_markers.keys() == ["Mine"]
    assert summary_of(api.shown_take()).flags[0] == (approx(13), "enter", "Wire")
    scene.frame_set(1)
    bpy.ops.kiln.jump_to_event()
    assert scene.frame_current == 13


def test_editing_a_force_a_trigger_or_a_wait_makes_a_take_stale():
    wire, rocks = trap()
    field = api.add_force("FIELD").kiln.force
    bpy.context.scene.frame_end = 3
    take = api.bake(threads=1)
    for owner, name, value in [
        (wire, "empty_display_size", 2),
        (wire.kiln.trigger, "shape", "SPHERE"),
        (rocks[0].kiln.release, "delay", 1),
        (field, "strength", 3),
        (field.along, "power", 2),
    ]:
        old = getattr(owner, name)
        setattr(owner, name, value)
        assert api.is_stale(take), name
        setattr(owner, name, old)
        assert not api.is_stale(take), name


def test_a_flat_mesh_is_a_trigger_where_it_lies():
    space()
    cube("Ball", (0, 0, 0)).kiln.body.velocity = 0, 0, 100
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, 3))
    bpy.ops.kiln.add_trigger()
    assert [e.time for e in bake(api.read_model()).events] == approx([0.025, 0.035], rel=1e-3)


def test_a_model_comes_back_from_a_file_as_objects_that_bake_alike(tmp_path):
    wire, _ = trap()
    ball = bpy.data.objects["Ball"]
    ball.rotation_euler = 0.1, 0.2, 0.3
    for kind in "PUSH", "IMPULSE", "CONVEYOR":
        api.add_force(kind, ball, (-3, 0.01, 0)).kiln.force.turns = kind != "PUSH"
    for kind in "EXPLOSION", "WIND", "ATTRACTOR", "FIELD":
        settings = api.add_force(kind, location=(1, 2, 3)).kiln.force
        settings.use_reach, settings.blast, settings.spread = True, 10, "CONE"
        settings.along.power = settings.across.power = 0.1
        key(settings, "strength", {1: 1, 20: 3})
    bpy.data.objects["Explosion"].kiln.force.trigger = wire
    kiln_json.save(model := api.read_model(), path := tmp_path / "a.kiln.json")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.unit_settings.scale_length = 0.1
    assert api.import_model(kiln_json.load(path)) == ()
    assert final("positions") == approx(bake(model, threads=1).positions[-1], abs=1e-3)


def test_the_overlay_draws_radii_and_volumes_at_their_size(studio):
    blast, (wire,) = api.add_force("EXPLOSION", location=(1, 0, 0)), api.add_trigger()
    wire.scale = 1, -2, 3
    others = [api.add_force(kind, cube(kind)) for kind in ("PUSH", "IMPULSE", "CONVEYOR", "WIND")]
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    subjects = subjects_of(scene, [blast, wire, *(o.parent for o in others)], Vector())
    assert set(subjects.joints) == {blast, wire, *others}
    lines = studio.drawing([], subjects.joints).lines
    assert np.vstack(lines["FORCE"]).max(axis=(0, 1)) == approx((11, 10, 10))
    assert np.vstack(lines["TRIGGER"]).max(axis=(0, 1)) == approx((1, 2, 3))


def test_faults_name_the_object_and_the_fix():
    wire, _ = trap()
    with pytest.raises(KilnError, match="Push acts on a body; select one"):
        api.add_force("PUSH")
    with pytest.raises(KilnError, match='"Ball" is a body; remove its physics'):
        api.add_trigger([bpy.data.objects["Ball"]])
    push = api.add_force("PUSH", bpy.data.objects["Ball"])
    push.parent = None
    with pytest.raises(KilnError, match='Force "Push Ball": it has no body to act on; parent it'):
        api.read_model()
    bpy.data.objects.remove(push)
    bpy.context.scene.collection.objects.unlink(wire)
    with pytest.raises(KilnError, match='Body "Rock 0": "Wire" was deleted'):
        api.read_model()


FIELDS = {
    "force": ("FORCE", {"strength": 200}),
    "falloff": ("FORCE", {"strength": -900, "falloff_power": 2, "use_min_distance": True}),
    "gravitation": ("FORCE", {"strength": 900, "use_gravity_falloff": True}),
    "reach": ("FORCE", {"strength": 200, "use_max_distance": True, "distance_max": 4}),
    "plane": ("FORCE", {"strength": 200, "shape": "PLANE", "z_direction": "POSITIVE"}),
    "line": ("FORCE", {"strength": 200, "shape": "LINE", "falloff_power": 1}),
    "wind": ("WIND", {"strength": 300}),
    "tube": ("WIND", {"strength": 900, "falloff_type": "TUBE", "radial_falloff": 1}),
    "cone": ("WIND", {"strength": 2000, "falloff_type": "CONE", "radial_falloff": 0.5}),
    "keyed": ("WIND", {}),
    "scene": ("FORCE", {"strength": 900, "use_gravity_falloff": True, "flow": 0.5}),
}


@pytest.mark.parametrize("case", FIELDS)
def test_an_adopted_field_moves_bodies_as_it_does_in_blenders_solver(case):
    scene, (kind, settings) = space(), FIELDS[case]
    scene.use_gravity, starts = False, [(2, 0, 1), (-1, 5, -3)]
    bodies = []
    for start in starts:
        bodies.append(cube("Box", start, None))
        bpy.ops.rigidbody.object_add()
        bodies[-1].rigid_body.mass = 2
    bpy.ops.object.effector_add(type=kind, location=(0.2, 0, -0.5), rotation=(0.3, 0.4, 0))
    field, world = bpy.context.object.field, scene.rigidbody_world
    field.distance_min, world.substeps_per_frame = 1, 50
    for name, value in settings.items():
        setattr(field, name, value)
    if case == "keyed":
        key(field, "strength", {1: 0, 12: 400, 24: 0})
    if case == "scene":
        scene.unit_settings.scale_length, scene.render.fps, world.time_scale = 0.1, 30, 1.5
        world.effector_weights.all, world.effector_weights.force = 0.8, 0.5
    for frame in range(1, 26):
        scene.frame_set(frame)
    blenders = np.array([ob.matrix_world.translation for ob in bodies]) - starts

    scene.frame_set(1)
    adoption = api.adopt()
    assert (adoption.forces, adoption.warnings) == (1, ())
    kilns = final("positions") / scene.unit_settings.scale_length - starts
    assert abs(blenders).max() > 0.2
    # Blender holds each frame's value for the whole frame before it, and so is half a frame ahead.
    share = 0.04 if case == "keyed" else 0.01
    assert kilns == approx(blenders, abs=share * abs(blenders).max())


def test_the_grenade_scatters_the_crates_but_not_those_behind_the_wall(played):
    frames, (bang,) = played("grenade"), api.events().where("explosion")
    assert bang.time == approx(api.events().where("enter")[0].time + 1.1, abs=0.011)

    def moves(stem, frame):
        names = [name for name in frames[0] if name.startswith(stem)]
        return np.array(
            [(frames[frame][n].translation - frames[0][n].translation).length for n in names]
        )

    before, after = int(bang.time * 24), int(bang.time * 24) + 4
    assert moves("Crate", before).max() < 0.01 and (moves("Crate", -1) > 0.5).mean() > 0.6
    assert moves("Sheltered", after).max() < 0.001


def test_a_field_is_adopted_alone_and_once_and_a_disabled_one_is_left():
    space()
    cube("Crate")
    bpy.ops.object.effector_add(type="WIND")
    field = bpy.context.object
    field.field.strength, field.field.flow = 48, 0
    bpy.ops.kiln.adopt_field()
    assert final("velocities")[0] == approx((0, 0, 1))
    with pytest.raises(KilnError, match="adopted already"):
        api.adopt_field(field)

    cube("Own", (5, 0, 0), None)
    bpy.ops.rigidbody.object_add()
    bpy.ops.object.effector_add(type="FORCE")
    bpy.context.object.hide_viewport = True
    adoption = api.adopt()
    assert adoption.forces == 0 and "do not act on rigid bodies" in adoption.warnings[0]


def test_a_force_on_a_limb_rides_on_that_limb(studio):
    rig = studio.chain(3)
    api.add_ragdoll(rig)
    push = api.add_force("ATTRACTOR")
    push.parent, push.parent_type, push.parent_bone = rig, "BONE", "bone1"
    (force,) = api.read_model().forces
    assert force.body == "Rig/bone1" and force.position == approx((0, 1, 0), abs=1e-6)


def test_a_force_that_starts_too_late_is_reported(studio):
    studio.box()
    force = api.add_force("EXPLOSION").kiln.force
    for force.frame, late in (24, False), (26, True):
        assert any("start it earlier" in finding.message for finding in api.check()) == late


def test_a_removed_layer_leaves_ragdolls_and_masks(studio):
    bit, rig, force = api.add_layer("Old"), studio.chain(3), api.add_force("WIND").kiln.force
    api.add_ragdoll(rig)
    api.set_layers([rig], "Old")
    force.mask[bit] = False
    api.remove_layer("Old")
    model = api.read_model()
    assert model.layers == ("Default",) and model.forces[0].mask is None
