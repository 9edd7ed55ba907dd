import itertools
import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.inputs import inputs_digest
from kiln.addon.ui.take_events import stops_of, summary_of
from kiln.addon.ui.tool_lines import tool_lines


def select(*objects):
    bpy.context.view_layer.update()
    for ob in bpy.context.scene.objects:
        ob.select_set(ob in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def lowest(ob):
    return min((ob.matrix_world @ vertex.co).z for vertex in ob.data.vertices)


def curve(studio, points, **options):
    data = bpy.data.curves.new("Road", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = *place[:2], 0, 1
    return studio.add("Road", data, **options)


def imported(assets, path, type=None, **values):
    bpy.ops.import_scene.gltf(filepath=str(assets / path))
    objects = list(bpy.context.selected_objects)
    for ob in objects:
        for name, value in values.items() if not ob.parent else ():
            setattr(ob, name, value)
    meshes = [ob for ob in objects if ob.type == "MESH"]
    if type:
        api.add_bodies(meshes, type)
    return {ob.name: ob for ob in meshes}


# --- Settle ---


@pytest.mark.parametrize("unit", [1, 0.01])
def test_plain_objects_settle_and_keep_all_but_their_place(studio, scene, unit):
    scene.unit_settings.scale_length, size = unit, 1 / unit
    floor = studio.sheet(half=9 * size)
    studio.sheet("Hidden", 9 * size, at=(0, 0, size)).hide_set(True)
    group = studio.add("Group", scale=(1, 2, 1), rotation_euler=(0, 0, 1))
    tipped = {"type": None, "rotation_euler": (0.3, 0, 0)}
    mirrored = studio.box("A", size, at=(4 * size, 0, 3 * size), scale=(-1, 2, 1), **tipped)
    child = studio.box("B", size, at=(0, 0, 3 * size), parent=group, type=None)
    fixed = studio.box(
        "C", size, at=(-4 * size, 0, 3 * size), type="FIXED", rotation_mode="AXIS_ANGLE"
    )
    table = studio.box("Top", size, at=(0, 5 * size, 5 * size), type=None)
    leg = studio.box("Leg", size, at=(0, 0, -size), parent=table, type=None)
    lost = studio.box("Lost", size, at=(20 * size, 0, size), type=None)

    done = api.settle([mirrored, child, fixed, table, lost])
    assert done.warnings == ['Nothing is under "Lost", so they stay where they were']
    assert [lowest(ob) * unit for ob in (mirrored, child, fixed, leg)] == pytest.approx(
        [0] * 4, abs=0.002
    )
    assert (mirrored.scale[:], lost.location.z) == ((-1, 2, 1), size)
    assert fixed.kiln.body.type == "FIXED" and not bpy.data.actions
    assert not any(ob.is_property_set("kiln") for ob in (floor, mirrored, child, table, leg))


def test_children_stay_on_their_prop_and_paper_lands_on_a_bodys_child(studio):
    studio.box("Shelf", at=(0, 0, 0.5), type=None, parent=studio.sheet(type="FIXED"))
    paper = studio.sheet("Paper", 0.1, at=(0, 0, 1.3), rotation_euler=(0.3, 0, 0))
    top = studio.box("Top", (2, 2, 0.1), at=(3, 0, 3), type=None)
    foot = studio.box("Foot", at=(0, 0, -0.7), parent=top, type=None)
    assert api.settle([paper, top, foot]) == ([paper, top], [])
    assert (paper.location.z, top.location.z) == pytest.approx((1, 1.2), abs=0.002)
    assert foot.location[:] == pytest.approx((0, 0, -0.7)) and not paper.is_property_set("kiln")


def test_a_flat_prop_that_cuts_through_others_flings_none(studio):
    studio.sheet(half=3)
    props = [studio.box(size=0.6, at=(x, 0, 0.5), type=None) for x in (-0.5, 0.5)]
    props.append(studio.sheet("Card", 0.4, at=(0, 0.1, 0.6)))
    assert api.settle(props).warnings == []
    assert max(ob.location.length for ob in props) < 1.5


def test_the_settle_button_and_its_refusals(studio):
    studio.sheet()
    crate = studio.box(at=(0, 0, 2), type=None)
    with pytest.raises(api.KilnError, match="nothing to land on"):
        api.settle([crate], use_visible=False)
    assert not crate.is_property_set("kiln") and crate.location.z == 2
    select(crate)
    assert bpy.ops.kiln.settle() == {"FINISHED"}
    assert crate.location.z == pytest.approx(0.5, abs=0.002)
    studio.key(crate, "location", {1: (0, 0, 2)})
    with pytest.raises(api.KilnError, match='"Box" has keys'):
        api.settle([crate])


# --- Throw ---


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_throw_meets_a_moving_target_and_draws_its_arc(studio, scene, unit):
    scene.unit_settings.scale_length = unit
    api.add_ground()
    ball = studio.box(size=0.2 / unit, at=(0, 0, 1 / unit), shape="SPHERE")
    hoop = studio.add("Hoop")
    studio.key(hoop, "location", {1: (0, 0, 0), 21: np.divide((5, 2, 3), unit), 41: (0, 0, 0)})
    ball.kiln.throw.target, ball.kiln.throw.frame = hoop, 21
    select(ball)
    assert bpy.ops.kiln.throw() == {"FINISHED"}
    api.bake(threads=1)
    assert studio.place(ball, 21) * unit == pytest.approx((5, 2, 3), abs=0.001)
    ((_, lines),) = tool_lines(scene, ball)
    assert lines[10, 0] * unit == pytest.approx(studio.place(ball, 11) * unit, abs=1e-4)

    velocity = ball.kiln.body.velocity[:]
    studio.box("Wall", np.divide((0.1, 9, 20), unit), at=(2 / unit, 0, 0), type="FIXED")
    with pytest.raises(api.KilnError, match='"Wall" is in the way'):
        api.throw(ball, np.divide((6, 0, 1), unit), 21)
    assert ball.kiln.body.velocity[:] == velocity and api.shown_take()
    ball.kiln.body.velocity = 0, 0, 0
    assert not list(tool_lines(scene, ball))


# --- Shot ---


def test_a_shot_from_a_fixed_gun(studio, scene):
    scene.kiln.gravity, scene.frame_current = (0, 0, 0), 5
    gun, can = studio.box("Gun", type="FIXED"), studio.box("Can", 0.1, at=(6, 0, 0))
    shot = api.add_force("SHOT", gun)
    shot.kiln.force.shot_impulse = 2
    api.bake(threads=1)
    assert studio.place(can, 17) == pytest.approx((7, 0, 0), abs=1e-4)  # it weighs 1 kg
    assert [(e.kind, e.body_a) for e in api.events()] == [("shot", "Can")]


# --- Vehicle ---


def car(studio, unit=1.0, **options):
    """Its wheels are the chassis's children, and it is 2.6 m long along Y."""
    studio.scene.unit_settings.scale_length = unit
    api.add_ground()
    size = np.divide((1.4, 4, 0.5), unit)
    chassis = studio.box("Car", size, at=(0, 0, 0.6 / unit), type=None, **options)
    places = np.divide([(x, y, -0.25) for x in (-0.8, 0.8) for y in (-1.3, 1.3)], unit)
    tire = np.divide((0.2, 0.7, 0.7), unit)
    return chassis, [studio.box("Tire", tire, at=at, type=None, parent=chassis) for at in places]


@pytest.mark.parametrize("unit, scale", [(1, (1, 1, 1)), (0.01, (-1, 1, 1))])
def test_a_vehicle_driven_by_keys(studio, scene, unit, scale):
    chassis, wheels = car(studio, unit, scale=scale)
    select(*wheels, chassis)
    assert bpy.ops.kiln.add_vehicle() == {"FINISHED"}
    vehicle, scene.frame_end = chassis.kiln.vehicle, 73
    vehicle.acceleration = 5
    assert all(wheel.steers == (wheel.object.location.y < 0) for wheel in vehicle.wheels)
    studio.key(vehicle, "throttle", {1: 1, 24: 1, 25: 0})
    studio.key(vehicle, "steering", {25: 0, 30: 0.4})
    assert api.check() == []
    take = api.bake(threads=1)
    assert studio.place(chassis, 25) * unit == pytest.approx((0, -2.5, 0.6), abs=0.03)
    assert studio.place(chassis, 73)[0] * unit > 2  # its left is +X
    assert studio.place(wheels[0], 73)[2] * unit == pytest.approx(0.35, abs=0.005)
    assert not api.is_stale(take)
    vehicle.wheels[0].drives = False
    assert api.is_stale(take)


def test_a_vehicle_on_a_curve_and_its_faults(studio, scene):
    chassis, wheels = car(studio)
    for wheel in wheels:
        wheel.name = "wheel_FL" if wheel.location.y > 0 else "wheel_RL"
    with pytest.raises(api.KilnError, match="only one wheel"):
        api.add_vehicle(chassis, wheels[:1])
    assert not any(ob.is_property_set("kiln") for ob in scene.objects)
    road = curve(studio, [(0, 0), (0, 3), (2, 8)], scale=(2, 2, 2), hide_viewport=True)
    api.add_vehicle(chassis, wheels, road)
    scene.frame_end = 150
    take = api.bake(threads=1)
    rear = np.mean([studio.place(wheel, 150) for wheel in wheels[::2]], axis=0)
    assert rear[:2] == pytest.approx((4, 16), abs=0.3)
    road.data.splines[0].points[1].co.x = 1
    assert api.is_stale(take)
    bpy.data.batch_remove(wheels[1:])
    with pytest.raises(api.KilnError, match='Vehicle "Car": it has only one wheel'):
        api.bake()


def test_the_car_sample_laps_its_track(played):
    frames = played("car")
    places = np.array([frame["Car"].translation for frame in frames])
    turned = np.unwrap(np.arctan2(places[:, 1], places[:, 0]))
    assert abs(turned[-1] - turned[0]) > math.tau
    assert min(frame["Car"][2][2] for frame in frames) > 0.85
    assert np.ptp(places[:, 2]) > 0.5


# --- Character ---


def hero(studio, way, frames=60):
    ob = studio.box("Hero", (0.6, 0.6, 1.8), center=(0, 0, 0.9), at=way[0], type=None)
    studio.scene.frame_end = frames + 12
    keyed = np.linspace(1, frames, len(way)).round().tolist()
    studio.key(api.add_character(ob), "location", dict(zip(keyed, way, strict=True)))
    return ob


def test_a_character_shows_where_it_is_stopped(studio, scene):
    api.add_ground()
    studio.box("Curb", (1, 9, 0.7), at=(2, 0, 0), type="FIXED")
    studio.box("Ledge", (1, 9, 0.72), at=(4.5, 0, 0), type="FIXED")
    ob = hero(studio, [(0, 0, 0), (6, 0, 0)])
    assert api.check() == []
    take = api.bake(threads=1)
    assert studio.place(ob, 21)[2] == pytest.approx(0.35, abs=0.002)
    assert studio.place(ob, 72) == pytest.approx((3.7, 0, 0), abs=0.002)
    assert -studio.world(ob, 72)[:3, 1] == pytest.approx((1, 0, 0), abs=0.01)
    assert [event.body_a for _, event in stops_of(summary_of(take), ob)] == ["Ledge"]
    assert dict(tool_lines(scene, ob))["STOP"][0].mean(axis=0)[0] == pytest.approx(4)
    ob.kiln.character.target.delta_location.y = 1
    assert api.is_stale(take)
    bpy.data.objects.remove(ob.kiln.character.target)
    with pytest.raises(api.KilnError, match='"Hero" has no target'):
        api.bake()


def test_a_character_with_keys_follows_them(studio):
    api.add_ground()
    ob = studio.box("Hero", (0.6, 0.6, 1.8), at=(0, 0, 0.9), type=None)
    studio.key(ob, "location", {1: (0, 0, 0.9), 25: (2, 0, 7)})
    api.add_character(ob)
    api.bake(threads=1)
    assert studio.place(ob, 13) == pytest.approx((1, 0, 0.9), abs=0.002)


def test_a_rig_rides_in_a_capsule_of_its_height(studio):
    api.add_ground()
    rig = studio.chain(2)
    rig.scale, rig.location = (-0.01, 0.01, 0.01), (1, 0, 0.5)
    skin = studio.box("Skin", (1.7, 0.3, 1.8), center=(0, 0, 0.9), at=(1, 0, 0.5), type=None)
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    select(rig, skin)
    assert bpy.ops.kiln.add_character() == {"FINISHED"}
    capsule = bpy.context.object
    shape = studio.body(capsule.name).shape
    assert (shape.radius, shape.height) == pytest.approx((0.3, 1.2), abs=1e-5)
    assert api.add_character(rig) == capsule.kiln.character.target and rig.parent == capsule
    capsule.kiln.character.target.location.y = -2
    api.bake(threads=1)
    for ob in rig, skin:
        assert studio.place(ob, 25) == pytest.approx((1, -2, 0), abs=0.002)
    assert studio.world(rig, 25)[:3, :3] == pytest.approx(np.diag(rig.scale), abs=1e-5)


# --- Camera ---


def camera(studio, **options):
    return studio.add("Camera", bpy.data.cameras.new("Camera"), **options)


def test_a_tracking_camera_is_baked_alone_and_gets_its_rig_back(studio, scene):
    studio.box("Pillar", (1, 1, 9), at=(0, -3, 0), type="FIXED")
    actor, ob = studio.box("Actor", type="ANIMATED"), camera(studio, at=(0, -6, 0))
    studio.key(actor, "location", {1: (-12, 0, 0), 25: (12, 0, 0)})
    ob.constraints.new("TRACK_TO").target = actor
    select(ob)
    assert bpy.ops.kiln.add_camera_collision() == {"FINISHED"}
    ob.kiln.camera.ease = 0.2
    take = api.bake(threads=1)
    assert studio.place(ob, 13) == pytest.approx((0, -2.3, 0), abs=1e-4)
    assert studio.world(ob, 1)[:3, 2:].T == pytest.approx(
        np.array([(0.8**0.5, -(0.2**0.5), 0), (0, -6, 0)]), abs=1e-4
    )
    ob.kiln.camera.radius = 0.3
    assert api.is_stale(take)
    api.remove_take(take)
    assert ob.constraints[0].enabled and ob.location.y == -6 and not ob.animation_data


def test_a_camera_behind_a_character_and_both_imported(studio, scene):
    api.add_ground()
    studio.box("Wall", (0.2, 9, 9), at=(-2.1, 0, 0), type="FIXED")
    ob = hero(studio, [(0, 0, 0), (0, -2, 0), (0.9, -2, 0)], 30)
    eye = camera(studio, at=(0, 5, 2), parent=ob)
    api.add_camera_collision(eye)
    eye.kiln.camera.height = 2
    api.bake(threads=1)
    places = [studio.place(eye, frame) for frame in (1, 42)]
    assert places[0] == pytest.approx((0, 5, 2), abs=1e-3)
    assert places[1] == pytest.approx((-1.8, -2, 2), abs=0.05)

    model = api.read_model()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert api.import_model(model) == ()
    api.bake(threads=1)
    assert studio.place(bpy.data.objects["Camera"], 42) == pytest.approx(places[1], abs=1e-3)


def test_tools_that_are_off_leave_the_digest_alone(studio, scene):
    crate, ob = studio.box(), camera(studio)
    before = inputs_digest(scene)
    crate.kiln.vehicle.travel, crate.kiln.throw.frame, ob.kiln.camera.ease = 1, 9, 1
    assert inputs_digest(scene) == before


def test_a_script_queries_and_steps_the_scene(studio, scene):
    api.add_ground()
    crate = studio.box(at=(0, 0, 0.5))
    assert api.world().queries.cast_ray((0, 0, 5), (0, 0, -5))[0].body == "Box"
    api.bake(step=lambda world: world.step(lambda contacts: contacts.enabled.fill(False)))
    assert studio.place(crate, 25)[2] == pytest.approx(0.5 - 9.81 / 2, abs=1e-3)


# --- Other people's levels ---


def test_the_truck_follows_a_curve_through_its_town(studio, scene, assets):
    imported(assets, "levels/truck_town/town_model.gltf", "FIXED")
    start = api.world().queries.cast_ray((30, -14.7, 99), (30, -14.7, 0))[0].point
    truck = imported(assets, "props/truck/vehicle-truck-red.glb")
    stand = studio.add("Stand", at=start, rotation_euler=(0, 0, -math.pi / 2))
    for ob in truck.values():
        ob.parent = stand
    chassis = truck.pop("body")
    way = [(31, -14.7), (0, -14.7), (-30, -14.5), (-37, -12), (-40, -5), (-40, 12), (-37, 17)]
    way += [(-25, 19.5), (-10, 25.5), (-2, 26.5), (3, 23), (2.5, 11)]  # over crests, and up 30°
    road = curve(studio, way[::-1])
    road.data.splines[0].type = "BEZIER"
    for point in road.data.splines[0].bezier_points:
        point.handle_left_type = point.handle_right_type = "AUTO"
    api.add_vehicle(chassis, truck.values(), road)
    assert truck["underside"].kiln.role == "PART" and len(chassis.kiln.vehicle.wheels) == 4
    scene.frame_end = 800
    assert not api.bake(threads=1).warnings

    rear = [ob for name, ob in truck.items() if "back" in name]
    places = np.array([np.mean([studio.place(ob, f) for ob in rear], 0) for f in range(1, 801, 5)])
    corners = [vertex.co[:2] for vertex in road.to_mesh().vertices]
    line = np.vstack([np.linspace(a, b, 100) for a, b in itertools.pairwise(corners)])
    apart = np.linalg.norm(places[:, None, :2] - line, axis=2)
    assert apart.min(axis=1).max() < 0.6 and apart[-1, 0] < 0.5


@pytest.mark.parametrize(
    "door, step, end",
    [(False, 0.5, (0, 7.8, 4)), (False, 0.49, (0, 3.7, 0)), (True, 0.5, (0, -0.5, 0))],
)
def test_a_character_in_the_dungeon_kit(studio, assets, door, step, end):
    kit = "levels/dungeon_kit/"
    for y in -2, 2, 6:
        imported(assets, kit + "floor_tile_large.glb", "FIXED", location=(0, y, -0.05))
    imported(assets, kit + "stairs.glb", "FIXED", location=(0, 8, 0))
    leaf = imported(assets, kit + "wall_doorway.glb", "FIXED")["wall_doorway_door"]
    if not door:
        api.remove_physics([leaf])
    ob = hero(studio, [(0.5, -3, 0), (0, -1, 0), (0, 7.8, 0)], 100)
    ob.kiln.character.step_height = step
    ob.kiln.character.slope_limit = math.radians(40)  # the steps are 0.5 high, with a bevel at 45°
    world = api.world(threads=1)
    while world.frame < 112:
        world.step()
        row = [body.id for body in world.model.bodies].index("Hero")
        pose = world.positions[row], world.rotations[row]
        assert not world.queries.overlap(world.model.bodies[row].shape, *pose, ignore=["Hero"])
    assert pose[0] == pytest.approx(end, abs=0.15)
