"""Times the export of many bodies against Blender's plain glTF export of the same scene.

python benchmarks/exporting.py [--bodies 5000] [--meshes 20] [--targets gltf kiln ...]
"""

import argparse
import gc
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import patch

import bpy
import kiln
import numpy as np
from kiln.addon import api
from kiln.addon.export import scenery
from kiln.physics_core.formats.catalog import TARGETS
from kiln.physics_core.model import Box
from kiln.physics_core.model.surfaces import surface

SHAPES = ("BOX", "HULL", "SPHERE", "CAPSULE")


def build(count: int, meshes: int) -> None:
    """Turned bodies of four shapes, a fifth of them scaled, on `meshes` uneven meshes."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    random, (corners, triangles) = np.random.default_rng(0), surface(Box((0.5, 0.5, 1.0)))
    data = [bpy.data.meshes.new("Mesh") for _ in range(meshes)]
    for mesh in data:
        mesh.from_pydata(corners * random.uniform(0.8, 1.2, (8, 3)), [], triangles.tolist())
    for i in range(count):
        ob = bpy.data.objects.new(f"Body {i}", data[i % meshes])
        bpy.context.scene.collection.objects.link(ob)
        ob.location, ob.rotation_euler = random.uniform(-50, 50, 3), random.uniform(-3, 3, 3)
        ob.scale = (1.5,) * 3 if i % 5 == 0 else (1,) * 3
        ob.kiln.role, ob.kiln.collider.shape = "BODY", SHAPES[i % len(SHAPES)]
    bpy.context.view_layer.update()


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """In all, and within the exporters of Blender's that Kiln calls."""
    doing, inside = scenery.blender_doing, []

    @contextmanager
    def timed(failure: str) -> Iterator[None]:
        called = time.process_time()
        with doing(failure):
            yield
        inside.append(time.process_time() - called)

    gc.collect()  # or it would pay for the garbage of the one before
    with redirect_stdout(io.StringIO()), patch.object(scenery, "blender_doing", timed):
        started = time.process_time()
        work()
        return time.process_time() - started, sum(inside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=int, default=5000)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--meshes", type=int, default=20, help="how many the bodies share")
    parser.add_argument("--repeats", type=int, default=3, help="the median time counts")
    options = parser.parse_args()
    kiln.register()
    with tempfile.TemporaryDirectory() as folder:
        works = {"Plain glTF": partial(bpy.ops.export_scene.gltf, filepath=f"{folder}/plain.glb")}
        for target in (TARGETS[name] for name in options.targets):
            path = Path(folder, target.name + target.endings[0])
            works[target.label] = partial(api.export, path, target.name)
        build(8, 8)
        for work in works.values():  # loads the modules
            seconds(work)
        rounds = []
        for _ in range(options.repeats):
            build(options.bodies, options.meshes)
            rounds.append(list(map(seconds, works.values())))
    times = np.median(rounds, axis=0)
    print("| Target | CPU seconds | In Blender's | Ratio |\n| --- | --- | --- | --- |")
    for label, (whole, inside) in zip(works, times, strict=True):
        print(f"| {label} | {whole:.1f} | {inside:.1f} | {whole / times[0, 0]:.2f} |")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.5 can hang when Python exits
