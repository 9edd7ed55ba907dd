"""Kiln: collision shapes, joints and rigid-body bakes for Blender."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()


def glTF2ExportUserExtension() -> object:
    """Blender's glTF exporter looks for this name on each add-on's root module."""
    from .addon.operators.exporting import GltfExtension

    return GltfExtension()
