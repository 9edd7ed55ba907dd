"""The records of the particle solver. Elements come in bundles of eight, one to a lane."""

from typing import NamedTuple

import numpy as np

from ..native.records import FLAG, INT, QUAT, REAL, SYMMETRIC, VEC, padded, record, wide

# Elements see each particle this share of a substep ahead, which damps the fastest vibrations.
LOOK_AHEAD = 0.3
# The most that (frequency × substep)² may be. With that damping, the scheme is stable up to 2.5.
STABLE = 2.2
FADE_TIME = 0.03  # seconds, in which the part of a stress that does not last falls to 37%

# Lanes read and write eight values from `ahead` and from `force` on.
PARTICLE = padded(
    ahead=VEC,
    position=VEC,
    give=REAL,  # its inverse mass as contacts see it: zero if it is held fast
    radius=REAL,
    force=VEC,
    velocity=VEC,
    inverse_mass=REAL,
    damping=REAL,
    pull=VEC,  # the acceleration that gravity, forces and air give it
    # Contacts are found for this path, widened by `leeway`, and found again once it strays.
    start=VEC,
    travel=VEC,
    leeway=REAL,
    rest=VEC,
    span=REAL,  # the length of the edges round it
    excused=REAL,  # what is left of an overlap that it started with
    thing=INT,
    source=INT,  # the particle that it was torn from, or itself
    ignored=INT,  # a body that it is tied into, or -1
)

# How one segment of a rope is turned. It lies along Z.
SEGMENT = padded(ahead=QUAT, rotation=QUAT, torque=VEC, spin=VEC, inverse_inertia=REAL, drag=REAL)


def _bundle(corners: int, strains: int, **fields: object) -> np.dtype:
    """Stress is `stiffness` × `elastic`, which is the strain less the `faded` part of it."""
    return padded(
        stiffness=wide(),
        fading=wide(),
        faded=wide(strains),
        elastic=wide(strains),
        **fields,
        corners=wide(corners, dtype=INT),
    )


SPRING = _bundle(2, 1, rest=wide())
LINK = _bundle(2, 3, rest=wide(), segment=wide(dtype=INT))  # a rope's stretch and shear
ELBOW = _bundle(2, 3, rest=wide(4), shares=wide(2))  # its bend and twist, between two segments
MEMBRANE = _bundle(3, 3, rest=wide(3), compression=wide())
CELL = _bundle(
    8,
    18,  # six at its center, and twelve that vary across it
    halves=wide(3),
    poisson=wide(),
    yield_strain=wide(),
    plastic=wide(18),
    rotation=wide(4),
)
BOND = _bundle(9, 3, weights=wide(8))  # of a soft body's skin, its last corner, to a cell
HINGE = padded(stiffness=wide(), weights=wide(4), rest=wide(2), corners=wide(4, dtype=INT))


class Elements(NamedTuple):
    springs: np.ndarray
    links: np.ndarray
    elbows: np.ndarray
    membranes: np.ndarray
    hinges: np.ndarray
    cells: np.ndarray
    bonds: np.ndarray


# A body, as the particles meet it during a tick. Frames that ties follow have one too.
PROXY = record(
    position=VEC,
    rotation=QUAT,
    center=VEC,
    velocity=VEC,
    spin=VEC,
    turn=VEC,  # that nudges have given it since it last moved
    drift=VEC,  # these two carry it to where the rigid solver had it
    drift_spin=VEC,
    gravity=VEC,
    support=VEC,  # the acceleration that its own contacts and joints seem to give it
    belt=VEC,
    inverse_mass=VEC,
    inverse_inertia=SYMMETRIC,
    impulse=VEC,  # from the particles, over this tick
    angular_impulse=VEC,
    dynamic=FLAG,
    active=FLAG,  # it has a contact or a pin in this step
)

PIN = record(
    place=VEC,  # in its proxy's axes, at the start of the tick
    velocity=VEC,
    frequency=REAL,  # of its spring, in rad/s; zero if it holds fast
    particle=INT,
    proxy=INT,
)
CLAMP = record(rest=QUAT, stiffness=VEC, segment=INT, proxy=INT)

# A triangle or a segment that collides. It answers for the corners and edges whose bits it has.
FACE = record(
    mass=REAL,
    exposure=REAL,  # its drag coefficient
    corners=(INT, 3),
    size=INT,
    own_corners=INT,
    own_edges=INT,
    thing=INT,
)

# As `layout.NODE`, over faces. The chart is a place on the unrolled surface: see `charts`.
BRANCH = record(
    lower=VEC,
    upper=VEC,
    normal_lower=VEC,
    normal_upper=VEC,
    chart_lower=VEC,
    chart_upper=VEC,
    end=INT,
    item=INT,
    thing=INT,  # negative if it holds several
)

# A corner and a triangle, or two edges. The normal points to the first `split` particles.
TOUCH = record(
    normal=VEC, clearance=REAL, friction=(REAL, 2), particles=(INT, 4), split=INT, wake=INT
)

# A particle, a segment or a triangle, and one convex part of a body. Vectors are in its axes.
BUMP = record(
    normal=VEC,
    point=VEC,
    surface_velocity=VEC,
    weights=VEC,
    clearance=REAL,
    slip=REAL,  # since the normal was found
    friction=(REAL, 2),  # sliding and static
    particles=(INT, 3),
    size=INT,
    body=INT,
    leaf=INT,
    wake=INT,  # the first substep in which it can touch
)

THING = record(layers=np.uint32, mask=np.uint32)


class Surfaces(NamedTuple):
    faces: np.ndarray
    branches: np.ndarray
    things: np.ndarray
    frictions: np.ndarray  # [thing, material, 2]; the things themselves follow the materials
    meets: np.ndarray  # [thing, thing]
    # Of each of the bodies' facets: whether it faces out of a closed shell. What gets inside such
    # a mesh that deforms, as a cape may into a character, is let out again.
    closed: np.ndarray
    sharpness: np.ndarray  # of each of the bodies' facets: the most that the mesh bends round it
