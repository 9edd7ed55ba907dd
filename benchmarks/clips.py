"""Measures clips and directing. Run it alone, since some of its times are the clock's.

    python benchmarks/clips.py [keys] [writing] [file] [rebake] [die]

keys     the share of each sample's keys that 1 mm and 0.5° keep
writing  2,000 bodies × 150 frames, reduced and written, against writing every key
file     the seconds of `kiln bake` outside the solver, on the same scene
rebake   the dominoes baked again in the worker, from the start and from a checkpoint
die      a thrown die is made to show six
"""

import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy
import kiln
from kiln.addon import api
from kiln.addon.api.orders import Order
from kiln.addon.read.animation import slot_curves
from kiln.physics_core import clips, worker

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parent / "sample_blends"
KILN = [sys.executable, "-c", "from kiln.addon.cli import main; main()"]


def key_count():
    actions = (action for action in bpy.data.actions if action.kiln_take)
    curves = (c for action in actions for slot in action.slots for c in slot_curves(action, slot))
    return sum(len(curve.keyframe_points) for curve in curves)


def keys(_):
    for name in "dominoes", "wall", "ragdoll":
        bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / f"{name}.blend"))
        api.bake()
        whole, bpy.context.scene.kiln.clip.use_reduce = key_count(), True
        api.bake()
        print(f"= {name}: {key_count():,} of {whole:,} keys, {key_count() / whole:.1%}")


def rubble(folder):
    if not (path := folder / "rubble.blend").exists():
        sys.path.append(str(HERE / "solver"))
        import blendfile
        import scenes

        blendfile.build(scenes.rubble())
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    api.adopt()
    return bpy.context.scene


def writing(folder):
    clip = clips.bake(Order(opened(rubble(folder))).model)
    (folder / "clip").write_bytes(pickle.dumps(clip))
    for way in "every", "reduced":  # a process for each, to tell their memory apart
        subprocess.run([sys.executable, __file__, "--write", way, folder], check=True)


def write(way, folder):
    clip, times = pickle.loads((folder / "clip").read_bytes()), []
    for _ in range(3):
        scene = opened(rubble(folder))
        scene.kiln.clip.use_reduce = way == "reduced"
        order, started = Order(scene), time.process_time()
        order.deliver(clip, "Take")
        written = time.process_time()
        bpy.context.view_layer.update()
        times.append((written - started, time.process_time() - started))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    alone, shown = map(min, zip(*times, strict=True))
    print(f"= {way}: {key_count():,} keys in {alone:.2f} s, shown in {shown:.2f} s, {peak:.2f} GB")


def file(folder):
    out, report = folder / "out.blend", folder / "report.json"
    subprocess.run([*KILN, "bake", rubble(folder), "-o", out, "--report", report], check=True)
    seconds = json.loads(report.read_text())["seconds"]
    print(f"= file to file: {seconds['total'] - seconds['simulate']:.2f} s outside the solver")


def rebake(_):
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / "dominoes.blend"))
    api.start_bake().finish()
    for way in "from the start", "resumed":
        times = []
        for _ in range(5):
            bpy.data.objects["Ball"].kiln.body.velocity.y += 0.01 * (way != "resumed")
            started = time.perf_counter()
            take = api.start_bake().finish()
            times.append((time.perf_counter() - started, take.seconds))
        print("= dominoes, {}: {:.2f} s, {:.2f} of it simulating".format(way, *sorted(times)[2]))


def die(_):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.mesh.primitive_cube_add(size=0.016, location=(0, 0, 0.15))
    cube, scene = bpy.context.object, bpy.context.scene
    api.add_bodies([cube])
    api.set_material([cube], "plastic")
    api.add_ground()
    cube.kiln.body.velocity, cube.kiln.body.spin = (1, 0, 0), (5, 20, 3)
    scene.kiln.variations.body, scene.kiln.variations.side = cube, "NEGATIVE_Z"
    worker.shutdown()  # so that starting the workers counts
    started = time.perf_counter()
    (take,) = api.bake_variations()
    print(f"= die: {take.name} scores {take.score:g}, in {time.perf_counter() - started:.1f} s")


def main(*names):
    kiln.register()
    if names[:1] == ("--write",):
        return write(names[1], Path(names[2]))
    parts = {part.__name__: part for part in (keys, writing, file, rebake, die)}
    with tempfile.TemporaryDirectory() as folder:
        for name in names or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 can hang when Python exits
