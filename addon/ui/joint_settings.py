"""The rows of a joint's settings, for the panels of an object or a bone."""

from collections.abc import Callable
from typing import Any

from bpy.types import UILayout

from ..properties.freedoms import Way
from ..properties.joints import TIED, WAYS_OF
from .layout import optional

# What a way is called on some types of joint, in place of its own label.
_LABELS = {
    ("BALL", "turn"): "Twist",
    ("BALL", "turn_x"): "Swing X",
    ("BALL", "turn_y"): "Swing Y",
    ("WHEEL", "turn"): "Drive",
    ("DISTANCE", "slide"): "Length",
    ("PULLEY", "slide"): "Length",
    ("SIX_AXIS", "slide"): "Slide Z",
    ("SIX_AXIS", "turn"): "Angle Z",
}


def label_of(joint: Any, way: Way) -> str:
    return _LABELS.get((joint.type, way.name), way.label)


def draw_settings(layout: UILayout, joint: Any) -> None:
    """What its type allows, with the rest in folded sections."""
    _TYPES.get(joint.type, _ways)(layout, joint)
    if body := _section(layout, "breaking", "Breaking"):
        optional(body, joint, "use_break_force", "break_force", "Force (N)")
        optional(body, joint, "use_break_torque", "break_torque", "Torque (N·m)")


def _section(layout: UILayout, key: str, label: str, switch: tuple = ()) -> UILayout | None:
    """The inside of a folded section, if it is open. `switch` is its checkbox's owner and name."""
    header, body = layout.panel(f"kiln_joint_{key}", default_closed=True)
    header.use_property_split = False
    if switch:
        header.prop(*switch, text="")
        if body:
            body.active = getattr(*switch)
    header.label(text=label)
    return body


def _ways(layout: UILayout, joint: Any) -> None:
    ways = WAYS_OF[joint.type]
    for way in ways:
        if body := layout if len(ways) == 1 else _section(layout, way.name, _summary(joint, way)):
            _limits(body, joint, way)
            _drives(body, joint, way)


def _summary(joint: Any, way: Way) -> str:
    ends = way.range_in(joint)
    state = "free" if not ends else "locked" if ends[0] == ends[1] else "limited"
    return f"{label_of(joint, way)}: {state}"


def _limits(layout: UILayout, joint: Any, way: Way) -> None:
    switch, low, high = way.limits
    layout.row(heading="Limit").prop(
        joint, switch, text=label_of(joint, way) if joint.type == "BALL" else ""
    )
    column = layout.column(align=True)
    column.active = getattr(joint, switch)
    column.alert = column.active and getattr(joint, low) > getattr(joint, high)
    column.prop(joint, low, text="Min")
    column.prop(joint, high, text="Max")


def _drives(layout: UILayout, joint: Any, way: Way) -> None:
    group, aimed = getattr(joint, way.name), joint.type == "BALL"
    force = "Max (N·m)" if way.turns else "Max (N)"
    layout.prop(group, "friction")
    if body := _section(layout, f"{way.name}_spring", "Spring", (group, "use_spring")):
        _constants(body, group)
        if aimed:
            body.column().prop(joint, "target_rotation")
        else:
            body.prop(group, "rest")
            body.prop(group, "spring_speed")
        optional(body, group, "use_spring_max_force", "spring_max_force", force)
    if body := _section(layout, f"{way.name}_motor", "Motor", (group, "use_motor")):
        if aimed:
            body.column().prop(joint, "target_rotation")
        else:
            body.row().prop(group, "motor_mode", expand=True)
            if aimed := group.motor_mode == "TARGET":
                body.prop(group, "target")
        body.prop(group, "speed", text=("Top Speed" if aimed else "Speed") + " (/s)" * way.turns)
        optional(body, group, "use_max_force", "max_force", force)


def _constants(layout: UILayout, group: Any) -> None:
    layout.prop(group, "spring_mode")
    by_frequency, column = group.spring_mode == "FREQUENCY", layout.column(align=True)
    for name in ("frequency", "damping_ratio") if by_frequency else ("stiffness", "damping"):
        column.prop(group, name)


def _ball(layout: UILayout, joint: Any) -> None:
    optional(layout, joint, "use_swing_limit", "swing_limit", "Limit Swing")
    _ways(layout, joint)


def _tie(layout: UILayout, joint: Any) -> None:
    layout.prop(joint, "anchor", placeholder="Body's Origin")
    if joint.type == "PULLEY":
        for name in "pulley_a", "pulley_b":
            row = layout.row()
            row.alert = getattr(joint, name) is None
            row.prop(joint, name)
        layout.prop(joint, "pulley_ratio")
    layout.prop(joint, "acts_as")
    if joint.acts_as == "CUSTOM":
        _ways(layout, joint)
        return
    optional(layout, joint, "use_length", "length", "Set Length")
    if joint.acts_as == "SPRING":
        _constants(layout, joint.slide)
        optional(layout, joint.slide, "use_spring_max_force", "spring_max_force", "Max (N)")


def _geared(name: str) -> Callable[[UILayout, Any], None]:
    def draw(layout: UILayout, joint: Any) -> None:
        layout.prop(joint, "anchor", placeholder="Body's Origin")
        row = layout.row()
        row.alert = not getattr(joint, name)
        row.prop(joint, name)

    return draw


_TYPES: dict[str, Callable[[UILayout, Any], None]] = {
    "BALL": _ball,
    "GEAR": _geared("ratio"),
    "RACK": _geared("radius"),
    **dict.fromkeys(TIED, _tie),
}
