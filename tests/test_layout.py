"""Imports point one way, and the package can be installed under any name."""

import ast
import sys
import tomllib
from importlib.util import resolve_name

import pytest

# Each part may import itself and those in the rows above it, but not its neighbors in a row.
LAYERS = [
    ["physics_core.errors"],
    ["physics_core.files", "physics_core.geometry"],
    ["physics_core.model"],
    ["physics_core.engine", "physics_core.fitting"],
    ["physics_core.clips"],
    ["physics_core.formats", "physics_core.sound"],
    ["physics_core.worker"],
    ["addon.hooks", "addon.lazy"],
    ["addon.properties"],
    ["addon.read"],
    ["addon.write"],
    ["addon.export"],
    ["addon.importers"],
    ["addon.api"],
    ["addon.operators"],
    ["addon.ui", "addon.cli"],
]
DEPTHS = {part: depth for depth, row in enumerate(LAYERS) for part in row}
LIBRARIES = {"numpy", "scipy", "numba", "llvmlite", "manifold3d", *sys.stdlib_module_names}
LIBRARIES |= {"tqdm", "distributed"}  # for the `kiln` command
BLENDER = {"bpy", "bpy_extras", "bl_ui", "bmesh", "mathutils", "gpu", "gpu_extras", "blf"}
BLENDER |= {"aud"}
BLENDER |= {"io_scene_fbx", "io_scene_gltf2"}


def part_of(module):
    return ".".join(module.split(".")[1:3])


def faults(module, source):
    """`module` is such as kiln.addon.ui.__init__."""
    own = part_of(module)
    allowed = LIBRARIES | BLENDER if own.startswith("addon.") else LIBRARIES
    if own not in DEPTHS and not own.endswith(".__init__"):
        yield f"{module} is in no layer"
        return
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for other in (part_of(f"{base}.{alias.name}") for alias in node.names):
                upward = other.startswith("addon") and own.startswith("physics_core")
                if upward or other != own and DEPTHS.get(other, -1) >= DEPTHS.get(own, len(LAYERS)):
                    yield f"{module} imports {other}"
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            yield from (f"{module} imports {n}" for n in names if n.split(".")[0] not in allowed)


def test_imports_point_one_way(root):
    paths = [*root.glob("addon/**/*.py"), *root.glob("physics_core/**/*.py")]
    modules = {".".join(["kiln", *p.relative_to(root).with_suffix("").parts]): p for p in paths}
    assert "kiln.physics_core.model.bodies" in modules
    assert [f for name, path in modules.items() for f in faults(name, path.read_bytes())] == []


@pytest.mark.parametrize(
    "module, source",
    [
        ("physics_core.model.a", "from ..engine.world import World"),
        ("physics_core.engine.a", "def f():\n from .. import formats"),
        ("physics_core.fitting.a", "from ..engine import World"),
        ("physics_core.worker.a", "from ... import addon"),
        ("physics_core.geometry.a", "import mathutils"),
        ("physics_core.unlisted.a", ""),
        ("addon.api.a", "from ..ui import panels"),
        ("addon.ui.a", "from kiln.addon import api"),
    ],
)
def test_a_wrong_import_is_noticed(module, source):
    assert list(faults(f"kiln.{module}", source))


def test_the_extension_and_the_package_have_one_version(root):
    manifest, project = (
        tomllib.loads((root / name).read_text("utf-8"))
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
