"""Runs scenes through engines, side by side, and prints each one's error and seconds.

    python benchmarks/solver/run.py kiln,kiln@draft,jolt@300,rapier@300 pyramid rubble:count=500

kiln          `bake` on a Model; after @, a quality. Seconds to build the world and step it
kiln-file     `kiln bake` on a saved .blend; seconds for the whole command
jolt, rapier  their defaults (need culverin, rapier3d); after @, the rate in hertz instead of 60
blender       Blender's own solver; after @, the rate. Seconds to fill its cache
"""

import argparse
import ast
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import peers
from kiln.physics_core import model
from kiln.physics_core.clips import bake
from peers import Run
from scenes import FPS, SCENES, Scene

SHAPES = {
    "box": lambda body: model.Box(np.multiply(body.size, 2)),
    "sphere": lambda body: model.Sphere(*body.size),
    "hull": lambda body: model.Hull(body.points),
    "mesh": lambda body: model.Mesh(body.points, body.triangles),
}


def to_model(scene: Scene, quality: str, sleep: bool) -> model.Model:
    shapes, bodies, joints = {}, [], []
    for i, body in enumerate(scene.bodies):
        if (key := (body.shape, body.size, id(body.points))) not in shapes:
            shapes[key] = SHAPES[body.shape](body)
        material = model.Material(
            friction=body.friction,
            restitution=body.restitution,
            friction_combine="multiply",
            restitution_combine="multiply",
        )
        bodies.append(
            model.Body(
                str(i),
                shapes[key],
                type="dynamic" if body.mass else "fixed",
                position=body.position,
                rotation=body.rotation,
                mass=body.mass or None,
                material=material,
            )
        )
    for i, pin in enumerate(scene.pins):
        a, b = (model.Pose(np.subtract(pin.at, scene.bodies[j].position)) for j in (pin.a, pin.b))
        joints.append(model.BallJoint(str(i), str(pin.a), str(pin.b), frame_a=a, frame_b=b))
    return model.Model(
        bodies, joints, frame_rate=FPS, frame_end=scene.frames + 1, quality=quality, sleep=sleep
    )


def kiln(scene: Scene, quality: str = "normal", *, threads: int | None, sleep: bool) -> Run:
    clip = bake(to_model(scene, quality, sleep), threads=threads)
    return np.concatenate([clip.positions, clip.rotations], axis=2), clip.seconds


def kiln_file(scene: Scene, quality: str = "normal") -> Run:
    import blendfile
    import bpy

    blendfile.build(scene)
    with tempfile.TemporaryDirectory() as folder:
        source, baked = f"{folder}/in.blend", f"{folder}/out.blend"
        bpy.ops.wm.save_as_mainfile(filepath=source)
        command = [Path(sys.executable).with_name("kiln"), "bake", source, "-o", baked]
        start = time.perf_counter()
        subprocess.run([*command, "--quality", quality], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        bpy.ops.wm.open_mainfile(filepath=baked)
    return blendfile.play(scene), seconds


def parse(spec: str) -> Scene:
    """'rubble:count=500,seed=4' is rubble(count=500, seed=4)."""
    name, _, options = spec.partition(":")
    pairs = (option.split("=") for option in options.split(",") if option)
    return SCENES[name](**{k: v if v.isalpha() else ast.literal_eval(v) for k, v in pairs})


def plot(results: dict[str, dict[str, tuple[float, float]]], path: str) -> None:
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(
        1, len(results), figsize=(3.6 * len(results), 3.4), squeeze=False
    )
    for axes, (spec, rows) in zip(panels[0], results.items(), strict=True):
        for name in dict.fromkeys(engine.partition("@")[0] for engine in rows):
            own = sorted((s, e, k) for k, (e, s) in rows.items() if k.partition("@")[0] == name)
            axes.semilogy([row[0] for row in own], [row[1] for row in own], "o-", label=name)
            for seconds, error, engine in own:
                setting = engine.partition("@")[2] or "default"
                axes.annotate(setting, (seconds, error), (3, 4), textcoords="offset points", size=8)
        axes.set(title=spec, xlabel="seconds", ylabel=parse(spec).unit, xmargin=0.25, ymargin=0.15)
        axes.legend(fontsize=8)
    figure.tight_layout()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("engines")
    parser.add_argument("scenes", nargs="*", default=list(SCENES))
    parser.add_argument("--threads", type=int, help="for kiln")
    parser.add_argument("--no-sleep", action="store_true", help="for kiln")
    parser.add_argument("--plot", metavar="PNG", help="error against time (needs matplotlib)")
    options = parser.parse_args()
    engines = {
        "kiln": partial(kiln, threads=options.threads, sleep=not options.no_sleep),
        "kiln-file": kiln_file,
        "blender": peers.blender,
        "jolt": peers.jolt,
        "rapier": peers.rapier,
    }

    results: dict[str, dict[str, tuple[float, float]]] = {}
    for spec in options.scenes:
        scene, rows = parse(spec), results.setdefault(spec, {})
        for engine in options.engines.split(","):
            name, *setting = engine.split("@")
            if name == "jolt" and len(scene.pins) > peers.JOLT_MAX_JOINTS:
                continue
            track, seconds = engines[name](scene, *(int(s) if s.isdigit() else s for s in setting))
            error = scene.error(track) if np.isfinite(track).all() else np.inf
            rows[engine] = error, seconds
            ratio = seconds / next(iter(rows.values()))[1]
            print(
                f"{spec:24} {engine:12} {error:9.3f} {scene.unit:20}",
                f"{seconds:7.2f} s {ratio:6.2f}×",
                flush=True,
            )
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang at a normal exit
