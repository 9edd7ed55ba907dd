"""The records that the stages of the engine share. Vectors are in world axes unless noted."""

from typing import NamedTuple

import numpy as np

from .native.records import FLAG, INT, QUAT, REAL, SHORT, SHORT_VEC, SYMMETRIC, VEC, padded, record

# How a body moves during a tick. An animated body that is standing still counts as FIXED.
FIXED, ANIMATED, ASLEEP, AWAKE = range(4)

# What pairs look at comes first, in three cache lines.
BODY = padded(
    position=VEC,  # of the center of mass
    rotation=QUAT,
    velocity=VEC,
    spin=VEC,
    corner_radius=REAL,  # its radius, but zero if turning changes nothing: a ball
    threat=REAL,  # the speed that a neighbor might give it during this tick
    size=REAL,  # the middle one of its three extents
    center=VEC,  # of mass, in the body's axes
    tolerance=REAL,
    motion=INT,
    node=INT,  # the root of its shape's tree
    material=INT,
    island=INT,
    simple=FLAG,  # its shape is one convex part
    round=FLAG,  # it has a curved part, so its contact points travel as it rolls
    deforms=FLAG,
    released=FLAG,  # it has been dynamic, so its starting velocity is spent
    jumped=FLAG,  # it was put where it is, so what it overlaps is excused
    disturbed=FLAG,  # asleep, but something touches it
    rebounded=FLAG,  # its bounds have changed since pairs were last found
    coated=FLAG,  # it is a conveyor, or has a soft material
    layers=np.uint32,
    mask=np.uint32,
    depth=INT,  # contacts between it and whatever holds it up
    stiffness=SHORT,  # the most of any of its soft materials
    radius=REAL,  # from its center to its farthest point
    acceleration=VEC,  # the smooth part of it: see `integrator`
    gravity=VEC,  # with all other forces, as an acceleration
    spin_up=VEC,  # the angular acceleration that torques give it
    spin_share=SHORT,  # how much of that it was last seen to follow
    belt=SHORT_VEC,  # the velocity of its surface, in its own axes
    damping=(REAL, 2),  # linear, angular
    inverse_mass=VEC,  # zero along a locked axis
    free_axes=VEC,  # one about a free axis, zero about a locked one
    inertia=SYMMETRIC,  # in the body's axes
    lower=VEC,  # bounds that it is expected to keep within during this tick
    upper=VEC,
    extent_lower=VEC,  # bounds round its center, when it had `extent_rotation`
    extent_upper=VEC,
    extent_rotation=QUAT,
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
    compliance=REAL,  # zero if it is hard
    damping=REAL,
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
PAIR = padded(
    a=INT,
    b=INT,
    first_patch=INT,
    patches=np.int16,
    points=np.int16,  # in its first patch
    bouncy=FLAG,
    soft=FLAG,
    impulse=SHORT,  # along its normals, over this tick so far
    speed=SHORT,  # of B's fastest point, as seen from A; zero if it cannot touch for a while
    turning=SHORT,  # how fast the geometry of its contacts may turn, in radians a second
    overlap=REAL,  # the deepest now; negative if apart
    tolerance=REAL,
    surprise=SHORT,  # the part of its overlap that the solver did not see coming
    excused=SHORT,  # what is left of an overlap that it started with
    size=SHORT,  # of the smaller body that can be pushed
    deepest=SHORT,  # overlap that the solver saw at any step of this tick
    lead_a=SHORT,  # half a step, if the body's contact points turn with it; otherwise zero
    lead_b=SHORT,
    time=REAL,  # when its patches were last brought up to date
    horizon=REAL,  # and how far ahead they looked
    # When it was last collided afresh: B's pose and the best axis, in A's axes, and the gap.
    position=VEC,
    rotation=QUAT,
    axis=VEC,
    clearance=REAL,
    simplex=(INT, (2, 3)),  # of each part, if both bodies are simple: see `convex`
    # The points that will hit in the coming step, one bit each, and the first one's time and speed.
    hitting=np.uint32,
    meeting=SHORT,
    approach=SHORT,
    # Its impact during this tick: see `blows`.
    blow=SHORT,
    blow_time=SHORT,
    blow_speed=SHORT,
    blow_place=SHORT_VEC,
    blow_normal=SHORT_VEC,
    blow_materials=(INT, 2),
)

# Contact points that share a normal and a pair of materials.
PATCH = record(
    normal=SHORT_VEC,
    local_normal=SHORT_VEC,  # in A's axes
    surface_velocity=SHORT_VEC,  # of B's surface less A's, where a mesh deforms
    rolling_torque=SHORT_VEC,
    friction=SHORT,
    static_friction=SHORT,
    rolling_friction=SHORT,
    restitution=SHORT,
    expected_overlap=SHORT,  # at the end of the last step, as the solver saw it
    usual_force=SHORT,  # along the normal, over the last LOAD_TIME or so
    points=INT,
    impulse=SHORT,  # along the normal, over the last step
    material_a=INT,
    material_b=INT,
    stiffness=SHORT,  # zero if it is hard
    damping=SHORT,
)
MAX_PATCHES = 8  # for a pair with a mesh or a compound; others have one
MAX_POINTS = 4

CONTACT = record(
    anchor_a=SHORT_VEC,  # in A's axes, from the pair's `position`: A's center may be far away
    anchor_b=SHORT_VEC,  # in B's axes, from its center
    arm_a=SHORT_VEC,  # from each center of mass
    arm_b=SHORT_VEC,
    force=SHORT_VEC,  # on B
    gap=SHORT,
)


class Contacts(NamedTuple):
    keys: np.ndarray  # the ids of each pair's bodies, the lower one in the upper half; sorted
    pairs: np.ndarray  # this and the rest have room to spare at their ends
    patches: np.ndarray
    points: np.ndarray  # MAX_POINTS for each patch


# Errors are in tolerances.
ISLAND = record(
    constraints=INT,  # joints, and pairs that touch
    joint_rows=INT,
    depth=INT,
    jointed=FLAG,
    bouncy=FLAG,
    struck=FLAG,  # some of its bodies may meet at more than a gentle speed
    driven=FLAG,  # by an animated body that is moving
    speed=REAL,  # of its fastest point, over √(g × tolerance)
    spin=REAL,  # of its fastest body
    contact_spin=REAL,  # how fast any contact's geometry may turn, in radians a second
    tolerance=REAL,  # its least, in meters
    share=REAL,  # its least tolerance as a share of a body's size
    rate=REAL,
    wanted_rate=REAL,
    wanted_step_rate=REAL,
    rest_time=REAL,
    steps=np.int64,  # in this tick
    substeps=np.int64,  # in each step
    pending=FLAG,  # it has yet to be taken through the tick at those
    error=REAL,  # its worst overlap or joint gap
    soft_error=REAL,  # the worst that the solver knew of: more substeps cure it
    surprise=REAL,  # the worst overlap that it did not: more steps cure it
    path_error=REAL,  # the worst sum along a stack or chain
)
