"""Does each of the manual's jobs in a real Blender window, and photographs it for docs/jobs.

It needs an X display of 1600 × 1000 such as Xvfb's, ImageMagick, and what window.py names:

blender --factory-startup --enable-event-simulate --python tools/job_pictures.py [-- NAME...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).resolve().parent))
from window import ROOT, Sidebar, Steps, enable_checkout, run

# The frame, and what is selected.
POSES = {
    "level": (1, ("Crate", "Ball", "Wall", "Table")),
    "cabinet": (1, ("Prismatic Drawer", "Hinge Door")),
    "stairs": (42, ("Walker",)),
    "wall": (13, ("Ball",)),
    "adopt": (27, ("Weight",)),
}


def photograph(sidebar: Sidebar, path: Path) -> None:
    """Blender's own screenshot is black under software rendering."""
    area, region = sidebar.area, sidebar.region
    top = sidebar.window.height - region.y - region.height
    crop = f"{area.width - 260}x{region.height}+{area.x + 260}+{top}"
    options = "-crop", crop, "+repage", "-strip", "-quality", "88"
    subprocess.run(["import", "-window", "root", *options, path], check=True)


def steps(names: list[str]) -> Steps:
    import jobs  # needs Kiln enabled

    for name in names:
        jobs.JOBS[name].start()
        yield 1
        sidebar = Sidebar()
        yield from sidebar.show()
        place = bpy.context.temp_override(window=sidebar.window, area=sidebar.area)
        with tempfile.TemporaryDirectory() as folder, place:
            jobs.JOBS[name].do(Path(folder))
            frame, selected = POSES[name]
            bpy.context.scene.frame_set(frame)
            jobs.select(*selected)
        space = sidebar.area.spaces.active
        space.show_gizmo_navigate = space.overlay.show_text = False
        while sys.modules["kiln.addon.operators.jobs"].warm_up_progress():
            yield 1
        for _ in range(4):
            yield from sidebar.settle()
        photograph(sidebar, ROOT / "docs" / "images" / f"job-{name}.jpg")


if __name__ == "__main__":
    enable_checkout()
    sys.path.insert(0, str(ROOT / "sample_blends"))
    run(steps(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else list(POSES)))
