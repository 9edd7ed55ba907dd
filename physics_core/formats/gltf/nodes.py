"""The tree of a glTF file's nodes, and their transforms."""

from typing import Any

import numpy as np

from ...geometry import matrices, quaternions
from ...model.values import UNTURNED, ZERO, number, quaternion, tuple_of, vector
from ..json_text import Item
from .document import Document, bounds

MAX_DEPTH = 250  # Blender's importer recurses through the tree

AT_REST = {"translation": ZERO, "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}
_NOISE = 1e-6  # of 32-bit transforms

_sixteen = tuple_of(number, 16)


class Tree:
    """Refuses a node with two parents, a cycle, and a depth past MAX_DEPTH."""

    def __init__(self, document: Document) -> None:
        nodes = document["nodes"]
        self.nodes = list(nodes)
        self.children = [[c.index_in(nodes) for c in node["children"]] for node in self.nodes]
        self.parents: list[int | None] = [None] * len(self.nodes)
        for parent, children in enumerate(self.children):
            for child in children:
                if self.parents[child] is not None:
                    raise self.nodes[child].fault("it has two parents, or is its own ancestor")
                self.parents[child] = parent
        self.order = self.under([i for i, parent in enumerate(self.parents) if parent is None])
        if looped := set(range(len(self.nodes))) - set(self.order):
            raise self.nodes[min(looped)].fault("its ancestors form a cycle")
        scenes = document["scenes"]
        scene = (document["scene"] or Item(0, "scene")).named_in(scenes) if len(scenes) else None
        roots = [node.index_in(nodes) for node in scene["nodes"]] if scene else self.order
        self.in_scene = self.under([i for i in dict.fromkeys(roots) if self.parents[i] is None])

    def under(self, tops: list[int]) -> list[int]:
        """They and their descendants, parents first."""
        found, level = [], tops
        for _ in range(MAX_DEPTH):
            found += level
            if not (level := [child for node in level for child in self.children[node]]):
                return found
        raise self.nodes[level[0]].fault(f"it lies more than {MAX_DEPTH} nodes deep; flatten it")

    def world_matrices(self) -> np.ndarray:
        world = local_matrices(self.nodes)
        for index in self.order:
            if (parent := self.parents[index]) is not None:
                world[index] = world[parent] @ world[index]
        return world


def local_matrices(nodes: list[Item]) -> np.ndarray:
    positions = [node["translation"].read(vector, ZERO) for node in nodes]
    turns = [read_rotation(node["rotation"]) for node in nodes]
    scales = np.reshape([node["scale"].read(vector, (1, 1, 1)) for node in nodes], (-1, 1, 3))
    linear = quaternions.to_matrix(np.reshape(turns, (-1, 4))) * scales
    result = matrices.compose(linear, np.reshape(positions, (-1, 3)))
    for index, node in enumerate(nodes):
        if node["matrix"]:
            result[index] = np.reshape(node["matrix"].read(_sixteen), (4, 4)).T
    return result


def read_rotation(item: Item) -> tuple:
    """As w, x, y, z."""
    given = item.read(quaternion, None)
    return (given[3], *given[:3]) if given else UNTURNED


def channels(local: np.ndarray) -> dict[str, np.ndarray]:
    """Matrices as a node's three properties. Any shear is lost."""
    rotations, stretches = matrices.split(local)
    return {
        "translation": local[..., :3, 3],
        "rotation": np.roll(quaternions.from_matrix(rotations), -1, axis=-1),
        "scale": stretches.diagonal(axis1=-2, axis2=-1),
    }


def properties(local: np.ndarray) -> list[dict[str, Any]]:
    """For each matrix, those of a node's three properties that are not at rest."""
    found: list[dict[str, Any]] = [{} for _ in local]
    for name, values in channels(local).items():
        for row in np.flatnonzero(abs(values - AT_REST[name]).max(axis=1) > 1e-12):
            found[row][name] = (values[row] + 0.0).tolist()
    return found


def add_clip(
    document: Document, name: str, times: np.ndarray, local: dict[int, np.ndarray]
) -> dict | None:
    """An animation of the nodes' matrices at those times. None if nothing moves in it."""
    animation: dict[str, Any] = {"name": name, "channels": [], "samplers": []}
    clock = None
    for node, history in local.items():
        for path, values in channels(history).items():
            resting = np.array(document.root["nodes"][node].get(path, AT_REST[path]))
            if path == "rotation":  # the short way from each key to the next
                steps = np.einsum("ij,ij->i", values, np.vstack([resting, values[:-1]]))
                values = values * np.cumprod(np.where(steps < 0, -1, 1))[:, None]
            if abs(values - resting).max() > _NOISE * max(abs(resting).max(), 1):
                clock = document.add_array(times) if clock is None else clock
                sampler, target = len(animation["samplers"]), {"node": node, "path": path}
                animation["samplers"].append({"input": clock, "output": document.add_array(values)})
                animation["channels"].append({"sampler": sampler, "target": target})
    if clock is None:
        return None
    document.add("animations", animation)
    return animation


def rescale(document: Document, factor: float) -> None:
    """Multiplies every length in a file as Blender writes it."""
    root = document.root
    lengths: set[int] = set()
    for node in root.get("nodes", ()):
        if "translation" in node:
            node["translation"] = [part * factor for part in node["translation"]]
    for mesh in root.get("meshes", ()):
        for primitive in mesh["primitives"]:
            sets = primitive["attributes"], *primitive.get("targets", ())
            lengths.update(each["POSITION"] for each in sets if "POSITION" in each)
    for animation in root.get("animations", ()):
        moves = (c for c in animation["channels"] if c["target"]["path"] == "translation")
        lengths.update(animation["samplers"][channel["sampler"]]["output"] for channel in moves)
    for index in lengths:
        rows = document.array(Item(index))
        rows *= factor
        root["accessors"][index].update(bounds(rows))
    for index in {skin["inverseBindMatrices"] for skin in root.get("skins", ())}:
        document.array(Item(index))[:, 12:15] *= factor
