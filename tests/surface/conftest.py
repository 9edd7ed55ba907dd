import sys
from pathlib import Path

import kiln
import pytest

sys.path.append(str(Path(__file__).parent))  # `tools/freeze.py` shares the modules here


@pytest.fixture(scope="module")
def enabled():
    """Kiln, enabled."""
    import bpy

    fresh = not hasattr(bpy.types.Scene, "kiln")  # the add-on's own tests leave it on
    if fresh:
        kiln.register()
    yield
    if fresh:
        kiln.unregister()
