"""Between a scene and its Model."""

from typing import TYPE_CHECKING

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Model, Shape
from ..read import transforms
from ..read.cast import Cast, owners_by_id
from ..read.joints import joint_frames
from ..read.scene import read_scene
from ..read.shapes import ShapeReader, usable_matrix
from ..read.stage import evaluate
from ..write.switching import setup_shown
from .arguments import Objects, Scene

if TYPE_CHECKING:
    from ...physics_core.engine import World


def read_model(*, scene: Scene | None = None) -> Model:
    """The set-up, never a take. The frame and the shown take are left as they were."""
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        return read_scene(scene).model


def world(*, threads: int | None = None, scene: Scene | None = None) -> "World":
    """The set-up on its first frame, to query and to step. It is in meters."""
    from ...physics_core.engine import World  # loads Numba

    return World(read_model(scene=scene), threads=threads)


def import_model(model: Model, *, scene: Scene | None = None) -> tuple[str, ...]:
    """Adds editable objects for a Model, and takes its settings. Returns warnings."""
    from ..write.importing import add_model  # loads SciPy

    return add_model(scene or bpy.context.scene, model)


def shape_of(ob: bpy.types.Object, *, scene: Scene | None = None) -> Shape:
    """What collides on the current frame, in meters. `body_matrix` puts it in the world."""
    if isinstance(shape := shapes_of([ob], scene=scene)[ob], KilnError):
        raise shape
    return shape


def shapes_of(
    objects: Objects, *, scene: Scene | None = None
) -> dict[bpy.types.Object, Shape | KilnError]:
    """`shape_of` for many, in one pass over the scene. One that is at fault gets its error."""
    scene = scene or bpy.context.scene
    return read_shapes(objects, scene, Cast(scene))


def read_shapes(
    objects: Objects, scene: Scene, cast: Cast
) -> dict[bpy.types.Object, Shape | KilnError]:
    reader = ShapeReader(scene, evaluate(scene), cast)
    shapes: dict[bpy.types.Object, Shape | KilnError] = {}
    for ob in objects:
        try:
            matrix = usable_matrix(ob)
            rotation, stretch = transforms.split(matrix)
            frame = transforms.compose(rotation, matrix[:3, 3])
            pieces = reader.pieces(ob) + reader.instances(ob)
            shapes[ob] = reader.shape(ob, pieces, frame, transforms.rounded(stretch))
        except KilnError as error:
            shapes[ob] = error
    return shapes


def body_matrix(ob: bpy.types.Object, *, scene: Scene | None = None) -> np.ndarray:
    """From a body's Shape to the world in Blender units, on the current frame."""
    matrix = transforms.rigid(usable_matrix(ob))
    matrix[:3, :3] /= transforms.unit_scale(scene or bpy.context.scene)
    return matrix


def joint_matrix(ob: bpy.types.Object, *, scene: Scene | None = None) -> np.ndarray:
    """A joint's frame in the world. Its limits are along Z, and from X towards Y."""
    matrix = usable_matrix(ob)
    frame = joint_frames(matrix[None], [ob.kiln.joint.axis])[0]
    if transforms.mirrored(matrix):
        frame[:3, 1] *= -1
    return frame


def find_body(id: str, *, scene: Scene | None = None) -> bpy.types.Object | None:
    """The object of a body in a Model or take: itself, a bone's armature, an instance's maker."""
    scene = scene or bpy.context.scene
    owners = owners_by_id(scene)
    if owner := owners.get(id) or owners.get(id.rpartition("/#")[0]):
        return owner.id_data
    baked = (ob for ob in scene.objects if ob.is_property_set("kiln"))
    return next((ob for ob in baked if id and any(e.body == id for e in ob.kiln.takes)), None)
