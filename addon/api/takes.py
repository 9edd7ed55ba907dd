"""Takes. Each verb accepts an item of `scene.kiln.takes`, or its name."""

from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Events
from ..read.stage import evaluate, view_layer_of
from ..read.tracks import frame_rate
from ..write import strips, switching, takes, watching
from ..write.events import stored_events
from .arguments import Scene
from .models import find_body


def shown_take(*, scene: Scene | None = None) -> Any:
    """None while the set-up is shown."""
    scene = scene or bpy.context.scene
    return switching.take_with(scene, scene.kiln.shown_take)


def show_take(take: Any, *, scene: Scene | None = None) -> None:
    scene, take = resolved(take, scene)
    switching.show_take(scene, take.uid)
    evaluate(scene)


def edit_setup(*, scene: Scene | None = None) -> None:
    """Gives back the user's own actions and start poses. The takes are kept."""
    scene = scene or bpy.context.scene
    switching.show_setup(scene)
    evaluate(scene)


def remove_take(take: Any, *, scene: Scene | None = None) -> None:
    scene, take = resolved(take, scene)
    takes.remove_take(scene, take.uid)
    evaluate(scene)


def rename_take(take: Any, name: str, *, scene: Scene | None = None) -> None:
    """Its actions are renamed too."""
    scene, take = resolved(take, scene)
    if not name or any(other.name == name and other != take for other in scene.kiln.takes):
        raise KilnError(f'A take cannot be called "{name}"; choose a name that is not in use')
    take.name = name


def push_to_nla(take: Any = None, *, scene: Scene | None = None) -> list[str]:
    """Puts a copy on a new NLA track of each body, and shows the set-up. Returns warnings."""
    scene, take = resolved(take, scene, or_shown=True)
    warnings = strips.push(take)
    evaluate(scene)
    return warnings


def is_stale(take: Any, *, scene: Scene | None = None) -> bool:
    """Whether the set-up has changed since the bake. A timer keeps `take.stale` current too."""
    scene, take = resolved(take, scene)
    evaluate(scene)
    watching.mark_stale(scene)
    return take.stale


def events(take: Any = None, *, scene: Scene | None = None) -> Events:
    """Of a take, or of the shown one. Their times are in seconds from its first frame."""
    return stored_events(resolved(take or shown_take(scene=scene), scene)[1])


def event_frames(take: Any, chosen: Events) -> np.ndarray:
    """The frame on which each of these events of the take first shows."""
    frames = chosen.records["time"] * frame_rate(take.id_data)
    return take.frame_start + np.ceil(frames - 1e-6).astype(int)


def unused_take_name(*, scene: Scene | None = None) -> str:
    return takes.unused_name(scene or bpy.context.scene)


def jump_to(fault: Any, *, scene: Scene | None = None) -> bpy.types.Object | None:
    """Goes to the take, frame and body of a `worst_overlap` or `worst_joint_gap`."""
    scene = scene or fault.id_data
    if not fault.body:
        raise KilnError("This take has no such error to jump to")
    take = next(t for t in scene.kiln.takes if fault in (t.worst_overlap, t.worst_joint_gap))
    if take.uid != scene.kiln.shown_take:
        switching.show_take(scene, take.uid)
    scene.frame_set(fault.frame)
    ob, layer = find_body(fault.body, scene=scene), view_layer_of(scene)
    if ob and ob.visible_get(view_layer=layer):
        for other in list(layer.objects.selected):
            other.select_set(False, view_layer=layer)
        ob.select_set(True, view_layer=layer)
        layer.objects.active = ob
    return ob


def resolved(take: Any, scene: Scene | None, or_shown: bool = False) -> tuple[Scene, Any]:
    """With `or_shown`, None stands for the take that is shown, or was last."""
    if take is None and or_shown:
        scene = scene or bpy.context.scene
        take = switching.take_with(scene, scene.kiln.shown_take or scene.kiln.last_take)
    if take is None:
        raise KilnError("No take is shown; name one")
    if not isinstance(take, str):
        return take.id_data, take
    scene = scene or bpy.context.scene
    if take not in scene.kiln.takes:
        names = takes.listed(scene.kiln.takes.keys()) or "none"
        raise KilnError(f'There is no take "{take}"; this scene has {names}')
    return scene, scene.kiln.takes[take]
