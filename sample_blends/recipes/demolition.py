"""A concrete frame stands dead still, until charges take out its lowest columns in turn."""

from itertools import product

import bpy  # isort: skip (it provides the next two)
import bmesh
from kiln.addon import api
from mathutils import Matrix
from workshop import finish, make, place, stage

XS, YS = (-3, 0, 3), (-1.8, 1.8)  # of the columns
STORIES, STORY, COLUMN, SLAB = 4, 2.8, 0.45, 0.3


def frame() -> bpy.types.Mesh:
    """Boxes that overlap, which Fracture takes as one solid."""
    top, shape = STORIES * STORY, bmesh.new()
    boxes = [((x, y, top / 2), (COLUMN, COLUMN, top)) for x, y in product(XS, YS)]
    boxes += [((0, 0, (n + 1) * STORY - 0.1), (7, 4.6, SLAB)) for n in range(STORIES)]
    for at, size in boxes:
        bmesh.ops.create_cube(shape, size=1, matrix=Matrix.LocRotScale(at, None, size))
    return finish("Building", shape)


def build() -> None:
    stage(frames=144, floor=80, eye=(-13, -38, 10), target=(1.5, 0, 4.8))
    building = place(frame(), (0, 0, 0), (0.75, 0.7, 0.62))
    make([building], "DYNAMIC", "HULL", "concrete")
    api.fracture([building], pieces=300)
    api.show_pieces([building], False)
    building.kiln.glue.anchored, building.kiln.glue.strength = True, 3e6

    for x, y in product(XS, YS):
        charge = api.add_force("EXPLOSION")
        charge.name, charge.empty_display_size = "Charge", 0.4
        charge.location = x, y * 0.75, 1.1
        settings = charge.kiln.force
        settings.use_frame, settings.frame = True, 28 - 2 * x
        settings.blast, settings.radius = 9000, 1.6
