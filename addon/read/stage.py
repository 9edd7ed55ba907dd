"""A scene with all its objects evaluated, whose frames can be stepped through."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np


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
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        _reveal(scene, objects, undo)
        stage = Stage(scene)
        if scene != bpy.context.scene:  # its objects may not hold what was last evaluated
            for ob in objects:
                ob.update_tag(refresh={"OBJECT", "TIME"})
        stage.go_to(frame)
        yield stage


def _reveal(scene: bpy.types.Scene, objects: list, undo: ExitStack) -> None:
    """Blender does not evaluate what is disabled in viewports, or in an excluded collection."""
    evaluated: set[bpy.types.Object] = set()
    evaluate(scene)  # which also brings the view layer up to date
    pending = [view_layer_of(scene).layer_collection]
    while pending:
        layer = pending.pop()
        if not layer.collection.hide_viewport:
            pending.extend(layer.children)
            if not layer.exclude:
                evaluated.update(layer.collection.objects)
    for ob in objects:
        if ob.hide_viewport:
            ob.hide_viewport = False
            undo.callback(setattr, ob, "hide_viewport", True)
    if hidden := [ob for ob in objects if ob not in evaluated]:
        shelf = bpy.data.collections.new("Kiln")
        undo.callback(bpy.data.collections.remove, shelf)
        for ob in hidden:
            shelf.objects.link(ob)
        scene.collection.children.link(shelf)
