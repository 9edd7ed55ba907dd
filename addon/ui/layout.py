"""What every panel shares."""

import textwrap
from typing import Any, ClassVar

import bpy
from bpy.types import Context, UILayout

_LETTER_WIDTH = 6.1  # pixels, on average, at a UI scale of 1
_MARGINS = 85  # the tabs, a box and an icon


class Panel:
    """A panel in the sidebar's Kiln tab. It defines `fill`, which gets a split layout."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Kiln"
    layout: UILayout

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = context.area.type == "PROPERTIES"
        self.fill(self.layout, context)

    def fill(self, layout: UILayout, context: Context) -> None:
        raise NotImplementedError


class Folded(Panel):
    bl_options: ClassVar = {"DEFAULT_CLOSED"}


def in_physics_tab(panel: type, label: str = "") -> type:
    """The same panel for the Properties editor, beside Blender's own physics."""
    members = {name: value for name, value in vars(panel).items() if not name.startswith("__")}
    members |= {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW"}
    members |= {"bl_context": "physics", "bl_category": ""}
    if "bl_parent_id" in members:
        members["bl_parent_id"] += "_properties"
    else:
        members["bl_label"] = label or f"Kiln {members['bl_label']}"
    return type(f"{panel.__name__}_properties", panel.__bases__, members)


def section(layout: UILayout, key: str, label: str, icon: str = "NONE") -> UILayout | None:
    """The inside of a folded section, if it is open."""
    header, body = layout.panel(f"kiln_{key}", default_closed=True)
    header.label(text=label, icon=icon)
    return body


def paragraph(layout: UILayout, text: str, icon: str = "INFO") -> None:
    """A label that wraps, which Blender's own do not."""
    context = bpy.context
    width = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGINS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(int(width / _LETTER_WIDTH), 12))):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def optional(layout: UILayout, owner: Any, switch: str, name: str, heading: str) -> None:
    """A checkbox and its number on one line."""
    row = layout.row(heading=heading, align=True)
    row.prop(owner, switch, text="")
    value = row.row(align=True)
    value.active = getattr(owner, switch)
    value.prop(owner, name, text="")


def labeled(layout: UILayout, text: str) -> UILayout:
    """The right-hand side of a line that lines up with the properties around it."""
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=text)
    right = split.row(align=True)
    right.use_property_split = False
    if layout.use_property_decorate:
        both = right
        right = both.row(align=True)
        both.label(icon="BLANK1")
    return right


def progress_bar(row: UILayout, text: str, share: float) -> None:
    row.progress(text=text, factor=share, translate=False)
    row.operator("kiln.cancel", text="", icon="X")


def quantity(value: float, units: tuple[tuple[str, float], ...]) -> str:
    """In the largest of the units that keeps it at 1 or more."""
    unit, size = next((entry for entry in units if value >= entry[1]), units[-1])
    return f"{float(f'{value / size:.3g}'):,g} {unit}"


def length(meters: float) -> str:
    return quantity(meters, (("m", 1.0), ("mm", 1e-3)))


def mass(kilograms: float) -> str:
    return quantity(kilograms, (("t", 1e3), ("kg", 1.0), ("g", 1e-3)))
