"""Panels, menus and the viewport's overlay."""

from ..hooks import Hooks
from . import (
    adding,
    baking,
    bodies,
    changes,
    checks,
    clips,
    colliders,
    destruction,
    exporting,
    forces,
    gizmos,
    heat_map,
    joint_gizmos,
    joint_swing,
    joints,
    later,
    limb_gizmos,
    materials,
    menus,
    overlay,
    paths,
    preview,
    ragdolls,
    shapes,
    softs,
    sound,
    take_events,
    timeline,
    tools,
    water,
    world,
)
from .layout import in_physics_tab

_OBJECT_PANELS = (
    *bodies.PANELS,
    *softs.PANELS,
    *joints.PANELS,
    *ragdolls.PANELS,
    *forces.PANELS,
    *water.PANELS,
)

_PANELS = Hooks(
    classes=[  # the sidebar shows them in this order
        *adding.MENUS,
        adding.KILN_PT_add,
        in_physics_tab(adding.KILN_PT_add, "Kiln Physics"),
        *baking.CLASSES,
        *take_events.CLASSES,
        *sound.CLASSES,
        *clips.CLASSES,
        *materials.CLASSES,
        *_OBJECT_PANELS,
        *map(in_physics_tab, _OBJECT_PANELS),
        *colliders.CLASSES,
        *destruction.CLASSES,
        *tools.CLASSES,
        *world.CLASSES,
        *checks.CLASSES,
        *exporting.CLASSES,
        *ragdolls.CLASSES,
        *gizmos.CLASSES,
        *limb_gizmos.CLASSES,
        *joint_gizmos.CLASSES,
    ]
)
_SERVICES = (
    changes,
    later,
    preview,
    paths,
    baking,
    shapes,
    heat_map,
    overlay,
    joint_swing,
    menus,
    exporting,
    timeline,
)
HOOKS = [_PANELS, *(service.HOOKS for service in _SERVICES)]
