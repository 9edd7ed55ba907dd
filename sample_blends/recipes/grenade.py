"""A grenade is lobbed among crates. A trigger lights its fuse, and a wall shelters one stack."""

import colorsys
from itertools import product

from kiln.addon import api
from workshop import STEEL, ball, box, gather, make, place, stage

CRATE = 0.5
STACKS = {(1.3, 0.3): 3, (0.9, 1.2): 2, (0.0, 1.5): 4, (-1.0, 1.2): 3, (0.9, -0.8): 2, (0, -1.3): 1}


def stack(mesh, x: float, y: float, count: int) -> list:
    crates = []
    for level in range(count):
        shade = (x * 7 + y * 13 + level * 5) % 1
        color = colorsys.hsv_to_rgb(0.06 + 0.04 * shade, 0.7, 0.45 + 0.25 * shade)
        crates.append(place(mesh, (x, y, (level + 0.5) * CRATE), color, (0, 0, 0.5 * shade)))
    make(crates, "DYNAMIC", "BOX", "wood")
    for crate in crates:
        crate.kiln.body.use_mass, crate.kiln.body.mass = True, 12
    return crates


def build() -> None:
    stage(frames=120, floor=50, eye=(3, -19, 8), target=(1.5, 0.5, 0.9))
    mesh = box("Crate", (CRATE,) * 3)
    gather("Crates", [c for at, count in STACKS.items() for c in stack(mesh, *at, count)])

    make([place(box("Wall", (0.3, 2.4, 1.8)), (3.4, -1.6, 0.9), STEEL)], "FIXED", "BOX", "concrete")
    mesh = box("Sheltered", (CRATE,) * 3)
    places = product([4.2], [-2.3, -1.6])
    gather("Behind the Wall", [crate for x, y in places for crate in stack(mesh, x, y, 3)])

    grenade = place(ball("Grenade", 0.07, 0.08), (-5, 0, 1.5), (0.1, 0.3, 0.08), (1.57, 0, 0))
    make([grenade], "DYNAMIC", "CAPSULE", "steel")
    settings = grenade.kiln.body
    settings.velocity, settings.spin = (3.9, 0, 3.5), (0, 6, 0)
    settings.use_mass, settings.mass, settings.angular_damping = True, 0.4, 6

    (tripwire,) = api.add_trigger(location=(-2.5, 0, 1.5))
    tripwire.name, tripwire.scale = "Tripwire", (0.02, 1, 1.5)
    blast = api.add_force("EXPLOSION", grenade)
    blast.name, blast.empty_display_size = "Blast", 0.3
    settings = blast.kiln.force
    settings.use_frame, settings.trigger, settings.delay = False, tripwire, 1.1
    settings.blast, settings.radius = 400, 8
