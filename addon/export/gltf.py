"""glTF, with its physics extensions."""

from typing import Any

import numpy as np

from ...physics_core.formats.gltf.document import save
from ...physics_core.formats.gltf.writing import add_physics
from ...physics_core.formats.targets import Y_UP, Axes
from ..read.stage import Stage
from ..read.transforms import unit_scale
from .gltf_nodes import node_matrices
from .gltf_scenery import gltf_scenery
from .job import Job


def write(job: Job) -> None:
    document, nodes = gltf_scenery(job)
    found = anchors(Stage(job.scene), job.owners, nodes, Y_UP, unit_scale(job.scene))
    add_physics(document, job.model, job.losses, found)
    save(document, job.path)


def anchors(
    stage: Stage, owners: dict[str, Any], nodes: dict[Any, int], axes: Axes, scale: float
) -> dict[str, tuple[int, np.ndarray]]:
    present = {id: owner for id, owner in owners.items() if owner in nodes}
    worlds = node_matrices(stage, list(present.values()), axes, scale)
    return {id: (nodes[present[id]], world) for id, world in zip(present, worlds, strict=True)}
