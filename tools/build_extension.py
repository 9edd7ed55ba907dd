"""Builds the extension's zips in dist/, one for each platform and Python version.

python tools/run.py python tools/build_extension.py [--platform linux-x64] [--python 3.13]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CONTENT = ("__init__.py", "addon", "physics_core", "LICENSE")

# Blender's name for each, and the wheel tags that it loads. Numba has no wheel for Intel Macs.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_12_0_arm64",),
}


class Host(NamedTuple):
    """The Blenders that have one version of Python."""

    first: str
    before: str | None
    numpy: str  # the oldest that they ship: every wheel must accept it
    platforms: tuple[str, ...] = tuple(PLATFORMS)


HOSTS = {
    "3.11": Host("4.5.0", "5.1.0", "1.26.*"),
    "3.13": Host("5.1.0", None, "2.2.*"),
    "3.14": Host("5.1.0", None, "2.3.*", ("linux-x64",)),  # Linux distributions' own builds
}


def download_wheels(platform: str, python: str, folder: Path) -> list[Path]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for_command = "bpy", "tqdm"
    wanted = [name for name in project["dependencies"] if not name.startswith(for_command)]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform])]
    numpy = f"numpy=={HOSTS[python].numpy}"
    subprocess.run([*pip, *target, f"--dest={folder}", numpy, *wanted], check=True)
    for wheel in folder.glob("numpy-*"):
        wheel.unlink()  # Blender has its own
    return sorted(folder.iterdir())


def manifest_for(platform: str, python: str, wheels: list[Path]) -> str:
    lines = (ROOT / "blender_manifest.toml").read_text("utf-8").splitlines()
    added = {
        "blender_version_min": HOSTS[python].first,
        "blender_version_max": HOSTS[python].before,
        "platforms": [platform],
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
    }
    lines = [line for line in lines if not line.startswith(("#", *added))]
    lines += [f"{key} = {json.dumps(value)}" for key, value in added.items() if value]
    return "\n".join(lines) + "\n"


def blender_extension(*arguments: str) -> None:
    """Runs `blender --command extension`, whose script comes with the bpy module."""
    bpy = Path(str(distribution("bpy").locate_file("bpy")))
    script = next(bpy.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, script, *arguments], check=True)


def build(platform: str, python: str, folder: Path) -> Path:
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))["version"]
    result = folder / f"kiln-{version}-{platform}-python{python}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        stage = Path(name)
        for part in CONTENT:  # Blender's builder leaves out __pycache__
            (shutil.copytree if (ROOT / part).is_dir() else shutil.copy)(ROOT / part, stage / part)
        wheels = download_wheels(platform, python, stage / "wheels")
        (stage / "blender_manifest.toml").write_text(
            manifest_for(platform, python, wheels), "utf-8"
        )
        blender_extension("build", f"--source-dir={stage}", f"--output-filepath={result}")
    blender_extension("validate", str(result))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--platform", choices=PLATFORMS, help="default: all")
    parser.add_argument("--python", choices=HOSTS, help="default: all")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    targets = [
        (platform, python)
        for python, host in HOSTS.items()
        for platform in host.platforms
        if options.python in (None, python) and options.platform in (None, platform)
    ]
    if not targets:
        parser.error(f"no Blender for {options.platform} has Python {options.python}")
    for platform, python in targets:
        build(platform, python, options.output)


if __name__ == "__main__":
    main()
