"""Each body's shape as the solver will get it, kept until something that it depends on changes."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Body, Material, Shape
from .. import api
from ..hooks import RELOADS, Hooks
from ..properties.objects import role_of
from ..read.animation import may_deform
from ..read.cast import Cast, body_of
from ..read.transforms import unit_scale


@dataclass(frozen=True)
class Entry:
    shape: Shape | None
    problem: str  # why there is none
    settings: tuple
    stretch: np.ndarray  # moving and turning leave it, and so the shape, as they are


_entries: dict[int, Entry] = {}  # by session_uid, which lasts through renaming
_casts: dict[tuple, tuple[Cast, dict[Any, str]]] = {}  # only the last, and its objects' roles


def cast_of(scene: Any) -> Cast:
    """Its lists of objects are current, but not those of tools."""
    key = scene.session_uid, len(scene.objects)
    if key not in _casts:
        _casts.clear()
        cast = Cast(scene)
        _casts[key] = cast, {ob: role_of(ob) for ob in cast.objects}
    return _casts[key][0]


def of(ob: Any) -> Entry:
    return of_all([ob], np.array([ob.matrix_world]))[0]


def of_all(bodies: list[Any], matrices: np.ndarray) -> list[Entry]:
    """`matrices` are the bodies' world matrices."""
    scene = bpy.context.scene
    axes = np.nan_to_num(matrices[:, :3, :3], posinf=0, neginf=0) * unit_scale(scene)
    stretches = axes.swapaxes(1, 2) @ axes * np.sign(np.linalg.det(axes))[:, None, None]
    entries = [_entries.get(ob.session_uid) for ob in bodies]
    before = np.array([entry.stretch if entry else np.eye(3) for entry in entries])
    alike = abs(before - stretches).max((1, 2)) <= 1e-4 * abs(stretches).max((1, 2))
    outdated = {}
    for ob, entry, stretch, same in zip(bodies, entries, stretches, alike, strict=True):
        kiln = ob.kiln
        frame = is_changing(ob) and scene.frame_current_final
        settings = kiln.collider.shape, kiln.collider.axis, kiln.body.type, frame
        if not (entry and same and entry.settings == settings):
            outdated[ob] = settings, stretch
    read = api.models.read_shapes(list(outdated), scene, cast_of(scene)) if outdated else {}
    for ob, found in read.items():
        shape, problem = (None, str(found)) if isinstance(found, KilnError) else (found, "")
        _entries[ob.session_uid] = Entry(shape, problem, *outdated[ob])
    return [_entries[ob.session_uid] for ob in bodies]


def is_changing(ob: Any) -> bool:
    """Whether its shape may differ from frame to frame. A dynamic body's is the first frame's."""
    return may_deform(ob) and ob.kiln.body.type != "DYNAMIC"


def mass_of(ob: Any) -> float:
    """What the body weighs by its density."""
    from ...physics_core.model.mass import mass_properties  # slow to import

    if (entry := of(ob)).shape is None:
        raise KilnError("It has no shape")
    material = ob.kiln.collider.material
    matter = Material(material.name, material.kiln.density) if material else Material()
    return mass_properties(Body(ob.name, entry.shape, material=matter)).mass


def _after_edit(_: Any, depsgraph: bpy.types.Depsgraph) -> None:
    roles = next((roles for _, roles in _casts.values()), {})
    for update in depsgraph.updates if _entries or _casts else ():
        if isinstance(block := update.id.original, bpy.types.Object):
            role = role_of(block)
            if role == "PART" or role != roles.get(block, "NONE"):
                _casts.clear()
            changed = update.is_updated_geometry or role == "PART"
            if changed and (body := block if role == "BODY" else body_of(block)):
                _entries.pop(body.session_uid, None)
        elif isinstance(block, bpy.types.Material):
            _entries.clear()  # parts carry their densities
        elif isinstance(block, bpy.types.Collection):
            _casts.clear()


def forget(*_: Any) -> None:
    _entries.clear()
    _casts.clear()


HOOKS = Hooks(
    handlers={"depsgraph_update_post": _after_edit, **dict.fromkeys(RELOADS, forget)}, forget=forget
)
