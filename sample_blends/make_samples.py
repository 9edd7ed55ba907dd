"""Makes the sample files, which are set up but not baked. Run it on the oldest Blender:

KILN_PYTHON=3.11 python tools/run.py python sample_blends/make_samples.py [NAME ...] [-o FOLDER]

Each module in recipes/ is a sample, which its `build` function sets up.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

import bpy
import kiln

HERE = Path(__file__).resolve().parent


def main(names: list[str], folder: Path) -> None:
    kiln.register()
    bpy.context.preferences.filepaths.save_version = 0
    for name in names:
        import_module(f"recipes.{name}").build()
        for ob in bpy.context.selected_objects:
            ob.select_set(False)
        for area in (area for screen in bpy.data.screens for area in screen.areas):
            if area.type == "FILE_BROWSER" and area.spaces.active.params:
                area.spaces.active.params.directory = b"//"  # not the maker's home folder
        path = folder.resolve() / f"{name}.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)
    kiln.unregister()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "names", nargs="*", default=sorted(p.stem for p in HERE.glob("recipes/*.py"))
    )
    parser.add_argument("-o", dest="folder", type=Path, default=HERE)
    main(**vars(parser.parse_args()))
    os._exit(0)  # bpy 4.5 can hang when Python exits
