"""The constants of the compiled code. Lengths are multiples of a body's tolerance or size."""

# Speeds that should grow with a body's size use this, whatever the scene's own gravity is.
REFERENCE_GRAVITY = 9.81

# --- Collision, in tolerances ---

MARGIN = 2.0  # points nearer than this are contacts even at rest, so that none is found too late
RECYCLE = 0.5  # a pair that has moved less keeps its points; must be well under MARGIN
GRAZE = 0.25  # a path that overlaps by less is passing, not hitting: no bumps on seams
PROBE = 0.5  # how far apart GJK is given two cores that overlap
IMPACT = 5.0  # what is allowed while things are moving

# --- Collision, otherwise ---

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

# A start inside something, or outside a joint's limits, eases out at this share of it a second,
# and at least at this many tolerances a second.
EASE_RATE = 6.0
EASE_SPEED = 20.0

BOUNCE_HEIGHT = 2.0  # tolerances: an impact after a shorter fall does not bounce
SLIP_HEIGHT = 0.01  # tolerances: a point as fast as after such a fall has left static friction
BOUNCE_SWEEPS = 6  # so that a box that lands flat leaves flat
