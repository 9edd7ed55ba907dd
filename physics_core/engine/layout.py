"""The records that the stages of the engine share. Vectors are in world axes unless noted."""

from typing import NamedTuple

import numpy as np

from .native.records import FLAG, INT, QUAT, REAL, SYMMETRIC, VEC, record

# How a body moves during a tick. An animated body that is standing still counts as FIXED.
FIXED, ANIMATED, ASLEEP, AWAKE = range(4)

BODY = record(
    position=VEC,  # of the center of mass
    rotation=QUAT,
    velocity=VEC,
    spin=VEC,
    center=VEC,  # of mass, in the body's axes
    radius=REAL,  # from there to its farthest point
    corner_radius=REAL,  # the same, but zero if turning changes nothing: a ball
    size=REAL,  # the middle one of its three extents
    tolerance=REAL,
    threat=REAL,  # the speed that a neighbor might give it during this tick
    motion=INT,
    node=INT,  # the root of its shape's tree
    material=INT,
    row=INT,  # in the solver's tables
    island=INT,
    depth=INT,  # contacts and joints between it and whatever holds it up
    layers=np.uint32,
    mask=np.uint32,
    simple=FLAG,  # its shape is one convex part
    round=FLAG,  # it has a curved part, so its contact points travel as it rolls
    deforms=FLAG,
    released=FLAG,  # it has been dynamic, so its starting velocity is spent
    jumped=FLAG,  # it was put where it is, so what it overlaps is excused
    disturbed=FLAG,  # asleep, but something touches it
    rebounded=FLAG,  # its bounds have changed since pairs were last found
    acceleration=VEC,  # the smooth part of it: see `integrator`
    gravity=VEC,
    damping=(REAL, 2),  # linear, angular
    inverse_mass=VEC,  # zero along a locked axis
    free_axes=VEC,  # one about a free axis, zero about a locked one
    inertia=SYMMETRIC,  # in the body's axes
    lower=VEC,  # bounds that it is expected to keep within during this tick
    upper=VEC,
    visited_lower=VEC,  # bounds of where its center has been during this tick
    visited_upper=VEC,
    rest_position=VEC,  # it has kept close to this pose for `rest_time`
    rest_rotation=QUAT,
    rest_time=REAL,
    rate=REAL,  # substeps a second, as last used
    wanted_rate=REAL,  # what recent errors call for
    wanted_step_rate=REAL,
    overlap=REAL,  # its worst at the end of the last tick
    joint_gap=REAL,
    excess=REAL,  # the worse of those two, if it was over the limit
)

MATERIAL = record(
    friction=REAL,
    static_friction=REAL,
    rolling_friction=REAL,
    restitution=REAL,
    friction_combine=INT,  # an index into COMBINE_RULES
    restitution_combine=INT,
)

# A tree of bounds, in depth-first order: an inner node's first child follows it, and its second
# follows the first's subtree. An inner node has a negative item.
NODE = record(lower=VEC, upper=VEC, end=INT, item=INT, triangle=INT)

# Every convex part is a core, grown by a radius.
POINT, SEGMENT, CYLINDER, HULL, TRIANGLE, PLANE = range(6)

PART = record(
    ends=(REAL, (2, 3)),  # of a point, a segment or a cylinder's axis, in the body's axes
    radius=REAL,
    disc=REAL,  # a cylinder's radius
    kind=INT,
    edge=INT,  # a hull's edge on its largest face
    material=INT,  # negative: the body's
    two_sided=FLAG,
)

# A hull's directed edge, which also stands for the vertex at its tip and the face on its left.
EDGE = record(
    tip=VEC,
    normal=VEC,
    fan_start=INT,  # the edges that leave its tip
    fan_end=INT,
    next=INT,  # round its face
    next_face=INT,  # an edge of the next smaller face; negative after the last that SAT tries
)

# Bit k of `ridges` is set if the edge from corner k is convex or open when seen from the front,
# and bit k + 3 if from the back. Nothing can catch on the other edges.
FACET = record(corners=(INT, 3), material=INT, ridges=INT)
VERTEX = record(position=VEC, velocity=VEC)  # in the body's axes, at the start of the tick


class Shapes(NamedTuple):
    nodes: np.ndarray  # a leaf's item is a part, and its triangle a facet
    parts: np.ndarray
    edges: np.ndarray
    facets: np.ndarray
    vertices: np.ndarray
    materials: np.ndarray


# Two bodies whose bounds overlap. B is the smaller, and normals point from A to B.
PAIR = record(
    a=INT,
    b=INT,
    first_patch=INT,
    patches=INT,
    points=INT,  # in its first patch
    source=INT,  # its place in the last tick's table; negative if it is new
    tolerance=REAL,
    time=REAL,  # when its patches were last brought up to date
    horizon=REAL,  # and how far ahead they looked
    # When it was last collided afresh: B's pose and the best axis, in A's axes, and the gap.
    position=VEC,
    rotation=QUAT,
    axis=VEC,
    clearance=REAL,
    overlap=REAL,  # the deepest now; negative if apart
    excused=REAL,  # what is left of an overlap that it started with
)

# Contact points that share a normal and a pair of materials.
PATCH = record(
    normal=VEC,
    local_normal=VEC,  # in A's axes
    surface_velocity=VEC,  # of B's surface less A's, where a mesh deforms
    rolling_torque=VEC,
    friction=REAL,
    static_friction=REAL,
    rolling_friction=REAL,
    restitution=REAL,
    expected_overlap=REAL,  # at the end of the last step, as the solver saw it
    points=INT,
)
MAX_PATCHES = 8  # for a pair with a mesh or a compound; others have one
MAX_POINTS = 4

CONTACT = record(
    anchor_a=VEC,  # from each center of mass, in that body's axes
    anchor_b=VEC,
    arm_a=VEC,  # the same, in world axes
    arm_b=VEC,
    force=VEC,  # on B
    gap=REAL,
)


class Contacts(NamedTuple):
    pairs: np.ndarray
    patches: np.ndarray
    points: np.ndarray  # MAX_POINTS for each patch


# A joint is an optional pin, which holds two points together, and rows that each bound one measure.
JOINT = record(
    a=INT,
    b=INT,
    first_row=INT,
    rows=INT,
    row_a=INT,  # in the solver's tables
    row_b=INT,
    moves_a=FLAG,
    moves_b=FLAG,
    pinned=FLAG,
    anchor_a=VEC,  # from each center of mass, in that body's axes
    anchor_b=VEC,
    frame_a=QUAT,
    frame_b=QUAT,
    tolerance=REAL,
    lever=REAL,  # the length by which an angle's error counts as a distance
    gap=REAL,  # its worst error now
    excused=REAL,  # what is left of an error that it started with
    # In world axes at the start of the step.
    start_arm_a=VEC,
    start_arm_b=VEC,
    start_frame_a=QUAT,
    start_frame_b=QUAT,
    start_offset=VEC,  # from A's center to B's
    push_limit=REAL,
    # The pin, as of this substep.
    arm_a=VEC,
    arm_b=VEC,
    error=VEC,
    mass=SYMMETRIC,
    force=VEC,  # on B; during a step, the impulse of one substep
)

SLIDE, TILT, TWIST, SWING = range(4)

JOINT_ROW = record(
    measure=INT,
    axis=INT,
    lower=REAL,
    upper=REAL,
    value=REAL,
    linear=VEC,  # how the value changes with the bodies' velocities
    angular_a=VEC,
    angular_b=VEC,
    mass=REAL,
    force=REAL,
)


class Joints(NamedTuple):
    joints: np.ndarray
    rows: np.ndarray
