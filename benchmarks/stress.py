"""What Kiln costs Blender: enabling it, playback, a hundred bakes, and redraws of 10,000 bodies.

python benchmarks/stress.py [enable] [playback] [bakes]
blender sample_blends/wall.blend --python benchmarks/stress.py [-- open]

The second times redraws, and needs `kiln` on its path. `open` unfolds every panel.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import bpy
import kiln
import numpy as np
from kiln.physics_core.model.values import samples

BODIES = 10_000
SAMPLES = Path(__file__).resolve().parents[1] / "sample_blends"
ENABLING = """
import os, time, bpy, numpy, kiln
started = time.thread_time()
kiln.register()
print(time.thread_time() - started, flush=True)
os._exit(0)
"""


def boxes(count):
    from kiln.addon import api

    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.mesh.primitive_cube_add(size=0.8)
    mesh, side = bpy.context.object.data, int(count**0.5)
    bpy.data.objects.remove(bpy.context.object)
    made = []
    for x, y in product(range(side), repeat=2):
        made.append(ob := bpy.data.objects.new(f"Box {x} {y}", mesh))
        ob.location, ob.display_type = (
            (x - side / 2, y - side / 2, 0.5 + (x + y) % 7 / 10),
            "BOUNDS",
        )
        bpy.context.scene.collection.objects.link(ob)
    api.add_bodies(made, shape="BOX")
    api.add_ground()
    bpy.context.scene.frame_end = 12
    return made


def enable():
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", ENABLING]
        first, *rest = (float(subprocess.check_output(command, env=env)) for _ in range(6))
    print(f"Enabling: {statistics.median(rest):.3f} s, and {first:.2f} s with no bytecode yet")


def playback():
    kiln.register()
    from kiln.addon import api

    boxes(BODIES)
    api.bake()
    times = {kiln.unregister: [], kiln.register: []}
    for switch in [*times] * 5:
        switch()
        for frame in range(1, 6):
            started = time.process_time()
            bpy.context.scene.frame_set(frame)
            times[switch].append(time.process_time() - started)
    without, with_kiln = (1000 * statistics.median(each) for each in times.values())
    print(f"Playback: {with_kiln:.1f} ms a frame, and {without:.1f} ms with Kiln disabled")
    kiln.unregister()


def bakes():
    """Through the button, and so the worker. Needs Linux."""
    kiln.register()
    boxes(100)
    for count in range(1, 121):
        bpy.context.scene.kiln.gravity.z -= 0.001  # so that nothing is resumed
        bpy.ops.kiln.bake()
        if count in (20, 70, 120):
            lists = Path("/proc/self/task").glob("*/children")
            workers = [pid for each in lists for pid in each.read_text().split()]
            pages = [
                int(Path(f"/proc/{p}/statm").read_text().split()[1]) for p in ("self", *workers)
            ]
            sizes = " + ".join(f"{n * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f}" for n in pages)
            files, actions = len(os.listdir("/proc/self/fd")), len(bpy.data.actions)
            print(
                f"Bake {count}: {sizes} MB, {len(workers)} workers, {actions} actions, {files} fds"
            )
    kiln.unregister()


spent, longest, nested = Counter(), Counter(), [0.0]


def timed(name, function):
    """Adds up its own CPU time, without that of the timed functions that it calls."""

    def call(*arguments):
        started = time.thread_time()
        nested.append(0.0)
        try:
            return function(*arguments)
        finally:
            whole = time.thread_time() - started
            spent[name] += whole - nested.pop()
            nested[-1] += whole
            longest[name] = max(longest[name], whole)

    return call


def instrument():
    """Times all that Blender calls."""
    from kiln import addon
    from kiln.addon.ui import later, overlay, viewport
    from kiln.addon.write import watching

    class Batch:  # a software renderer does the GPU's work in this thread
        def __init__(self, *arguments, make=viewport.batch_for_shader):
            self.draw = timed("gpu", make(*arguments).draw)

    def method(name, function):
        call = timed(name, function)
        return lambda owner, context: call(owner, context)

    viewport.batch_for_shader = Batch
    for module, name in (overlay, "follow"), (later, "find_wanted"), (watching, "mark_all_stale"):
        setattr(module, name, timed(f"timer {name}", getattr(module, name)))
    patches = []
    for hooks in addon._hooks():
        hooks._drawings = [(*d[:2], timed(d[2].__module__, d[2])) for d in hooks._drawings]
        for kind in hooks._classes:
            if issubclass(kind, bpy.types.Panel) and "open" in sys.argv:
                kind.bl_options = set()
            for name in "poll", "draw", "draw_header", "draw_header_preset", "draw_prepare":
                if function := getattr(kind, name, None):
                    wrapped = method(kind.__name__, getattr(function, "__func__", function))
                    patches.append(
                        (kind, name, classmethod(wrapped) if name == "poll" else wrapped)
                    )
    for patch in patches:
        setattr(*patch)


def settle():
    from kiln.addon.ui import later, overlay

    redraw()
    yield 0.5
    while any(map(bpy.app.timers.is_registered, (overlay.follow, later.find_wanted))):
        yield 0.2


def redraw():
    for area in bpy.context.window_manager.windows[0].screen.areas:
        area.tag_redraw()


def measure(title, change=lambda: None):
    longest.clear()
    started = time.perf_counter()
    yield from settle()
    waited, samples = time.perf_counter() - started, []
    for _ in range(5):
        spent.clear()
        change()
        redraw()
        while not spent["kiln.addon.ui.overlay"]:
            yield 0.0
        samples.append(
            Counter({k: v for k, v in spent.items() if not k.startswith(("timer", "gpu"))})
        )
    middle = sorted(samples, key=Counter.total)[2]
    most = ", ".join(f"{name.split('.')[-1]} {1000 * t:.1f}" for name, t in middle.most_common(5))
    pause = max((t for name, t in longest.items() if name.startswith("timer")), default=0)
    print(
        f"= {title}: {1000 * middle.total():.1f} ms ({most}); "
        f"ready after {waited:.1f} s, longest timer {1000 * pause:.0f} ms",
        flush=True,
    )


def select(objects, active):
    chosen = set(objects)
    for ob in bpy.context.view_layer.objects:
        ob.select_set(ob in chosen)
    bpy.context.view_layer.objects.active = active


def redraws():
    instrument()
    kiln.register()
    from kiln.addon import api

    window, scene = bpy.context.window_manager.windows[0], bpy.context.scene
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    area.spaces.active.show_region_ui = True
    yield 1.0
    next(r for r in area.regions if r.type == "UI").active_panel_category = "Kiln"
    with bpy.context.temp_override(window=window, area=area):
        made = boxes(BODIES)
        others = {"joint": api.add_joint(made[:2]), "force": api.add_force("PUSH", made[2])}
        api.bake()
        others["water"] = api.add_water(location=(0, 0, -9))[0]
        bpy.ops.mesh.primitive_grid_add(location=(0, 0, 4))
        others["cloth"] = api.add_softs([bpy.context.object], "CLOTH")[0]
        with bpy.data.libraries.load(str(SAMPLES / "ragdoll.blend")) as (_, loaded):
            loaded.objects = ["Faller"]
        scene.collection.objects.link(rig := loaded.objects[0])
        bpy.context.view_layer.update()

    def play():
        scene.frame_set(scene.frame_current % 12 + 1)

    for name, ob in {"body": made[5050], **others, "ragdoll": rig}.items():
        select([ob], ob)
        yield from measure(f"One {name}, playing", play)
    select(made, made[5050])
    yield from measure("All selected, still")
    yield from measure("All selected, playing", play)

    from kiln.addon.ui import preview

    select([], None)
    model = api.read_model()
    bake = SimpleNamespace(model=model, latest=None)  # a real one would share the cores
    positions, rotations = (
        np.array([samples(getattr(body, name))[0] for body in model.bodies])
        for name in ("position", "rotation")
    )

    def glimpse():
        bake.latest = SimpleNamespace(frame=1, positions=positions, rotations=rotations)

    glimpse()
    preview.running_bake = lambda: bake
    yield from measure("A bake's preview", glimpse)
    kiln.unregister()


def run(script):
    bpy.context.preferences.view.show_splash = False

    def tick():
        try:
            return next(script)
        except StopIteration:
            os._exit(0)
        except Exception:  # noqa: BLE001 - or the window would stay open for ever
            traceback.print_exc()
            os._exit(1)

    bpy.app.timers.register(tick, first_interval=1, persistent=True)


if __name__ == "__main__" and not bpy.app.background:
    run(redraws())
elif __name__ == "__main__":
    for name in sys.argv[1:] or ("enable", "playback", "bakes"):
        {"enable": enable, "playback": playback, "bakes": bakes}[name]()
    sys.stdout.flush()
    os._exit(0)
