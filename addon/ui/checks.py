"""The panel that lists what is wrong."""

import bpy
from bpy.types import Context, UILayout

from ..operators import checks, jobs
from .layout import Folded, paragraph, progress_bar

_MOST_FINDINGS = 30


class KILN_PT_checks(Folded, bpy.types.Panel):
    bl_label = "Checks"

    def fill(self, layout: UILayout, context: Context) -> None:
        if progress := jobs.progress_of(checks.KILN_OT_fix_finding):
            progress_bar(layout.row(align=True), *progress)
        else:
            layout.operator("kiln.check", icon="CHECKMARK")
        layout.prop(context.scene.kiln, "max_hull_vertices")
        findings = checks.found.get(context.scene.session_uid)
        if findings == []:
            layout.label(text="No problems at the last check", icon="INFO")
        for index, finding in enumerate((findings or [])[:_MOST_FINDINGS]):
            box = layout.box()
            paragraph(box, finding.message, "CANCEL" if finding.severity == "ERROR" else "ERROR")
            row = box.row(align=True)
            if finding.object:
                row.operator("kiln.show_finding", icon="RESTRICT_SELECT_OFF").index = index
            if finding.fix:
                row.operator("kiln.fix_finding", text=finding.fix).index = index
        if findings and len(findings) > _MOST_FINDINGS:
            layout.label(text=f"and {len(findings) - _MOST_FINDINGS:,} more")


CLASSES = (KILN_PT_checks,)
