"""Measures overlap and joint gaps: at each place, and summed along stacks and chains."""

import numpy as np

from ..constants import IMPACT
from ..layout import AWAKE, Contacts
from ..native.algebra import Record, length, vec
from ..native.jit import inline, kernel
from ..native.records import INT, REAL, prefetch, record

# The graph of what holds what, as lists of links.
_LINK = record(body=INT, next=INT, depth=INT, error=REAL, tilt=REAL)
_VERTEX = record(
    link=INT,
    depth=INT,
    queue=INT,
    path_error=REAL,
    tilt=REAL,
    overlap=REAL,
    joint_gap=REAL,
    excess=REAL,
)


def measure(
    islands: np.ndarray,
    bodies: np.ndarray,
    contacts: Contacts,
    joints: np.ndarray,
    motions: np.ndarray,
    of_keys: np.ndarray,
) -> None:
    """Fills in the errors of islands and bodies, and each body's depth."""
    links, vertices = np.empty(2 * len(of_keys), _LINK), np.zeros(len(bodies), _VERTEX)
    _measure_each(islands, contacts, joints, motions, of_keys, links, vertices)
    _sum_paths(islands, bodies, motions, links, vertices)


@inline
def _connect(
    links: np.ndarray,
    vertices: np.ndarray,
    count: int,
    ends: Record,
    error: float,
    tilt: float,
    depth: int,
) -> int:
    for own, other in (ends.a, ends.b), (ends.b, ends.a):
        links[count].body, links[count].next, links[count].error = other, vertices[own].link, error
        links[count].tilt, links[count].depth = tilt, depth
        vertices[own].link, count = count, count + 1
    return count


@inline
def _note(island: Record, vertex: Record, error: float, known: float, tolerance: float) -> None:
    island.error = max(island.error, error / tolerance)
    island.soft_error = max(island.soft_error, known / tolerance)
    island.surprise = max(island.surprise, (error - known) / tolerance)
    if error > IMPACT * tolerance:
        vertex.excess = max(vertex.excess, error)


@kernel
def _measure_each(
    islands: np.ndarray,
    contacts: Contacts,
    joints: np.ndarray,
    motions: np.ndarray,
    of_keys: np.ndarray,
    links: np.ndarray,
    vertices: np.ndarray,
) -> None:
    for island in islands:
        island.error = island.soft_error = island.surprise = island.path_error = 0.0
    for vertex in vertices:
        vertex.link = -1
    count, pairs = 0, len(contacts.keys)
    for i in range(pairs):
        prefetch(contacts.pairs, i + 16, 2)
        pair = contacts.pairs[i]
        if (
            of_keys[i] >= 0
            and pair.deepest > pair.size / 4 + pair.excused + IMPACT * pair.tolerance
        ):
            # By now it may have come out on the other side.
            vertex = vertices[pair.b if motions[pair.b] == AWAKE else pair.a]
            _note(islands[of_keys[i]], vertex, pair.deepest, pair.deepest, pair.tolerance)
        if of_keys[i] >= 0 and pair.overlap > -pair.tolerance:
            overlap = 0.0 if pair.excused else max(pair.overlap, 0.0)
            known = max(overlap - pair.surprise, 0.0)
            vertex = vertices[pair.b if motions[pair.b] == AWAKE else pair.a]
            vertex.overlap = max(vertex.overlap, overlap)
            _note(islands[of_keys[i]], vertex, overlap, known, pair.tolerance)
            count = _connect(links, vertices, count, pair, known, 0.0, 1)
    for i in range(len(joints)):
        joint = joints[i]
        if of_keys[pairs + i] >= 0:
            gap = 0.0 if joint.excused else joint.gap
            vertex = vertices[joint.b if motions[joint.b] == AWAKE else joint.a]
            vertex.joint_gap = max(vertex.joint_gap, gap)
            _note(islands[of_keys[pairs + i]], vertex, gap, gap, joint.tolerance)
            count = _connect(
                links, vertices, count, joint, gap, 0.0 if joint.excused else joint.tilt, 0
            )


@kernel
def _sum_paths(
    islands: np.ndarray,
    bodies: np.ndarray,
    motions: np.ndarray,
    links: np.ndarray,
    vertices: np.ndarray,
) -> None:
    """Breadth first from all that holds still, and then from one body of each group that floats."""
    head, tail = 0, 0
    for i in range(len(vertices)):
        if motions[i] == AWAKE:
            vertices[i].depth = -1
        else:
            vertices[tail].queue, tail = i, tail + 1
    for seed in range(-1, len(vertices)):
        if seed >= 0 and vertices[seed].depth < 0:
            vertices[seed].depth, vertices[tail].queue, tail = 0, seed, tail + 1
        while head < tail:
            i, head = vertices[head].queue, head + 1
            vertex = vertices[i]
            link = vertex.link
            while link >= 0:
                other = vertices[links[link].body]
                if other.depth < 0:
                    other.depth, other.path_error = (
                        vertex.depth + links[link].depth,
                        vertex.path_error + links[link].error,
                    )
                    other.tilt = vertex.tilt + links[link].tilt
                    if vertex.tilt:  # a bend moves all that comes after it
                        apart = vec(bodies[links[link].body].position) - vec(bodies[i].position)
                        other.path_error += vertex.tilt * length(apart)
                    vertices[tail].queue, tail = links[link].body, tail + 1
                link = links[link].next

    for i in range(len(bodies)):
        prefetch(bodies, i + 4, 0)
        body, vertex = bodies[i], vertices[i]
        body.overlap, body.joint_gap, body.excess = vertex.overlap, vertex.joint_gap, vertex.excess
        if body.island >= 0:
            island, body.depth = islands[body.island], vertex.depth
            island.path_error = max(island.path_error, vertex.path_error / body.tolerance)
