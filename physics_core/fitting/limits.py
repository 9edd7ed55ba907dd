"""What a recipe may ask for."""

SHAPES = ("auto", "sphere", "capsule", "cylinder", "aabb", "box", "kdop", "hull", "parts", "mesh")
PRECISION = 1e-4  # of a mesh's diagonal: a narrower gap or a shallower dent is rounding
MAX_PIECES = 1000  # that a mesh is cut into before they are merged, and loose parts fitted singly
MAX_HULL_VERTICES = 1024  # as a hull's limit; it may also have none

PATTERNS = ("even", "impact", "splinters", "radial")  # of a fracture
MAX_SHARDS = 100_000
