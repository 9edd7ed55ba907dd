"""Live: any change to the set-up bakes again at once.

It is no operator, so it adds no undo steps: undo takes back the artist's edit, which bakes again.
"""

from dataclasses import dataclass
from typing import Any

import bpy

from ...physics_core.errors import KilnError
from .. import api
from ..hooks import Hooks, schedule
from ..write import watching
from . import jobs
from .base import redraw

_SECONDS = 0.05


@dataclass
class _Live:
    bake: "api.baking.Bake | None" = None
    tried: tuple[int, str] = (0, "")  # the scene, and its inputs when it was last baked or refused
    edits: int = -1  # `watching.edits` when the inputs were last looked at
    problem: str = ""


state = _Live()


def tick() -> float | None:
    if not bpy.context.window_manager.kiln_live:
        stop()
        return None
    if jobs.is_quiet():
        try:
            _keep_up(bpy.context.scene)
        except KilnError as error:
            state.bake, state.problem = None, str(error)
            redraw("UI")
        except api.Cancelled:
            state.bake = None
    return _SECONDS


def _keep_up(scene: bpy.types.Scene) -> None:
    if state.edits != watching.edits and scene.is_editable:
        state.edits, inputs = watching.edits, watching.current_inputs(scene)
        shown = api.shown_take(scene=scene)
        if (scene.session_uid, inputs) != state.tried:
            cancel()
            state.tried, state.problem = (scene.session_uid, inputs), ""
            if not shown or shown.inputs_digest != inputs:
                state.bake = api.start_bake(scene=scene)
    if (bake := state.bake) and bake.done:
        state.bake = None
        bake.finish()
        redraw()
    elif bake:
        redraw()


def cancel() -> None:
    if state.bake:
        state.bake.cancel()
        state.bake = None
        redraw()


def stop() -> None:
    cancel()
    state.tried, state.edits, state.problem = (0, ""), -1, ""


def _look_again(*_: Any) -> None:
    """Undo may bring back a stale take beside inputs that have been baked before."""
    if not state.bake:
        state.tried, state.edits = (0, ""), -1


def _switch_off(*_: Any) -> None:
    """A file that has just been opened is not to be baked unasked."""
    bpy.context.window_manager.kiln_live = False


def _switched(manager: bpy.types.WindowManager, _: Any) -> None:
    stop()
    if manager.kiln_live:
        schedule(tick)


_SWITCH = bpy.props.BoolProperty(
    name="Live", description="Bake again at once after any change", update=_switched
)
HOOKS = Hooks(
    properties=[(bpy.types.WindowManager, "kiln_live", _SWITCH)],
    handlers=dict.fromkeys(("load_pre", "load_post"), _switch_off)
    | dict.fromkeys(("undo_post", "redo_post"), _look_again),
    timers=[tick],
    forget=stop,
)
