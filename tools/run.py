"""Runs a command in Kiln's own environment, which it sets up on first use.

    python tools/run.py kiln bake sample_blends/dominoes.blend -o baked.blend
    python tools/run.py pytest          # or ruff, mypy, python

KILN_PYTHON picks the Blender: 3.11 for 4.5, or 3.13 for the newest 5.x.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.13")  # bpy has wheels for no others
THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LIBRARIES = "libxrender1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1"  # what bpy links to
INSTALL_LIBRARIES = f"apt-get update && apt-get install -y --no-install-recommends {LIBRARIES}"


def scripts_of(environment: Path) -> Path:
    return environment / ("Scripts" if sys.platform == "win32" else "bin")


def set_up(*command: object) -> None:
    """Standard output is kept for the command that was asked for."""
    if subprocess.call([str(word) for word in command], stdout=sys.stderr):
        sys.exit(f"Setting up failed at: {' '.join(map(str, command))}")


def find_python(version: str) -> str:
    """This one, else an installed one, else one that uv fetches."""
    if version == THIS_PYTHON:
        return sys.executable
    for program, *options in [f"python{version}"], ["py", f"-{version}"]:
        if path := shutil.which(program):
            found = subprocess.run(
                [path, *options, "-c", "import sys; print(sys.executable)"],
                env={**os.environ, "PYENV_VERSION": version},
                capture_output=True,
                text=True,
                check=False,
            )
            if found.returncode == 0:
                return found.stdout.strip()
    scripts = scripts_of(ROOT / ".venv-uv")
    set_up(sys.executable, "-m", "venv", scripts.parent)
    set_up(scripts / "python", "-m", "pip", "install", "--quiet", "uv")
    set_up(scripts / "uv", "python", "install", "--no-bin", version)
    find = [str(scripts / "uv"), "python", "find", "--system", "--no-project", version]
    return subprocess.check_output(find, text=True).strip()


def provide_libraries(python: Path) -> None:
    check = [str(python), "-c", "import bpy, os; os._exit(0)"]
    trial = subprocess.run(check, capture_output=True, text=True, check=False)
    if trial.returncode == 0:
        return
    if "cannot open shared object" not in trial.stderr:
        sys.exit(f"Blender's module does not load:\n{trial.stderr}")
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(f"{trial.stderr}\nOn Debian or Ubuntu, run as root:\n{INSTALL_LIBRARIES}")
    set_up("sh", "-c", INSTALL_LIBRARIES)
    set_up(*check)


def environment_for(version: str) -> Path:
    environment = ROOT / f".venv-{version}"
    stamp = environment / "installed-from"
    source = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != source:
        print(f"Setting up {environment}; this takes a few minutes, once", file=sys.stderr)
        python = scripts_of(environment) / "python"
        set_up(find_python(version), "-m", "venv", "--clear", environment)
        set_up(python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[dev]")
        provide_libraries(python)
        stamp.write_bytes(source)
    return environment


def main() -> int:
    version = os.environ.get("KILN_PYTHON", THIS_PYTHON if THIS_PYTHON in PYTHONS else PYTHONS[-1])
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or version not in PYTHONS:
        print(__doc__, file=sys.stderr)
        return 2
    scripts = scripts_of(environment_for(version))
    os.environ["PATH"] = f"{scripts}{os.pathsep}{os.environ.get('PATH', '')}"
    if not (program := shutil.which(sys.argv[1])):
        sys.exit(f"There is no command called {sys.argv[1]}")
    if sys.platform != "win32":
        os.execv(program, [program, *sys.argv[2:]])
    return subprocess.call([program, *sys.argv[2:]])


if __name__ == "__main__":
    sys.exit(main())
