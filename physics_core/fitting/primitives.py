"""The smallest sphere, capsule, cylinder and box around some points.

The sphere is exact. The others start from the directions that the hull suggests and descend from
the best, so they always enclose the points, and are the smallest to within a local search.
"""

from collections.abc import Callable
from itertools import combinations, permutations, product

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..geometry.hull import finite_points, with_volume
from ..geometry.sampling import diagonal, outermost, unit
from ..geometry.solids import moments
from ..model import Box, Capsule, Child, Cylinder, Pose, Sphere
from ..model.poses import pose_at
from .convex import Convex

_SEARCH_POINTS = 300
_GAIN = 1e-4  # a turned shape must be this much smaller to beat one that is aligned


def sphere(points: np.ndarray, polish: bool = True) -> Child:
    center, radius = _smallest_ball(finite_points(points))
    if not radius:
        raise KilnError("all its vertices lie at one point; give it some size")
    return Child(Sphere(radius), Pose(tuple(center)))


def aligned_box(points: np.ndarray) -> Child:
    return _box_along(with_volume(points), np.eye(3))


def box(points: np.ndarray, polish: bool = True) -> Child:
    points = with_volume(points)
    return _box_along(points, box_axes(points, polish))


def box_axes(points: np.ndarray, polish: bool = True) -> np.ndarray:
    """The axes of the smallest box around points that have volume, as a rotation's columns."""
    hull = _search_hull(points)

    def size(axes: np.ndarray) -> float:
        return float(np.log(np.ptp(hull.points @ axes, axis=0).prod()))

    frames = [_calipers(hull.points, axis) for axis in _likely_axes(hull, 24 if polish else 4)]
    frames.sort(key=size)
    if polish:
        starts = frames[:3] + [frames[0] @ _turn(np.eye(3)[k] * np.pi / 4) for k in range(3)]
        frames = [f @ _turn(_descend(lambda x, f=f: size(f @ _turn(x)), 3)) for f in starts]  # type: ignore[misc]
    best = min(frames, key=size)
    if size(np.eye(3)) < size(best) + _GAIN:
        return np.eye(3)
    return max((best @ other for other in _RELABELINGS), key=np.trace)


def cylinder(points: np.ndarray, polish: bool = True) -> Child:
    return _round(points, _cylinder_around, polish)


def capsule(points: np.ndarray, polish: bool = True) -> Child:
    return _round(points, _capsule_around, polish)


# From points' squared distances to an axis and their heights along it, to the smallest such shape
# on that axis: its volume ÷ π, its kind, its radius, and the heights of its two ends.
Around = Callable[[np.ndarray, np.ndarray], tuple[float, type, float, float, float]]


def _cylinder_around(squares: np.ndarray, z: np.ndarray) -> tuple[float, type, float, float, float]:
    return squares.max() * np.ptp(z), Cylinder, np.sqrt(squares.max()), z.min(), z.max()


_WIDENINGS = np.r_[1, 1 + np.geomspace(1e-3, 0.6, 15)]  # a wider capsule can be much shorter


def _capsule_around(squares: np.ndarray, z: np.ndarray) -> tuple[float, type, float, float, float]:
    radii = np.sqrt(squares.max()) * _WIDENINGS
    caps = np.sqrt((radii[:, None] ** 2 - squares).clip(0))
    low, high = (z + caps).min(axis=1), (z - caps).max(axis=1)
    volumes = radii**2 * ((high - low).clip(0) + 4 / 3 * radii)
    best = volumes.argmin()
    return volumes[best], Capsule, radii[best], low[best], high[best]


def _round(points: np.ndarray, around: Around, polish: bool) -> Child:
    points = with_volume(points)
    hull = _search_hull(points)

    def size(frame: np.ndarray, center: np.ndarray) -> float:
        local = hull.points @ frame
        return float(np.log(around(((local[:, :2] - center) ** 2).sum(axis=1), local[:, 2])[0]))

    def settled(frame: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        center = _smallest_ball(hull.points @ frame[:, :2])[0]
        return size(frame, center) - _GAIN * abs(frame[:, 2]).max(), frame, center

    def polished(frame: np.ndarray, center: np.ndarray) -> np.ndarray:
        x = _descend(lambda x: size(frame @ _turn((*x[:2], 0)), center + x[2:]), 4)
        return frame @ _turn((*x[:2], 0))

    axes = _likely_axes(hull, 8) if polish else _likely_axes(hull, 1)[3:]
    tries = sorted((settled(frame_along(axis)) for axis in axes), key=lambda t: t[0])
    if polish:
        tries += [settled(polished(frame, center)) for _, frame, center in tries[:3]]
    frame = frame_along(min(tries, key=lambda t: t[0])[1][:, 2])
    local = points @ frame
    center = _smallest_ball(local[:, :2])[0]
    _, kind, radius, low, high = around(((local[:, :2] - center) ** 2).sum(axis=1), local[:, 2])
    shape = kind(float(radius), max(float(high - low), 0.0))
    return Child(shape, pose_at(frame, frame @ (*center, (low + high) / 2)))


def frame_along(axis: np.ndarray) -> np.ndarray:
    """The least rotation that lays Z along a line."""
    x, y, z = axis if axis[2] >= 0 else -axis
    return quaternions.to_matrix(unit(np.array([1 + z, -y, x, 0])))


def _search_hull(points: np.ndarray) -> Convex:
    few = outermost(points, _SEARCH_POINTS)
    return Convex((few - few.mean(axis=0)) / diagonal(few))


def _likely_axes(hull: Convex, faces: int) -> np.ndarray:
    """The object's axes, the hull's axes of inertia, and the normals of its largest faces."""
    mass = moments(hull.points, hull.triangles)
    spread = mass[:3, :3] - np.outer(mass[3, :3], mass[3, :3]) / mass[3, 3]
    return np.vstack([np.eye(3), np.linalg.eigh(spread)[1].T, hull.largest_faces(faces)])


def _calipers(points: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The frame of the smallest box that has this axis: it lies along an edge of the outline."""
    from scipy.spatial import ConvexHull

    frame = frame_along(axis)
    outline = ConvexHull(points @ frame[:, :2], qhull_options="QJ")
    across = outline.equations[:, :2]
    flat = outline.points[outline.vertices]
    along = across[:, ::-1] * (-1, 1)
    x, y = across[(np.ptp(flat @ across.T, axis=0) * np.ptp(flat @ along.T, axis=0)).argmin()]
    return frame @ np.array([(x, -y, 0), (y, x, 0), (0, 0, 1)])


def _box_along(points: np.ndarray, axes: np.ndarray) -> Child:
    local = axes.T @ points.T
    low, high = local.min(axis=1), local.max(axis=1)
    return Child(Box(tuple(high - low)), pose_at(axes, axes @ (low + high) / 2))


def _smallest_ball(points: np.ndarray) -> tuple[np.ndarray, float]:
    """In two or three dimensions: the farthest point joins the few that hold the ball."""
    origin = points[0]
    points = points - origin
    support, center, square = points[:1], points[0], 0.0
    lengths = np.einsum("ij,ij->i", points, points)
    for _ in range(100):
        squares = lengths - 2 * (points @ center) + center @ center
        if squares.max() <= square * (1 + 1e-9):
            break
        new, best = points[squares.argmax()], np.inf
        spokes = support - new
        for count in range(1, min(len(support), points.shape[1]) + 1):
            subsets = np.array(list(combinations(range(len(support)), count)))
            rims = spokes[subsets]
            centers = (np.linalg.pinv(rims) @ (rims**2).sum(axis=2)[:, :, None] / 2)[:, :, 0]
            reach = ((centers[:, None] - spokes) ** 2).sum(axis=2).max(axis=1)
            reach = np.maximum(reach, (centers**2).sum(axis=1))
            if reach.min() < best * (1 - 1e-12):
                best, center, holding = (
                    reach.min(),
                    new + centers[reach.argmin()],
                    subsets[reach.argmin()],
                )
        support, square = np.vstack([support[holding], new]), best
    return origin + center, float(np.linalg.norm(points - center, axis=1).max())


def _descend(cost: Callable[[np.ndarray], float], count: int) -> np.ndarray:
    """A nearby minimum, or zero if nothing near is clearly better."""
    from scipy.optimize import minimize

    zero = np.zeros(count)
    options = {"initial_simplex": np.vstack([zero, 0.1 * np.eye(count)]), "maxfev": 60 * count}
    found = minimize(cost, zero, method="Nelder-Mead", options=options)
    return found.x if found.fun < cost(zero) - _GAIN else zero


def _turn(vector: np.ndarray | tuple) -> np.ndarray:
    """About the rotation by this vector (Cayley's form, which is cheap)."""
    x, y, z = (float(part) / 2 for part in vector)
    skew = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    return np.eye(3) + 2 * (skew + skew @ skew) / (1 + x * x + y * y + z * z)


# The 24 ways to name a box's axes.
_RELABELINGS = [
    matrix
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3))
    if np.linalg.det(matrix := np.eye(3)[:, order] * signs) > 0
]
