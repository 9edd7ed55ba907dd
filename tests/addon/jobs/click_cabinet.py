"""Runs in a real Blender window: the cabinet job, with every button of Kiln's found and clicked."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tools"))
from window import Sidebar, enable_checkout, run


def select(*names):
    for ob in bpy.context.view_layer.objects:
        ob.select_set(ob.name in names)
    bpy.context.view_layer.objects.active = bpy.data.objects[names[-1]]


def steps():
    sidebar = Sidebar()
    sidebar.area.spaces.active.shading.type = "WIREFRAME"  # far quicker without a GPU
    bpy.context.preferences.system.viewport_aa = "OFF"
    yield from sidebar.show()
    for body, kind, across, limit in (
        ("Door", "HINGE", 0.2, "use_angle_limits"),
        ("Drawer", "PRISMATIC", 0.45, "use_slide_limits"),
    ):
        select("Cabinet", body)
        yield from sidebar.press(f"add_joint(type='{kind}')", across)
        yield from sidebar.press(limit)
    select("Cabinet")
    yield from sidebar.unfold_last("KILN_PT_export")
    yield from sidebar.press("kiln.export(")
    yield from sidebar.settle()


enable_checkout()
run(steps())
