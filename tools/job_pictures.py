"""Does each of the manual's jobs, and photographs the result in a real Blender window.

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


def do_jobs(folder: Path, names: list[str]) -> None:
    """Runs without a window, since a scene's stage cannot be set in one."""
    sys.path.insert(0, str(ROOT / "sample_blends"))
    import jobs  # needs Kiln enabled

    for name in names:
        jobs.JOBS[name].start()
        jobs.JOBS[name].do(folder)
        frame, selected = POSES[name]
        bpy.context.scene.frame_set(frame)
        jobs.select(*selected)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"))


def steps(names: list[str]) -> Steps:
    from kiln.addon.operators.jobs import warm_up_progress

    with tempfile.TemporaryDirectory() as folder:
        options = "--background", "--factory-startup", "--python-exit-code", "1", "--python"
        subprocess.run([bpy.app.binary_path, *options, __file__, "--", folder, *names], check=True)
        for name in names:
            bpy.ops.wm.open_mainfile(filepath=f"{folder}/{name}.blend")
            yield 1
            sidebar = Sidebar()
            space = sidebar.area.spaces.active
            space.show_gizmo_navigate = space.overlay.show_text = False
            yield from sidebar.show()
            yield from sidebar.settle()
            while warm_up_progress():
                yield 1
            yield from sidebar.settle()
            yield from sidebar.settle()
            photograph(sidebar, ROOT / "docs" / "images" / f"job-{name}.jpg")


if __name__ == "__main__":
    enable_checkout()
    given = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if bpy.app.background:
        do_jobs(Path(given[0]), given[1:])
    else:
        run(steps(given or list(POSES)))
