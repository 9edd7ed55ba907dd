"""Every target, by its name. The add-on's module `export/NAME.py` writes it."""

from pathlib import Path

from ..errors import KilnError
from . import godot, kiln_json, mjcf, unity, unreal, usd
from .gltf import target as gltf
from .names import FileNames
from .targets import Target

# Of targets with the same ending, the first is taken where none is named.
_MODULES = kiln_json, gltf, godot, unreal, unity, usd, mjcf
TARGETS = {module.TARGET.name: module.TARGET for module in _MODULES}
ENDINGS = tuple(dict.fromkeys(end for target in TARGETS.values() for end in target.endings))


def target_for(path: Path, name: str | None = None) -> Target:
    """The one of that name, in any letter case, or else the one that the path's ending means."""
    if name and name.lower() not in TARGETS:
        raise KilnError(f'There is no target "{name}"; choose from {", ".join(TARGETS)}')
    candidates = [TARGETS[name.lower()]] if name else TARGETS.values()
    for target in candidates:
        if path.name.lower().endswith(target.endings):
            return target
    endings = " or ".join(TARGETS[name.lower()].endings if name else ENDINGS)
    raise KilnError(f'Cannot write "{path}": its name must end in {endings}')


def file_at(target: Target, path: Path, name: str) -> Path:
    """The path with one of the target's endings or, if it is a folder, the file `name` in it."""
    if path.is_dir():
        return path / (FileNames().unique(name) + target.endings[0])
    if path.name.lower().endswith(target.endings):
        return path
    other = next((ending for ending in ENDINGS if path.name.lower().endswith(ending)), "")
    return path.with_name(path.name[: len(path.name) - len(other)] + target.endings[0])
