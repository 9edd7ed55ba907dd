"""What a Model may hold. Past these, it is refused before any work starts."""

MAX_BODIES = 250_000
MAX_JOINTS = 1_000_000
MAX_TRIANGLES = 10_000_000  # over all meshes, each shared one counted once
MAX_FRAMES = 1_000_000
MAX_LAYERS = 32  # as many as Godot, Unity and Unreal have

# Squares and cubes of values up to this stay far from overflow in float64.
MAX_MAGNITUDE = 1e30
