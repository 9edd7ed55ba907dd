"""Clicks Bake in a real Blender window, and photographs the result for the README.

It needs the extension installed, an X display of 1600 × 1000 such as Xvfb's, and ImageMagick:

blender sample_blends/wall.blend --enable-event-simulate --python tools/screenshot.py
"""

import os
import subprocess
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "window.png"
FRAME, SELECTED = 38, ("Link", "Wrecking Ball")
BAKE_BUTTON = 100, 105  # pixels from the sidebar's top left corner
LONGEST_BAKE_SECONDS = 600

Steps = Iterator[float]  # each yield lets Blender handle events and redraw for so many seconds


def click(window: Any, x: int, y: int) -> Steps:
    for kind, value in ("MOUSEMOVE", "NOTHING"), ("LEFTMOUSE", "PRESS"), ("LEFTMOUSE", "RELEASE"):
        window.event_simulate(kind, value, x=x, y=y)
        yield 0.3


def steps(window: Any) -> Steps:
    scene = bpy.context.scene
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    sidebar = next(region for region in area.regions if region.type == "UI")
    sidebar.active_panel_category = "Kiln"
    sidebar.tag_redraw()
    yield 2
    yield from click(
        window, sidebar.x + BAKE_BUTTON[0], sidebar.y + sidebar.height - BAKE_BUTTON[1]
    )
    deadline = time.monotonic() + LONGEST_BAKE_SECONDS
    while window.modal_operators and time.monotonic() < deadline:
        yield 0.2
    if not scene.kiln.takes:
        raise RuntimeError("The click baked nothing")

    scene.frame_set(FRAME)
    for ob in sorted(scene.objects, key=lambda ob: ob.name):
        if ob.name.startswith(SELECTED):
            ob.select_set(True)
            window.view_layer.objects.active = ob
    yield 2
    next(a for a in window.screen.areas if a.type == "PROPERTIES").spaces.active.context = "PHYSICS"
    window.event_simulate("MOUSEMOVE", "NOTHING", x=area.x + 200, y=area.y + 50)
    yield 3
    # Blender's own screenshot is black under software rendering.
    subprocess.run(["import", "-window", "root", "-depth", "8", "-strip", PICTURE], check=True)
    bpy.ops.wm.quit_blender()


def run(script: Steps) -> None:
    def tick() -> float | None:
        try:
            return next(script, None)
        except Exception:  # noqa: BLE001 - or the window would stay open for ever
            traceback.print_exc()
            os._exit(1)

    bpy.app.timers.register(tick, first_interval=2, persistent=True)


if __name__ == "__main__":
    run(steps(bpy.context.window_manager.windows[0]))
