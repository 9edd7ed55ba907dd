"""Clicks Bake in a real Blender window, and photographs the result for the manual.

It needs an X display of 1600 × 1000 such as Xvfb's, ImageMagick, and what window.py names:

blender --factory-startup sample_blends/wall.blend \\
    --enable-event-simulate --python tools/screenshot.py
"""

import subprocess
import sys
import time
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).resolve().parent))
from window import ROOT, Sidebar, Steps, enable_checkout, run

PICTURE = ROOT / "docs" / "images" / "window.png"
FRAME, SELECTED = 38, ("Link", "Wrecking Ball")
LONGEST_BAKE_SECONDS = 600


def steps() -> Steps:
    scene, sidebar = bpy.context.scene, Sidebar()
    window, area = sidebar.window, sidebar.area
    yield from sidebar.show()
    yield from sidebar.press("kiln.bake()")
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


if __name__ == "__main__":
    enable_checkout()
    run(steps())
