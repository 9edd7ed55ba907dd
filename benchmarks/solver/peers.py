"""Runs a scene through other engines. Each returns the motion and the seconds of stepping."""

import os
import time
from collections.abc import Callable

import numpy as np
from scenes import FPS, G, Scene, Track

Run = tuple[Track, float]

JOLT_MAX_JOINTS = 1000  # its Python binding refuses the 1,711 of the net


def blender(scene: Scene, hertz: int = 10 * FPS) -> Run:
    import blendfile
    import bpy

    blendfile.build(scene)
    world = bpy.context.scene.rigidbody_world
    world.substeps_per_frame = hertz // FPS
    start = time.perf_counter()
    with bpy.context.temp_override(point_cache=world.point_cache):
        bpy.ops.ptcache.bake(bake=True)
    seconds = time.perf_counter() - start
    return blendfile.play(scene), seconds


def stepped(scene: Scene, hertz: int, step: Callable, poses: Callable) -> Run:
    rows, seconds = [poses()], 0.0
    for _ in range(scene.frames):
        start = time.perf_counter()
        for _ in range(hertz // FPS):
            step()
        seconds += time.perf_counter() - start
        rows.append(poses())
    return np.array(rows), seconds


def jolt(scene: Scene, hertz: int = 60) -> Run:
    import culverin as c

    world = c.PhysicsWorld(
        {
            "gravity": (0, 0, -G),
            "max_bodies": 65536,
            "max_pairs": 1 << 19,
            "max_contact_constraints": 1 << 17,
            "temp_allocator_size": 1 << 29,
            "num_threads": max(1, os.cpu_count() - 1),
        }
    )
    on_mesh = any(b.shape == "mesh" for b in scene.bodies)
    handles = []
    for b in scene.bodies:
        place = {"pos": tuple(b.position), "rot": (*b.rotation[1:], b.rotation[0])}
        # Jolt takes the root of the two frictions' product and the larger restitution.
        # A mesh's friction is 0.2.
        matter = {
            "motion": c.MOTION_DYNAMIC if b.mass else c.MOTION_STATIC,
            "mass": b.mass or -1.0,
            "ccd": on_mesh,
            "friction": b.friction**2 / (0.2 if on_mesh else 1),
            "restitution": b.restitution if b.mass else 0,
        }
        if b.shape == "mesh":
            handle = world.create_mesh_body(
                **place,
                vertices=b.points.astype("f4").tobytes(),
                indices=b.triangles.astype("u4").tobytes(),
            )
        elif b.shape == "hull":
            handle = world.create_convex_hull(
                **place, points=b.points.astype("f4").tobytes(), **matter
            )
        else:
            handle = world.create_body(
                **place,
                size=b.size,
                shape=c.SHAPE_BOX if b.shape == "box" else c.SHAPE_SPHERE,
                **matter,
            )
        handles.append(handle)
    world.step(0)
    for pin in scene.pins:
        world.create_constraint(
            c.CONSTRAINT_POINT, handles[pin.a], handles[pin.b], (tuple(pin.at),)
        )
    moving = [handles[i] for i in scene.moving]
    return stepped(
        scene,
        hertz,
        lambda: world.step(1 / hertz),
        lambda: [
            (*world.get_position(h), q[3], *q[:3]) for h in moving for q in [world.get_rotation(h)]
        ],
    )


def rapier(scene: Scene, hertz: int = 60) -> Run:
    import rapier3d as r

    world = r.PhysicsWorld(gravity=(0, 0, -G))
    world.integration_parameters.dt = 1 / hertz
    product, handles = r.CoefficientCombineRule.MULTIPLY, []
    for b in scene.bodies:
        if b.shape == "mesh":
            shape = r.Collider.trimesh(
                b.points.astype("f4"), b.triangles.astype("u4"), r.TriMeshFlags.FIX_INTERNAL_EDGES
            )
        elif b.shape == "hull":
            shape = r.Collider.convex_hull(b.points.astype("f4"))
        else:
            shape = r.Collider.cuboid(*b.size) if b.shape == "box" else r.Collider.ball(*b.size)
        shape = shape.mass(b.mass or 1).friction(b.friction).restitution(b.restitution)
        w, *axis = b.rotation
        turn = np.array(axis) * (
            2 * np.arctan2(np.linalg.norm(axis), w) / (np.linalg.norm(axis) or 1)
        )
        body = (
            (r.RigidBody.dynamic() if b.mass else r.RigidBody.fixed())
            .translation(tuple(b.position))
            .rotation(tuple(turn))
        )
        handles.append(
            world.add_body(
                body,
                colliders=[shape.friction_combine_rule(product).restitution_combine_rule(product)],
            )
        )
    for pin in scene.pins:
        a, b = (tuple(np.subtract(pin.at, scene.bodies[i].position)) for i in (pin.a, pin.b))
        world.impulse_joints.insert(
            handles[pin.a],
            handles[pin.b],
            r.SphericalJointBuilder().local_anchor1(a).local_anchor2(b),
        )
    moving = [handles[i] for i in scene.moving]
    return stepped(
        scene,
        hertz,
        world.step,
        lambda: [
            (p.x, p.y, p.z, q.w, q.i, q.j, q.k)
            for h in moving
            for b in [world.rigid_bodies[h]]
            for p, q in [(b.translation, b.rotation)]
        ],
    )
