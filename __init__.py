"""Kiln: collision shapes, joints and rigid-body bakes for Blender."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
