"""Panels, menus and the viewport's overlay."""

import bpy

from . import (
    baking,
    bodies,
    clips,
    colliders,
    destruction,
    exporting,
    fit_status,
    forces,
    gizmos,
    heat_map,
    hints,
    joint_gizmos,
    joint_swing,
    joints,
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

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [
        *baking.CLASSES,
        *clips.CLASSES,
        *sound.CLASSES,
        *timeline.CLASSES,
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
    preview,
    paths,
    baking,
    hints,
    shapes,
    fit_status,
    heat_map,
    overlay,
    joint_swing,
    menus,
    exporting,
    timeline,
)


def register() -> None:
    _register_classes()
    for service in _SERVICES:
        service.register()


def unregister() -> None:
    for service in reversed(_SERVICES):
        service.unregister()
    _unregister_classes()
