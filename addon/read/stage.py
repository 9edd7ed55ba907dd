"""A scene with all its objects evaluated, whose frames can be stepped through."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

import bpy
import numpy as np

from ..properties.objects import role_of, take_on
from .animation import own_curves, slot_curves
from .cast import instanced_collection, may_instance


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def evaluate(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    if scene == bpy.context.scene:
        return bpy.context.evaluated_depsgraph_get()
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        return bpy.context.evaluated_depsgraph_get()


class Stage:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self.depsgraph = evaluate(scene)
        self._rows = {ob: row for row, ob in enumerate(scene.objects)}

    def go_to(self, frame: int) -> None:
        self.scene.frame_set(frame)

    def matrices(self, objects: list[bpy.types.Object]) -> np.ndarray:
        """In the world, on the current frame. One call for all is far quicker than one for each."""
        columns = np.empty((len(self._rows), 4, 4), np.float32)
        self.scene.objects.foreach_get("matrix_world", columns.ravel())
        return columns[[self._rows[ob] for ob in objects]].transpose(0, 2, 1).astype(float)


@contextmanager
def staged(scene: bpy.types.Scene, objects: list, frame: int) -> Iterator[Stage]:
    """Goes to `frame` with `objects` evaluated, hidden or not, and then puts everything back."""
    with ExitStack() as undo:
        undo.callback(_return_to, scene, scene.frame_current, scene.frame_subframe)
        if scene.render.frame_map_new != scene.render.frame_map_old:
            # Time Stretching will stretch the baked keys too, so it must not be in them already.
            undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
            change(scene.render, "frame_map_new", scene.render.frame_map_old, undo)
        _reveal(scene, objects, undo)
        stage = Stage(scene)
        if scene != bpy.context.scene:  # its objects may not hold what was last evaluated
            for ob in objects:
                ob.update_tag(refresh={"OBJECT", "TIME"})
        stage.go_to(frame)
        yield stage


def on_each_frame(scene: bpy.types.Scene, objects: list, read: Callable[[], Any]) -> list:
    """What `read` gives on each of the scene's frames."""
    values = []
    with staged(scene, objects, scene.frame_start) as stage:
        for frame in range(scene.frame_start, scene.frame_end + 1):
            stage.go_to(frame)
            values.append(read())
    return values


def _return_to(scene: bpy.types.Scene, frame: int, subframe: float) -> None:
    if (scene.frame_current, scene.frame_subframe) != (frame, subframe):
        scene.frame_set(frame, subframe=subframe)


def _reveal(scene: bpy.types.Scene, objects: list, undo: ExitStack) -> None:
    """Blender does not evaluate what is disabled in viewports, or in an excluded collection."""
    evaluated: set[bpy.types.Object] = set()
    evaluate(scene)  # which also brings the view layer up to date
    view_layer = view_layer_of(scene)
    pending = [view_layer.layer_collection]
    while pending:
        layer = pending.pop()
        if not layer.collection.hide_viewport:
            pending.extend(layer.children)
            if not layer.exclude:
                evaluated.update(layer.collection.objects)
    makers = [ob for ob in objects if may_instance(ob)]
    for block in (*objects, *_set_up_in_assets(makers)):
        if block.hide_viewport:
            change(block, "hide_viewport", False, undo)
    for ob in objects:
        data = ob.animation_data if take_on(ob) else None
        for curve in own_curves(ob) + (slot_curves(data.action, data.action_slot) if data else []):
            if curve.data_path == "hide_viewport" and not curve.mute:
                change(curve, "mute", True, undo)
    for ob in makers:  # a closed eye hides their instances too
        if ob.hide_get(view_layer=view_layer):
            ob.hide_set(False, view_layer=view_layer)
            undo.callback(ob.hide_set, True, view_layer=view_layer)
    if hidden := [ob for ob in objects if ob not in evaluated]:
        shelf = bpy.data.collections.new("Kiln")
        undo.callback(bpy.data.collections.remove, shelf)
        for ob in hidden:
            shelf.objects.link(ob)
        scene.collection.children.link(shelf)


def change(struct: Any, name: str, value: Any, undo: ExitStack) -> None:
    undo.callback(setattr, struct, name, copy(getattr(struct, name)))  # a vector is a live view
    setattr(struct, name, value)


def _set_up_in_assets(makers: list) -> set[bpy.types.ID]:
    """The bodies and parts in instanced collections, and the collections that hold them."""
    found: set[bpy.types.ID] = set()
    seen: set[Any] = {None}
    pending: set[Any] = set(map(instanced_collection, makers))
    while pending := pending - seen:
        seen.add(asset := pending.pop())
        for collection in asset, *asset.children_recursive:
            if members := [ob for ob in collection.all_objects if role_of(ob) != "NONE"]:
                found.update(members, [collection])
        pending.update(map(instanced_collection, asset.all_objects))
    return found
