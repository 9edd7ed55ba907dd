"""A Model's Glue as settings on objects."""

import bpy
from bpy.types import Object

from ...physics_core.model import Glue


def add_glue(glue: Glue, objects: dict[str, Object], collection: bpy.types.Collection) -> None:
    """The objects have no parents yet."""
    if glue.intact is None:
        collection.objects.link(holder := bpy.data.objects.new(glue.id, None))
    else:
        holder = objects[glue.intact]
    holder.kiln.glue.strength, holder.kiln.glue.anchored = glue.strength, glue.anchored
    into_holder = holder.matrix_basis.inverted()
    for piece in (objects[name] for name in glue.pieces if name in objects):
        piece.parent, piece.matrix_parent_inverse = holder, into_holder
        piece.kiln.glue.is_piece, piece.hide_render = True, glue.intact is not None
