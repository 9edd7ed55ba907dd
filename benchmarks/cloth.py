"""A sheet of 10,000 vertices falls over a ball and onto the floor, in Kiln and in Blender's cloth.

python tools/run.py python benchmarks/cloth.py [--side 100] [--frames 48] [--only kiln|blender]

Both collide with themselves, at the same thickness and weight. Each runs in a process of its own,
so that its peak memory is its own.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time

import bpy
import kiln
import numpy as np
from kiln.addon import api
from kiln.addon.read.meshes import gather


def build(side: int, frames: int) -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = frames
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 0, 1))
    bpy.ops.mesh.primitive_plane_add(size=6, location=(0, 0, 0.3))
    obstacles = [bpy.data.objects[name] for name in ("Sphere", "Plane")]
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=side - 1, y_subdivisions=side - 1, size=2, location=(0, 0, 1.6)
    )
    return bpy.context.object, obstacles


def bake_in_kiln(sheet: bpy.types.Object, obstacles: list[bpy.types.Object]) -> float:
    kiln.register()
    api.add_bodies(obstacles, "FIXED")
    api.add_softs([sheet], "CLOTH")
    scene = bpy.context.scene
    frames, scene.frame_end = scene.frame_end, 2
    api.remove_take(api.bake())  # loads the compiled code
    scene.frame_end, started = frames, time.perf_counter()
    api.bake()
    return time.perf_counter() - started


def bake_in_blender(sheet: bpy.types.Object, obstacles: list[bpy.types.Object]) -> float:
    for ob in obstacles:
        ob.modifiers.new("Collision", "COLLISION")
    cloth = sheet.modifiers.new("Cloth", "CLOTH")
    cloth.collision_settings.use_self_collision = True
    cloth.collision_settings.self_distance_min = 0.0025
    cloth.point_cache.frame_end, started = bpy.context.scene.frame_end, time.perf_counter()
    bpy.ops.ptcache.bake_all()
    return time.perf_counter() - started


def measure(name: str, side: int, frames: int) -> dict[str, float]:
    sheet, obstacles = build(side, frames)
    edges = gather(sheet.data.edges, "vertices", np.int32, 2)
    used = time.process_time()
    seconds = SOLVERS[name](sheet, obstacles)
    used, lengths = time.process_time() - used, []
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        mesh = sheet.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        ends = gather(mesh.vertices, "co", np.float32, 3)[edges]
        lengths.append(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))
    stretches = (np.array(lengths) / lengths[0] - 1).clip(0) * 100
    return {
        "seconds": seconds,
        "CPU seconds": used,
        "mean stretch %": float(stretches.mean(axis=1).max()),
        "worst stretch %": float(stretches.max()),
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


SOLVERS = {"kiln": bake_in_kiln, "blender": bake_in_blender}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--side", type=int, default=100)
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--only", choices=SOLVERS)
    options = parser.parse_args()
    if options.only:
        print("\n" + json.dumps(measure(options.only, options.side, options.frames)), flush=True)
        os._exit(0)  # bpy 4.5 can hang when Python exits
    results = {}
    for name in SOLVERS:
        command = [sys.executable, *sys.argv, "--only", name]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        results[name] = json.loads(next(x for x in lines.splitlines() if x.startswith("{")))
        print(name, *(f"{key}: {value:.2f}" for key, value in results[name].items()), sep="  ")
    print(f"Kiln is {results['blender']['seconds'] / results['kiln']['seconds']:.1f} times as fast")
    os._exit(0)
