"""Times rays against mathutils.bvhtree, and Settle, on any level that Blender imports as glTF.

    python benchmarks/queries.py level.glb [rays] [settle]

Times are CPU seconds on one thread, but for the one on all cores, which is by the clock.
"""

import os
import sys
import time
from dataclasses import replace

import bpy
import numpy as np
from kiln.addon.read.meshes import geometry_of
from kiln.physics_core.clips.baking import prepare
from kiln.physics_core.clips.settling import settle
from kiln.physics_core.engine import World
from kiln.physics_core.geometry.topology import joined
from kiln.physics_core.model import Body, Box, Capsule, Cylinder, Hull, Mesh, Model
from kiln.physics_core.model.scene import QUALITIES
from kiln.physics_core.model.surfaces import surface
from mathutils.bvhtree import BVHTree

RAYS, PROPS = 1_000_000, 500


def timed(function, *arguments, **settings):
    started = time.process_time()
    result = function(*arguments, **settings)
    return result, time.process_time() - started


def read_level(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    graph, surfaces = bpy.context.evaluated_depsgraph_get(), []
    for ob in bpy.context.scene.objects:
        if mesh := geometry_of(ob.evaluated_get(graph)):
            matrix = np.array(ob.matrix_world)
            surfaces.append((mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3], mesh.triangles))
    return Body("level", Mesh(*joined(surfaces)), type="fixed")


def rays(level):
    """From random places in the level's bounds, in random directions, right across it."""
    mesh, rng = level.shape, np.random.default_rng(1)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    starts, headings = rng.uniform(low, high, (RAYS, 3)), rng.normal(size=(RAYS, 3))
    headings /= np.linalg.norm(headings, axis=1, keepdims=True)
    ends = starts + headings * np.linalg.norm(high - low)

    World(Model([level])).queries.cast_ray(starts, ends)  # so that no compiling is timed
    hits, ours = timed(World(Model([level]), threads=1).queries.cast_ray, starts, ends)
    queries, started = World(Model([level])).queries, time.perf_counter()
    queries.cast_ray(starts, ends)
    together = time.perf_counter() - started
    cast = BVHTree.FromPolygons(mesh.vertices.tolist(), mesh.triangles.tolist()).ray_cast
    lists = starts.tolist(), headings.tolist()
    found, theirs = timed(lambda: [hit[3] for hit in map(cast, *lists)])

    distances = np.full(RAYS, np.nan)
    distances[hits.queries] = hits.distances
    same = np.isclose(distances, np.array(found, float), 1e-4, 1e-3, equal_nan=True)
    print(
        f"{RAYS:,} rays, {len(mesh.triangles):,} triangles: Kiln {ours:.2f} s, bvhtree"
        f" {theirs:.2f} s, {theirs / ours:.1f} times as fast, or {theirs / together:.1f} on all"
        f" cores; {len(hits):,} hit, and {(~same).sum()} differ"
    )


def props(level):
    """Crates, barrels, rocks and bottles, turned at random, up to 2 m over level places."""
    rng, queries = np.random.default_rng(2), World(Model([level])).queries
    low, high = np.quantile(level.shape.vertices, (0.05, 0.95), axis=0)
    starts = rng.uniform(low, high, (100 * PROPS, 3))
    floors = queries.cast_ray(starts, starts - (0, 0, np.ptp(level.shape.vertices[:, 2])))
    spots = floors.points[(floors.normals[:, 2] > 0.99) & ~floors.backfaces]
    spots += np.outer(rng.uniform(0.6, 2, len(spots)), (0, 0, 1))
    places = np.zeros((0, 3))
    for spot in spots[queries.closest(None, spots).distances > 0.55]:
        if len(places) < PROPS and (np.linalg.norm(places - spot, axis=1) > 1.1).all():
            places = np.vstack([places, spot])
    rocks = [Hull(rng.uniform(-0.3, 0.3, (20, 3))) for _ in range(2)]
    shapes = [Box((0.6, 0.5, 0.4)), Cylinder(0.25, 0.7), Capsule(0.08, 0.3), *rocks]
    return [
        Body(f"prop {i}", shapes[i % 5], position=place, rotation=rng.normal(size=4))
        for i, place in enumerate(places)
    ]


def settling(level):
    bodies = props(level)
    prepare()
    model = Model([level, *bodies])
    result, seconds = timed(settle, model, [body.id for body in bodies], threads=1)

    poses = result.poses
    bodies = [replace(b, **vars(poses[b.id])) for b in bodies if b.id in poses]
    queries, worst = World(Model([level, *bodies])).queries, 0.0
    for body in bodies:  # measured afresh, and not as the solver believes
        hits = queries.overlap(body.shape, body.position, body.rotation, ignore=[body.id])
        size = np.median(np.ptp(surface(body.shape)[0], axis=0))
        worst = max(worst, -hits.distances.min(initial=0) / (size * QUALITIES[model.quality]))
    print(
        f"{len(bodies)} props settle in {seconds:.2f} s; the deepest overlap is {worst:.2f} of the"
        f" tolerance; {len(result.restless)} still move, and {len(result.lost)} more fell off"
    )


if __name__ == "__main__":
    body = read_level(sys.argv[1])
    for name in sys.argv[2:] or ("rays", "settle"):
        {"rays": rays, "settle": settling}[name](body)
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 can hang when Python exits
