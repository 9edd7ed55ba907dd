"""Compares takes: draws the bodies' paths in each, in a color for each take."""

import colorsys
from typing import Any, ClassVar

import bpy
import gpu
import numpy as np
from bpy.types import Context

from .. import api
from ..hooks import Hooks, schedule
from ..operators import jobs
from ..operators.base import KilnOperator, counted, editable_scene, object_mode, redraw
from ..operators.takes import any_take
from .viewport import Uploaded, batch_of, caption, line_shader, shows_overlays

_FOLLOW_SECONDS = 0.3

_compared: dict[int, set[int]] = {}  # a scene's chosen objects, all by session_uid
lines: dict[str, np.ndarray] = {}  # by a take's uid: the ends of each segment, in pairs


class KILN_OT_compare_takes(KilnOperator):
    """Draw the paths of the selected bodies, or of all, in every take. Press again to hide them"""

    bl_idname = "kiln.compare_takes"
    bl_label = "Compare Paths"
    bl_options: ClassVar = set()
    needs = (object_mode, editable_scene, any_take)

    def run(self, context: Context) -> str | None:
        if drawn(context.scene):
            _forget()
            return None
        selected = context.selected_objects
        baked = [ob for ob in selected if ob.is_property_set("kiln") and ob.kiln.takes]
        _compared[context.scene.session_uid] = {ob.session_uid for ob in baked}
        _trace(context.scene)
        schedule(_follow)
        return f"Drew the paths of {counted(len(drawn(context.scene)), 'take')}"


def _untraced(scene: bpy.types.Scene) -> list[Any]:
    takes = scene.kiln.takes if scene.session_uid in _compared else ()
    return [take for take in takes if take.uid not in lines]


def _trace(scene: bpy.types.Scene) -> None:
    chosen = _compared[scene.session_uid]
    objects = [ob for ob in scene.objects if ob.session_uid in chosen] or None
    for uid in lines.keys() - {take.uid for take in scene.kiln.takes}:
        del lines[uid]
    for take in _untraced(scene):
        lines[take.uid] = np.empty((0, 3), np.float32)  # so that a fault is met only once
        if paths := list(api.motion_paths(take, objects).values()):
            lines[take.uid] = np.array(paths, np.float32).repeat(2, axis=1)[:, 1:-1].reshape(-1, 3)


def _follow() -> float | None:
    """Traces the takes that have been baked since. That plays them, which drawing may not."""
    if _untraced(scene := bpy.context.scene) and jobs.is_quiet():
        _trace(scene)
        redraw()
    return _FOLLOW_SECONDS if _compared else None


def drawn(scene: bpy.types.Scene) -> list[tuple[Any, tuple[float, ...]]]:
    """The takes that have paths, and their colors."""
    takes = enumerate(scene.kiln.takes) if lines else ()
    hues = ((take, 0.08 + 0.382 * row) for row, take in takes if len(lines.get(take.uid, ())))
    return [(take, (*colorsys.hsv_to_rgb(hue % 1, 0.8, 1), 1)) for take, hue in hues]


_uploaded = Uploaded(lambda *paths: [batch_of(line_shader(), "LINES", pos=each) for each in paths])


def _draw() -> None:
    scene = bpy.context.scene
    takes = drawn(scene) if shows_overlays() else []
    batches = _uploaded.of(*(lines[take.uid] for take, _ in takes)) if takes else []
    for (take, color), batch in zip(takes, batches, strict=True):
        shader = line_shader(3 if take.uid == scene.kiln.shown_take else 1.5)
        shader.uniform_float("color", color)
        gpu.state.blend_set("ALPHA")
        batch.draw(shader)
        gpu.state.blend_set("NONE")


def _draw_legend() -> None:
    takes = drawn(bpy.context.scene) if shows_overlays() else []
    for row, (take, color) in enumerate(reversed(takes)):
        caption(take.name, color, 95 + 16 * row)


def _forget(*_: Any) -> None:
    lines.clear()
    _compared.clear()
    _uploaded.forget()


HOOKS = Hooks(
    classes=[KILN_OT_compare_takes],
    handlers={"load_post": _forget},
    drawings=[
        (bpy.types.SpaceView3D, "POST_VIEW", _draw),
        (bpy.types.SpaceView3D, "POST_PIXEL", _draw_legend),
    ],
    timers=[_follow],
    forget=_forget,
)
