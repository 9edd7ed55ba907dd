"""The records of joints. Vectors are in world axes unless noted."""

from typing import NamedTuple

import numpy as np

from .native.records import FLAG, INT, QUAT, REAL, SYMMETRIC, VEC, padded, record

# A joint is an optional pin, which holds two points together, and rows that each act on a measure.
JOINT = padded(
    row_a=np.uint32,  # in the solver's tables
    row_b=np.uint32,
    first_row=np.uint32,
    rows=np.uint32,
    moves_a=FLAG,
    moves_b=FLAG,
    pinned=FLAG,
    holds=FLAG,  # it is switched on, and whole
    breakable=FLAG,
    keyed=FLAG,  # its guide, or its rows' marks, may move during a tick
    excused=REAL,  # what is left of an error that it started with
    push_limit=REAL,
    gentle_speed=REAL,
    # The pin, as of this substep.
    arm_a=VEC,
    arm_b=VEC,
    error=VEC,
    force=VEC,  # on B; during a step, the impulse of one substep
    give=SYMMETRIC,  # the velocity that an impulse gives it
    mass=SYMMETRIC,  # the inverse of that
    # In world axes at the start of the step.
    start_arm_a=VEC,
    start_arm_b=VEC,
    start_offset=VEC,  # from A's center to B's
    start_frame_a=QUAT,
    start_frame_b=QUAT,
    # The rest is not needed in a substep, unless it has rows or can break.
    lever=REAL,  # the length by which an angle's error counts as a distance
    a=INT,
    b=INT,
    anchor_a=VEC,  # from each center of mass, in that body's axes
    anchor_b=VEC,
    frame_a=QUAT,
    frame_b=QUAT,
    tolerance=REAL,
    gap=REAL,  # its worst error now
    tilt=REAL,  # its worst angular error now
    stalled=REAL,  # seconds since `excused` last got less
    start_center_a=VEC,
    guide=(REAL, 7),  # a ratio and two pulleys' places, or a ball's target
    guide_rate=(REAL, 7),
    break_force=REAL,
    break_torque=REAL,
    mean_force=VEC,  # on B, over the last BREAK_TIME or so
    mean_torque=VEC,
    lifetime=REAL,  # the last time at which a breakable joint was whole
    broken=FLAG,
)

# The measures: lengths, and then angles. See `dynamics.measures`.
SLIDE, DISTANCE, ROPE, RACK, TILT, TWIST, SWING, BEND, STEER, ROLL, TURN, GEAR = range(12)

# What a row does to its measure. Friction is a motor with no speed.
LIMIT, SPRING, MOTOR = range(3)

LOWER, UPPER, REST = range(3)  # a row's marks; a motor's REST is its target, or NaN

JOINT_ROW = record(
    role=np.int16,
    measure=np.int16,
    axis=INT,
    value=REAL,
    linear_a=VEC,  # how the value changes with the bodies' velocities
    linear_b=VEC,
    angular_a=VEC,
    angular_b=VEC,
    drift=REAL,  # and how it changes while they stand still
    spin_a=VEC,  # that a unit of impulse gives each body
    spin_b=VEC,
    mass=REAL,
    force=REAL,
    marks=VEC,
    mark_rates=VEC,
    # The rest is for springs and motors.
    stiffness=REAL,
    damping=REAL,
    speed=REAL,
    max_force=REAL,
    moved_mass=REAL,  # see `model.mobility`
    goal=REAL,  # in this substep: a motor's speed, or a still spring's impulse
    demand=REAL,  # the impulse that it would take if it had no limit
    travel=REAL,  # of a gear or a rack, during this step
)


class Joints(NamedTuple):
    joints: np.ndarray
    rows: np.ndarray
