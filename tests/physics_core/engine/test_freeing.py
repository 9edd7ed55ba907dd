import gc
import weakref

from kiln.physics_core.engine import World
from kiln.physics_core.model import Body, Model, Sphere


def test_a_world_is_freed_as_soon_as_it_is_dropped():
    world = World(Model((Body("Ball", Sphere(1.0)),)))
    world.step()
    gc.disable()
    try:
        left = weakref.ref(world)
        del world
        assert left() is None
    finally:
        gc.enable()
