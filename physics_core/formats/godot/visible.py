"""Where Godot's importer will put each body's visible node."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..gltf.document import Document
from ..gltf.nodes import Tree
from ..names import Names
from .target import TARGET

ROOT = "Model"
_SKELETON = "Skeleton3D"

# At the end of a name these are orders to the importer: "Front_wheel" would be a VehicleWheel3D.
_HINTS = "noimp|(conv)?col(only)?|occ(only)?|navmesh|vehicle|wheel|rigid|loop|loop_mode|cycle"
_HINTED = re.compile(rf"[-_](?=({_HINTS})[\d\s_.]*$)|\$(?={_HINTS})", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    path: str  # from the scene's root; of its skeleton, for a bone
    matrix: np.ndarray  # in the world
    bone: str | None = None
    skeleton_matrix: np.ndarray | None = None


class Visible:
    """Gives the nodes and animations of `document` names that Godot will keep as they are."""

    def __init__(self, file: str, document: Document, nodes: dict[str, int]) -> None:
        """`nodes` has the index of each body's node."""
        gltf = document.root
        self.file, self._nodes = file, gltf.get("nodes", [])
        self._bones = {joint for skin in gltf.get("skins", ()) for joint in skin["joints"]}
        # Meshes draw their names, after the file's, from the same pool.
        meshes = (f"{file.rpartition('.')[0]}_{m.get('name')}" for m in gltf.get("meshes", ()))
        names = Names("[:/]", [_SKELETON, "AnimationPlayer", *meshes])
        for index, node in enumerate(self._nodes):
            name = node.get("name") or "Node"
            plain = name if index in self._bones else re.sub(TARGET.reserved, "_", name)
            node["name"] = names.unique(_HINTED.sub(" ", plain))
        clips = Names(TARGET.reserved + r"|[,\[]", ["RESET"])
        self.clips: dict[str, str] = {}
        for clip in gltf.get("animations", ()):
            name = clip["name"]
            self.clips[name] = clip["name"] = clips.unique(_HINTED.sub(" ", name))
        places = self._places(Tree(document))
        # The importer moves a skinned mesh into its skeleton, which alone places it.
        self.places = {body: places[i] for body, i in nodes.items() if "skin" not in self._nodes[i]}

    def _places(self, tree: Tree) -> dict[int | None, Place]:
        places: dict[int | None, Place] = {None: Place(ROOT, np.eye(4))}
        world = tree.world_matrices()
        for index in tree.order:
            above, name = places[tree.parents[index]], self._nodes[index]["name"]
            if index not in self._bones:
                attachment = f"/{re.sub(TARGET.reserved, '_', above.bone)}" if above.bone else ""
                places[index] = Place(f"{above.path}{attachment}/{name}", world[index])
            elif above.bone:
                places[index] = replace(above, matrix=world[index], bone=name)
            else:
                places[index] = Place(f"{above.path}/{_SKELETON}", world[index], name, above.matrix)
        return places
