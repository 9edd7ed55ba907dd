"""Panels, menus and the viewport's overlay."""

from ..hooks import Hooks
from . import (
    baking,
    bodies,
    changes,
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
    classes=[
        *baking.CLASSES,
        *clips.CLASSES,
        *sound.CLASSES,
        *take_events.CLASSES,
        *materials.CLASSES,
        *_OBJECT_PANELS,
        *map(in_physics_tab, _OBJECT_PANELS),
        *colliders.CLASSES,
        *destruction.CLASSES,
        *tools.CLASSES,
        *world.CLASSES,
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
