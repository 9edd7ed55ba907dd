"""How long ragdolls take to generate and to bake, and a heap of them beside Rapier.

    python benchmarks/ragdolls.py [--count 100] [--save heap.kiln.json] [CHARACTER.blend ...]

Without a file it uses the sample's dummy; the heap is of the first character. Jolt's binding cannot
build it: its ragdolls take no hulls, and its plain joints stop at about a thousand.
"""

import argparse
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy
import kiln
import numpy as np
from kiln.addon import api
from kiln.physics_core import clips
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Body, Capsule, HingeJoint, Hull, Model, Plane, Pose
from kiln.physics_core.model.mass import mass_properties

SAMPLE = Path(__file__).resolve().parents[1] / "sample_blends" / "ragdoll.blend"
FPS, SECONDS, RAPIER_HERTZ = 30, 5, 300
GROUND = Body("Ground", Plane(), type="fixed")


def generated(path: Path) -> tuple[Model, float]:
    """The file's first character, limp and alone, and the seconds that generating it took."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    rig = next(m.object for ob in scene.objects for m in ob.modifiers if m.type == "ARMATURE")
    api.remove_physics(list(scene.objects))
    scene.kiln.use_ground = False
    started = time.perf_counter()
    api.add_ragdoll(rig)
    return api.read_model(), time.perf_counter() - started


def copied(doll: Model, name: str, turn: np.ndarray, place: np.ndarray) -> tuple[list, list]:
    """Its bodies and joints, turned about its middle, which goes to `place`."""
    middle = np.mean([body.position for body in doll.bodies], axis=0)
    bodies = [
        replace(
            body,
            id=name + body.id,
            position=tuple(quaternions.rotate(turn, body.position - middle) + place),
            rotation=tuple(quaternions.multiply(turn, np.array(body.rotation))),
            group=name,
            ignores=tuple(name + other for other in body.ignores),
        )
        for body in doll.bodies
    ]
    joints = [
        replace(joint, id=name + joint.id, body_a=name + joint.body_a, body_b=name + joint.body_b)
        for joint in doll.joints
    ]
    return bodies, joints


def heap(doll: Model, count: int) -> Model:
    """Layers of nine, lying down in the air, each layer across the last."""
    random, bodies, joints = np.random.default_rng(0), [GROUND], []
    for i in range(count):
        layer, row, column = i // 9, i // 3 % 3, i % 3
        heading = quaternions.from_rotation_vector(np.array([0, 0, 1.0 * layer]))
        tilt = random.choice([-1, 1]) * np.pi / 2 + random.uniform(-0.1, 0.1)
        lying = quaternions.from_rotation_vector(np.array([tilt, 0, 0]))
        place = np.array([1.55 * (column - 1), 1.95 * (row - 1), 2 + 0.5 * layer])
        turn = quaternions.multiply(heading, lying)
        more = copied(doll, f"{i} ", turn, quaternions.rotate(heading, place))
        bodies, joints = bodies + more[0], joints + more[1]
    return Model(bodies, joints, frame_rate=FPS, frame_end=FPS * SECONDS + 1)


def dropped(doll: Model) -> Model:
    """Upright, with its lowest joint 2 m up."""
    places = np.array([body.position for body in doll.bodies])
    height = 2 + places[:, 2].mean() - places[:, 2].min()
    bodies, joints = copied(doll, "", np.eye(4)[0], np.array([0, 0, height]))
    return Model([GROUND, *bodies], joints, frame_rate=FPS, frame_end=FPS * SECONDS + 1)


def rapier(model: Model) -> tuple[np.ndarray, np.ndarray, float]:
    """Positions and rotations by frame and limb, and the seconds of stepping.

    It has no filter for pairs, so a limb ignores the same kinds of limb on every ragdoll.
    """
    import rapier3d as r

    def placed(pose: Pose, turn: tuple = (1, 0, 0, 0)) -> r.Isometry3:
        return r.Isometry3(pose.position, r.Rotation3(*quaternions.multiply(pose.rotation, turn)))

    def collider(shape: object) -> r.ColliderBuilder:
        if isinstance(shape, Capsule):
            return r.Collider.capsule_z(shape.height / 2, shape.radius)
        if isinstance(shape, Hull):
            return r.Collider.convex_hull(shape.points.astype("f4"))
        return r.Collider.cuboid(*np.divide(shape.size, 2))

    world = r.PhysicsWorld(gravity=model.gravity)
    world.integration_parameters.dt = 1 / RAPIER_HERTZ
    floor = r.Collider.cuboid(50, 50, 1).friction(GROUND.material.friction)
    world.add_body(r.RigidBody.fixed().translation((0, 0, -1)), colliders=[floor])
    limbs, handles = model.bodies[1:], {}
    kinds = [body.id.removeprefix(body.group) for body in limbs]
    bits = {kind: 1 << i % 32 for i, kind in enumerate(dict.fromkeys(kinds))}
    for body, kind in zip(limbs, kinds, strict=True):
        ignored = sum({bits[other.removeprefix(body.group)] for other in body.ignores})
        groups = r.InteractionGroups(r.Group(bits[kind]), r.Group(2**32 - 1 - ignored))
        density = body.material.density * body.mass / mass_properties(replace(body, mass=None)).mass
        colliders = [
            collider(child.shape)
            .position(placed(child.pose))
            .density(density)
            .friction(body.material.friction)
            .collision_groups(groups)
            for child in body.shape.children
        ]
        start = r.RigidBody.dynamic().position(placed(Pose(body.position, body.rotation)))
        handles[body.id] = world.add_body(start, colliders=colliders)

    x_to_z, mask, axis = (0.5, -0.5, -0.5, -0.5), r.JointAxesMask, r.JointAxis
    for joint in model.joints:
        if isinstance(joint, HingeJoint):
            made = r.GenericJointBuilder(mask.LOCKED_REVOLUTE_AXES).limits(
                axis.ANG_X, *joint.limits
            )
        else:
            made = (
                r.GenericJointBuilder(mask.LOCKED_SPHERICAL_AXES)
                .limits(axis.ANG_X, *joint.twist_limits)
                .coupled_axes(mask.ANG_Y | mask.ANG_Z)
                .limits(axis.ANG_Y, 0, joint.swing_limit)
            )
        # Friction is a weak motor that asks for no speed. Coupled axes can have none.
        made = made.motor_velocity(axis.ANG_X, 0, 1e4).motor_max_force(axis.ANG_X, joint.friction)
        made = made.local_frame1(placed(joint.frame_a, x_to_z))
        made = made.local_frame2(placed(joint.frame_b, x_to_z)).contacts_enabled(False)
        world.impulse_joints.insert(handles[joint.body_a], handles[joint.body_b], made)

    rows, seconds = [], 0.0
    for _ in range(FPS * SECONDS):
        started = time.perf_counter()
        for _ in range(RAPIER_HERTZ // FPS):
            world.step()
        seconds += time.perf_counter() - started
        poses = [
            (b.translation, b.rotation) for h in handles.values() for b in [world.rigid_bodies[h]]
        ]
        rows.append([(p.x, p.y, p.z, q.w, q.i, q.j, q.k) for p, q in poses])
    return np.array(rows)[..., :3], np.array(rows)[..., 3:], seconds


def judged(model: Model, positions: np.ndarray, rotations: np.ndarray, seconds: float) -> str:
    columns, gap, excess = {body.id: i for i, body in enumerate(model.bodies[1:])}, 0.0, 0.0
    for joint in model.joints:
        places, turns = [], []
        for body, frame in (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b):
            turn = rotations[:, columns[body]]
            places.append(positions[:, columns[body]] + quaternions.rotate(turn, frame.position))
            turns.append(quaternions.multiply(turn, frame.rotation))
        gap = max(gap, np.linalg.norm(places[0] - places[1], axis=1).max())
        w, x, y, z = quaternions.multiply(quaternions.conjugate(turns[0]), turns[1]).T
        twist, swing = 2 * np.arctan(z / w), 2 * np.arcsin(np.hypot(x, y).clip(0, 1))
        is_hinge = isinstance(joint, HingeJoint)
        (low, high), cone = (
            (joint.limits, 0) if is_hinge else (joint.twist_limits, joint.swing_limit)
        )
        excess = max(excess, np.max([low - twist, twist - high, swing - cone]))
    return f"{seconds:6.2f} s, gaps to {gap * 1e3:.2f} mm, {np.degrees(excess):.2f}° past a limit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[SAMPLE])
    parser.add_argument("--count", type=int, default=100, help="in the heap; 0 leaves it out")
    parser.add_argument("--save", type=Path, help="writes the heap's Model")
    options = parser.parse_args()
    kiln.register()
    first = generated(options.files[0])[0]  # which loads the libraries
    clips.bake(dropped(first))
    for path in options.files:
        doll, seconds = generated(path)
        clip = clips.bake(model := dropped(doll))
        print(
            f"{path.stem:16}{len(doll.bodies)} limbs in {seconds:.2f} s;",
            f"baked {SECONDS / clip.seconds:.1f} times as fast as it plays:",
            judged(model, clip.positions, clip.rotations, clip.seconds),
        )
    if options.count:
        model = heap(first, options.count)
        if options.save:
            kiln_json.save(model, options.save)
        print(f"Heap, Rapier at {RAPIER_HERTZ} Hz", judged(model, *rapier(model)), flush=True)
        for quality in "draft", "normal":
            clip = clips.bake(replace(model, quality=quality))
            figures = judged(model, clip.positions, clip.rotations, clip.seconds)
            print(f"Heap, Kiln at {quality:8}", figures, *clip.warnings, flush=True)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy can crash when Python exits
