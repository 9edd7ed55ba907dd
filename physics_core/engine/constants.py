"""The constants of the compiled code. Lengths are multiples of a body's tolerance or size."""

# Speeds that should grow with a body's size use this, whatever the scene's own gravity is.
REFERENCE_GRAVITY = 9.81

# --- Collision, in tolerances ---

MARGIN = 1.0  # points nearer than this are contacts even at rest, so that none is found too late
RECYCLE = 0.5  # a pair that has moved less keeps its points; must be under MARGIN
GRAZE = 0.25  # a path that overlaps by less is passing, not hitting: no bumps on seams
PROBE = 0.5  # how far apart GJK is given two cores that overlap
IMPACT = 5.0  # what is allowed while things are moving

# --- Collision, otherwise ---

MAX_TICK = 1 / 29  # seconds; a frame is cut into equal ticks no longer than this
MAX_THREAT = 0.25  # of a body's size: the most that the margin grows for a blow that may come
SAME_NORMAL = 0.9999  # the cosine of 0.8°: contacts within it share a patch, or snap to a face
FLAT_EDGE = 1e-3  # radians: a mesh edge that bends less is flat
MAX_SAT_FACES = 64  # the largest faces of a hull; GJK then finds any better axis nearby

# --- The solver ---

# Each substep removes BIAS of a contact's or joint's error and forgets LEAK of its impulse, which
# makes it a damped spring of stiffness BIAS ÷ LEAK × mass ÷ substep². Warm starting alone is a
# spring of about mass ÷ substep² too, and tall stacks swing up if this one is the stiffer.
BIAS = 0.1
LEAK = 0.1

# Overlap that came as a surprise is pushed out no faster than would throw a body this share of its
# size into the air. Unbounded, that speed grows with the rate, and a struck stack explodes.
MAX_HOP = 0.007

# A start inside something, or outside a joint's limits, eases out at this share of it a second,
# and at least at this many tolerances a second.
EASE_RATE = 6.0
EASE_SPEED = 20.0
MAX_STALL = 0.25  # seconds: a joint that gets no nearer for this long has no more excuse

# Speeds, as the fall that gives them, in tolerances.
GENTLE_FALL = 2.0  # a slower impact does not bounce
SLIP_FALL = 0.01  # a point that slides faster has left static friction

# A patch or joint that gets more than a gentle jolt is swept again, until its changes are under
# SETTLED of that speed.
MAX_SWEEPS = 24
SETTLED = 0.005

LOAD_TIME = 0.03  # seconds: a force that lasts longer is a load, and a shorter one a blow
FORGETTING = 0.9  # of a blow's impulse, in each substep once it is past its peak
