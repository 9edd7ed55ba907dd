"""A Godot scene, with the visible model in a `.glb` beside it."""

from ...physics_core import files
from ...physics_core.formats.gltf.document import save
from ...physics_core.formats.godot import Visible, scene_text
from ..read.layers import layer_names
from .gltf_scenery import gltf_scenery
from .job import Job


def write(job: Job) -> None:
    document, nodes = gltf_scenery(job)
    path, visible = job.beside(".glb"), None
    if document.root.get("nodes"):
        found = {id: nodes[owner] for id, owner in job.owners.items() if owner in nodes}
        visible = Visible(path.name, document, found)
        save(document, path)
    layers = layer_names(job.scene)
    text = scene_text(
        job.model, job.stem, job.losses, visible=visible, layers=layers, events=job.events
    )
    files.write_bytes(job.path, text.encode())
