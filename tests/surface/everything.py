"""A scene that uses every feature, and what is to be remembered of it."""

import math
import wave

import bpy
import numpy as np
from kiln.addon import api
from kiln.addon.properties.forces import FORCE_TYPES
from kiln.addon.properties.joints import JOINT_TYPES, WAYS_OF
from recipes import ragdoll
from workshop import YELLOW, ball, box, make, place, stage

FRAMES = 8


def cube(name, at, size=(0.4, 0.4, 0.4), type="DYNAMIC", shape="BOX"):
    make([ob := place(box(name, size), at)], type, shape, "wood")
    return ob


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def line(name, start, end):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    (points := curve.splines.new("POLY").points).add(1)
    points[0].co, points[1].co = (*start, 1), (*end, 1)
    return place(curve, (0, 0, 0))


def grid(name, at):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=3, y_subdivisions=3, size=0.6, location=at)
    bpy.context.object.name = name
    return bpy.context.object


def bodies(y):
    for x, shape in enumerate(("AUTO", "SPHERE", "CAPSULE", "CYLINDER", "BOX", "HULL")):
        cube(f"{shape.title()} Body", (x, y, 0.3), shape=shape)
    cube("Mesh Body", (6, y, 0.2), type="FIXED", shape="MESH")
    api.add_parts([place(box("Part", (0.2, 0.2, 0.2)), (7, y, 0.6))], cube("Whole", (7, y, 0.3)))
    key(cube("Animated", (8, y, 1), type="ANIMATED"), "location", {1: (8, y, 1), 8: (8, y, 2)})
    key(cube("Let Go", (9, y, 1)).kiln.body, "type", {1: "ANIMATED", 4: "DYNAMIC"})
    api.fit([place(box("Fitted", (0.4, 0.6, 0.4)), (10, y, 0.2))], api.Recipe("kdop", planes=14))

    odd = cube("Caisse à «thé»", (11, y, 1))
    odd.constraints.new("LIMIT_LOCATION").use_min_z = True  # which a take switches off
    body = odd.kiln.body
    body.use_mass = body.use_center_of_mass = body.use_inertia = body.watertight = True
    body.mass, body.center_of_mass, body.inertia = 3, (0, 0, -0.1), (0.1, 0.12, 0.14)
    body.velocity, body.spin, body.gravity_scale = (0, 1, 0), (0, 0, 2), 0.5
    body.linear_damping, body.angular_damping = 0.1, 0.2
    body.lock_position, body.lock_rotation = (True, False, False), (False, True, False)
    api.add_layer("Props")
    api.set_layers([odd], ["Props"], ["Default"])
    api.set_material([odd], foam := api.add_material("Foam", "rubber"))
    foam.kiln.use_stiffness = foam.kiln.use_static_friction = True
    foam.kiln.friction_combine, foam.kiln.surface = "MULTIPLY", "carpet"
    asleep = cube("Asleep", (12, y, 0.2)).kiln.body
    asleep.start_asleep, asleep.use_mass, asleep.mass = True, True, 5000  # which a check finds


def joints(y):
    for x, (type, *_) in enumerate(JOINT_TYPES):
        holder = cube(f"{type.title()} Holder", (1.5 * x, y, 2), type="FIXED")
        if type in ("GEAR", "RACK", "PULLEY"):
            holder.kiln.body.type = "DYNAMIC"
        held = cube(f"{type.title()} Held", (1.5 * x + 0.5, y, 2), (0.3, 0.3, 0.3))
        joint = api.add_joint([held, holder], type).kiln.joint
        joint.use_break_force, joint.break_force = True, 1e6
        for way in WAYS_OF[type] if type in ("HINGE", "PRISMATIC", "PLANAR") else ():
            setattr(joint, way.limits[0], True)
            group = getattr(joint, way.name)
            group.use_spring = group.use_motor = group.use_max_force = True
            key(group, "friction", {1: 0, 8: 1})
        joint.use_swing_limit = type == "BALL"


def forces(y):
    (trigger,) = api.add_trigger(location=(0, y, 1))
    for x, (type, *_) in enumerate(FORCE_TYPES):
        body = cube(f"{type.title()} Target", (2 * x, y, 1))
        rides = type in ("PUSH", "IMPULSE", "CONVEYOR")
        force = api.add_force(type, body if rides else None, (2 * x - 0.5, y, 1)).kiln.force
        force.use_frame, force.frame, force.blast = True, 2, 20
        force.radius, force.use_reach, force.reach = 1, True, 1
        force.along.use_end = force.across.use_end = True
        force.trigger = trigger if type == "EXPLOSION" else None
    release = cube("Waiting", (-2, y, 1)).kiln.release
    release.on_hit, release.trigger, release.delay, release.group = True, trigger, 0.1, "Late"
    (pool,) = api.add_water(location=(-5, y, 1), size=(2, 2, 1))
    pool.kiln.water.resolution, pool.kiln.water.wave_length = 16, 1
    pool.kiln.water.wave_height = 0.05
    cube("Raft", (-5, y, 1))


def softs(y):
    cloth, net = grid("Cloth", (0, y, 1)), grid("Net", (2, y, 1))
    cloth.vertex_groups.new(name="Pin").add([0, 3], 1, "REPLACE")
    net.data.vertices[15].co = net.data.vertices[14].co  # of which a take warns
    rope, jelly = line("Rope", (4, y, 1), (5, y, 1)), place(ball("Jelly", 0.2), (7, y, 0.3))
    jelly.modifiers.new("Fewer", "DECIMATE").ratio = 0.05
    for ob, type in (cloth, "CLOTH"), (net, "NETWORK"), (rope, "ROPE"), (jelly, "BODY"):
        api.add_softs([ob], type)
    rope.kiln.soft.segments, jelly.kiln.soft.resolution, cloth.kiln.soft.use_strength = 6, 2, True
    api.add_tie(rope, "START", clamped=True)
    api.add_tie(rope, "END", cube("Weight", (5.1, y, 1), (0.1, 0.1, 0.1)))


def tools(y):
    car, wheels = cube("Car", (0, y, 0.6), (2, 1, 0.3)), []
    for end, x in ("Front", 0.8), ("Rear", -0.8):
        for side in -0.7, 0.7:
            at, lying = (x, y + side, 0.3), (math.pi / 2, 0, 0)
            bpy.ops.mesh.primitive_cylinder_add(
                vertices=12, radius=0.3, depth=0.2, location=at, rotation=lying
            )
            wheels.append(bpy.context.object)
            wheels[-1].name = f"{end} Wheel"
    api.add_vehicle(car, wheels, line("Road", (-1, y, 0), (5, y, 0)))
    walker = place(box("Walker", (0.5, 0.5, 1.6)), (8, y, 0.8))
    api.add_character(walker).location.x = 9
    api.add_camera_collision(bpy.context.scene.camera, walker)

    wall = cube("Wall", (11, y, 0.5), (1, 0.2, 1))
    api.fracture([wall], pieces=4)
    wall.kiln.glue.anchored = True
    ragdoll.wave(rig := ragdoll.dummy("Dummy", (14, y, 0.01), YELLOW), FRAMES)
    api.add_ragdoll(rig)
    rig.kiln.ragdoll.hand_over, rig.kiln.ragdoll.frame = "FRAME", 3
    rig.kiln.ragdoll.strength = 0.2
    api.add_pin(rig, "Head")
    rig.pose.bones["Head"].kiln_strength = 0.5


def build(path):
    """It has a take that is shown, with sound, and a hidden variation of which a part is kept."""
    stage(FRAMES, 4, (8, -25, 10), (8, 0, 0))
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    scene = bpy.context.scene
    api.add_ground()
    for row, part in enumerate((bodies, joints, forces, softs, tools)):
        part(4 * row)
    api.throw(thrown := cube("Thrown", (0, -4, 1)), (1, -4, 1), FRAMES)
    scene.kiln.gravity, scene.kiln.quality = (0, 0, -9.8), "DRAFT"
    scene.kiln.fracture.pattern, scene.kiln.recipe.shape = "RADIAL", "PARTS"
    scene.kiln.clip.use_reduce, scene.kiln.clip.pre_roll = True, 1
    export = scene.collection.kiln
    export.target, export.scope, export.filepath = "GODOT", "ASSETS", "//game/"
    scene.collection.children.link(props := bpy.data.collections.new("Props"))
    props.kiln.target, props.kiln.filepath = "UNITY", "//props.fbx"

    scene.kiln.variations.body, scene.kiln.variations.side = thrown, "NEGATIVE_Z"
    api.set_varied([thrown])
    (variation,) = api.bake_variations(seeds=1)
    api.keep_part([thrown], take=variation)
    save(path)  # so that it has a folder to find the sample in
    api.add_sample("//knock.wav", "carpet")
    api.bake("Shown")
    api.make_sound()
    scene.frame_set(FRAMES // 2)
    save(path)


def save(path):
    bpy.context.preferences.filepaths.save_version = 0
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        if area.type == "FILE_BROWSER" and area.spaces.active.params:
            area.spaces.active.params.directory = b"//"  # not the maker's home folder
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)


def write_knock(path):
    times = np.arange(800) / 8000
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((2e4 * np.sin(3000 * times) * np.exp(-50 * times)).astype("<i2").tobytes())
