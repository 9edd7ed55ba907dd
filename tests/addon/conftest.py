import bpy
import pytest

import kiln


@pytest.fixture(scope="session")
def addon():
    """Kiln, enabled."""
    kiln.register()
    yield
    kiln.unregister()


@pytest.fixture
def scene(addon):
    """An empty scene in a new file: 24 fps, frames 1 to 250."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene
