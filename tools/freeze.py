"""Adds to the listing of the public surface, and makes this version's files in tests/surface.

KILN_PYTHON=3.11 python tools/run.py python tools/freeze.py [--anew]

A version's files are made once, so raise the version to get new ones.
"""

import argparse
import json
import os
import sys
import tempfile
import traceback
from importlib.metadata import version
from pathlib import Path

import bpy
import kiln
from kiln.addon import api
from kiln.physics_core.formats import kiln_json

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests" / "surface"), str(ROOT / "sample_blends")]


def make_files(folder: Path) -> None:
    import contents
    import everything

    folder.mkdir(parents=True, exist_ok=True)
    everything.write_knock(folder / "knock.wav")
    everything.build(blend := folder / "everything.blend")
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    remembered = {"settings": contents.settings(), "takes": contents.takes()}
    (folder / "contents.json").write_text(json.dumps(remembered) + "\n", "ascii")
    kiln_json.save(api.read_model(), folder / "everything.kiln.json")


def main(anew: bool) -> None:
    import listing

    if bpy.app.version[:2] != (4, 5):
        raise RuntimeError("Run this on Blender 4.5, so that every later one opens the file")
    kiln.register()
    lines, before = listing.current(), set() if anew else listing.pinned()
    reports = {line for line in before if line.startswith("report ")}
    if lost := listing.broken(before, lines | reports):
        raise RuntimeError("\n".join(["These were released, and must stay:", *lost]))

    folder = listing.LISTING.parent / "releases" / version("kiln")
    if anew or not folder.exists():
        make_files(folder)
    blend = folder / "everything.blend"
    with tempfile.TemporaryDirectory() as scratch:
        listing.write(lines | reports | set(listing.report_lines(blend, Path(scratch))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--anew",
        action="store_true",
        help="replace the listing and this version's files, if no release has had them",
    )
    try:
        main(parser.parse_args().anew)
    except Exception:  # noqa: BLE001 - bpy 4.5 can hang when Python exits
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
