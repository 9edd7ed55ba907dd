"""A mesh seen from above."""

import numpy as np


def shadow(corners: np.ndarray) -> list[np.ndarray]:
    """The closed lines round triangles, [triangle, corner, 2]. Those round holes run clockwise."""
    from manifold3d import CrossSection

    scale = abs(corners).max()
    corners = corners / scale  # it rounds to a fixed number of decimals
    (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
    areas = ax * by - ay * bx
    upward = [*corners[areas > 1e-12], *corners[areas < -1e-12, ::-1].copy()]
    return [loop * scale for loop in CrossSection(upward).simplify(1e-5).to_polygons()]


def lines_of(loops: list[np.ndarray]) -> np.ndarray:
    """Rows of x₀, y₀, x₁, y₁."""
    return np.vstack([np.hstack([loop, np.roll(loop, -1, axis=0)]) for loop in loops])


def loops_of(edges: np.ndarray) -> list[list[int]]:
    """Follows directed edges, pairs of indices, round the closed lines that they make."""
    onward: dict[int, list[int]] = {}
    for start, end in edges.tolist():
        onward.setdefault(start, []).append(end)
    loops = []
    for at in list(onward):
        loop = []
        while onward[at]:
            loop.append(at)
            at = onward[at].pop()
        loops += [loop] if loop else []
    return loops
