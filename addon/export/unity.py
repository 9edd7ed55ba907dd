"""For Unity: the model and its takes as FBX, its `.kiln.json`, and the script that joins them."""

from pathlib import Path

from ...physics_core import files
from ...physics_core.formats import kiln_json, unity
from .fbx_scenery import write_fbx, write_fbx_takes
from .job import Job


def write(job: Job) -> None:
    write_fbx(job, job.path)
    write_fbx_takes(job)
    kiln_json.save(unity.prepared(job.model, job.losses), job.beside(kiln_json.ENDING))
    script = job.path.parent / "Editor" / unity.SCRIPT
    if not (other := _script_in_project(job.path)):
        files.make_folder(script.parent)
        files.write_bytes(script, unity.script())
    elif other.read_bytes().splitlines() != unity.script().splitlines():
        job.losses.add(
            "Kept the project's editor script, which differs; delete it for a new one", str(other)
        )


def _script_in_project(path: Path) -> Path | None:
    """A second copy in one Unity project would stop all its scripts from compiling."""
    for assets in path.parents:
        if assets.name == "Assets" and (assets.parent / "ProjectSettings").is_dir():
            for copy in sorted(assets.rglob(unity.SCRIPT)):
                if not any(part.startswith(".") for part in copy.relative_to(assets).parts):
                    return copy
    return None
