"""The buttons that fracture and glue."""

from bpy.types import Context, Object

from .. import api, write
from ..properties.fields import flag
from .base import KilnOperator, counted, editable_scene, object_mode, selection, targets
from .jobs import JobOperator


def _select_holders(context: Context) -> list[Object]:
    """In place of their pieces, which are about to go."""
    holders, active = api.destruction.holders_of(targets(context)), context.object
    write.switching.show_setup(context.scene)
    context.view_layer.update()
    for holder in (holder for holder in holders if holder.visible_get()):
        holder.select_set(True)
        if active and active.parent == holder:
            context.view_layer.objects.active = holder
    return holders


class KILN_OT_fracture(JobOperator):
    """Cut each selected mesh into glued pieces, and keep it as their intact form"""

    bl_idname = "kiln.fracture"
    bl_label = "Fracture"
    needs = (object_mode, editable_scene, selection)

    def start(self, context: Context) -> "api.destruction.Fracturing":
        from ...physics_core.fitting.fracture import Pattern  # slow to import

        scene, given = context.scene, context.scene.kiln.fracture
        kind, impact = given.pattern.lower(), scene.cursor.location[:]
        pattern = Pattern(
            kind, given.pieces, impact=impact, seed=given.seed, fill_holes=given.fill_holes
        )
        return api.destruction.Fracturing(
            _select_holders(context), pattern, given.inside, scene
        ).start()

    def finish(self, work: "api.destruction.Fracturing") -> str:
        pieces = work.finish()
        # They would flicker against the intact form. The overlay draws their cracks instead.
        api.show_pieces(list({piece.parent for piece in pieces}), False)
        return f"Made {counted(len(pieces), 'piece')}"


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
        api.remove_pieces(_select_holders(context))


class KILN_OT_show_pieces(KilnOperator):
    """Show or hide the pieces while you edit the set-up"""

    bl_idname = "kiln.show_pieces"
    bl_label = "Show Pieces"
    needs = (object_mode, editable_scene, selection)
    shown: flag("Shown", "Off hides them", default=True)

    def run(self, context: Context) -> None:
        api.show_pieces(_select_holders(context), self.shown)


CLASSES = (KILN_OT_fracture, KILN_OT_glue, KILN_OT_show_pieces, KILN_OT_remove_pieces)
