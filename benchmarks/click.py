"""The seconds from a click on Bake to keys, in a real window, with Kiln enabled.

blender sample_blends/dominoes.blend --python benchmarks/click.py
"""

import os
import statistics
import time

import bpy


def steps():
    window, scene, times = bpy.context.window_manager.windows[0], bpy.context.scene, []
    for _ in range(8):
        scene.kiln.gravity.z -= 0.001  # so that nothing is resumed
        yield 1.5
        earlier, started = scene.kiln.shown_take, time.perf_counter()
        with bpy.context.temp_override(window=window):
            bpy.ops.kiln.bake("INVOKE_DEFAULT", True)
        while scene.kiln.shown_take == earlier:
            yield 0.005
        times.append(time.perf_counter() - started)
    again = times[1:]  # the first loads the solver
    print(
        f"= {statistics.median(again):.2f} s, from {min(again):.2f} to {max(again):.2f}", flush=True
    )
    os._exit(0)


script = steps()
bpy.app.timers.register(lambda: next(script))
