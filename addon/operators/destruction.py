"""The buttons that fracture and glue."""

from bpy.types import Context

from ...physics_core.fitting.fracture import Pattern
from .. import api
from ..api.destruction import Fracturing
from .base import KilnOperator, counted, editable_scene, object_mode, selection, targets
from .jobs import JobOperator


class KILN_OT_fracture(JobOperator):
    """Cut each selected mesh into glued pieces, and keep it as their intact form"""

    bl_idname = "kiln.fracture"
    bl_label = "Fracture"
    needs = (object_mode, editable_scene, selection)

    def start(self, context: Context) -> Fracturing:
        scene, given = context.scene, context.scene.kiln.fracture
        kind, impact = given.pattern.lower(), scene.cursor.location[:]
        pattern = Pattern(
            kind, given.pieces, impact=impact, seed=given.seed, fill_holes=given.fill_holes
        )
        return Fracturing(targets(context), pattern, given.inside, scene).start()

    def finish(self, work: Fracturing) -> str:
        return f"Made {counted(len(work.finish()), 'piece')}"


class KILN_OT_glue(KilnOperator):
    """Glue the selected objects where they lie face to face, under a new Empty"""

    bl_idname = "kiln.glue"
    bl_label = "Glue"
    needs = (object_mode, editable_scene, selection)

    def run(self, context: Context) -> None:
        api.glue(targets(context))


class KILN_OT_remove_pieces(KilnOperator):
    """Delete the pieces that Fracture made, and unglue any others"""

    bl_idname = "kiln.remove_pieces"
    bl_label = "Remove Pieces"
    needs = (object_mode, editable_scene, selection)

    def run(self, context: Context) -> None:
        api.remove_pieces(targets(context))


CLASSES = (KILN_OT_fracture, KILN_OT_glue, KILN_OT_remove_pieces)
