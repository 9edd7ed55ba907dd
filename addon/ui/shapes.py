"""Each body's shape as the solver will get it, kept until something that it depends on changes."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Body, Material, Shape
from .. import api
from ..properties.objects import role_of
from ..read.cast import body_of
from ..read.transforms import unit_scale
from .events import RELOADS, Handlers


@dataclass(frozen=True)
class Entry:
    shape: Shape | None
    problem: str  # why there is none
    settings: tuple
    stretch: np.ndarray  # moving and turning leave it, and so the shape, as they are


_entries: dict[int, Entry] = {}  # by session_uid, which lasts through renaming


def of(ob: Any) -> Entry:
    return of_all([ob], np.array([ob.matrix_world]))[0]


def of_all(bodies: list[Any], matrices: np.ndarray) -> list[Entry]:
    """`matrices` are the bodies' world matrices."""
    axes = np.nan_to_num(matrices[:, :3, :3], posinf=0, neginf=0) * unit_scale(bpy.context.scene)
    stretches = axes.swapaxes(1, 2) @ axes * np.sign(np.linalg.det(axes))[:, None, None]
    entries = [_entries.get(ob.session_uid) for ob in bodies]
    before = np.array([entry.stretch if entry else np.eye(3) for entry in entries])
    alike = abs(before - stretches).max((1, 2)) <= 1e-4 * abs(stretches).max((1, 2))
    outdated = {}
    for ob, entry, stretch, same in zip(bodies, entries, stretches, alike, strict=True):
        kiln = ob.kiln
        settings = kiln.collider.shape, kiln.collider.axis, kiln.body.type
        if not (entry and same and entry.settings == settings):
            outdated[ob] = settings, stretch
    for ob, found in api.shapes_of(list(outdated)).items() if outdated else ():
        shape, problem = (None, str(found)) if isinstance(found, KilnError) else (found, "")
        _entries[ob.session_uid] = Entry(shape, problem, *outdated[ob])
    return [_entries[ob.session_uid] for ob in bodies]


def mass_of(ob: Any) -> float:
    """What the body weighs by its density."""
    from ...physics_core.model.mass import mass_properties  # slow to import

    if (entry := of(ob)).shape is None:
        raise KilnError("It has no shape")
    material = ob.kiln.collider.material
    matter = Material(material.name, material.kiln.density) if material else Material()
    return mass_properties(Body(ob.name, entry.shape, material=matter)).mass


def _forget_updated(depsgraph: bpy.types.Depsgraph, parts_may_move: bool) -> None:
    for update in depsgraph.updates if _entries else ():
        if not (parts_may_move or update.is_updated_geometry):
            continue
        if isinstance(block := update.id.original, bpy.types.Object):
            role = role_of(block)
            changed = update.is_updated_geometry or role == "PART"
            if changed and (body := block if role == "BODY" else body_of(block)):
                _entries.pop(body.session_uid, None)
        elif parts_may_move and isinstance(block, bpy.types.Material):
            _entries.clear()  # parts carry their densities


def _after_edit(_: Any, depsgraph: bpy.types.Depsgraph) -> None:
    _forget_updated(depsgraph, parts_may_move=True)


def _after_frame(_: Any, depsgraph: bpy.types.Depsgraph) -> None:
    _forget_updated(depsgraph, parts_may_move=False)


def forget(*_: Any) -> None:
    _entries.clear()


_HANDLERS = Handlers(
    depsgraph_update_post=_after_edit,
    frame_change_post=_after_frame,
    **dict.fromkeys(RELOADS, forget),
)
register = _HANDLERS.register


def unregister() -> None:
    _HANDLERS.unregister()
    forget()
