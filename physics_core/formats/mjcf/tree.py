"""MuJoCo nests each body in the one that holds it, so the joints must be sorted into trees."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from ...model import Body, Joint
from ..linkage import Linkage

MAX_DEPTH = 200  # MuJoCo's XML parser refuses deep nesting, so a longer chain is cut and welded


@dataclass(frozen=True)
class Link:
    body: Body
    parent: str | None = None
    joint: Joint | None = None
    # The joint closes a loop. It holds a twin of the body, to which the body is welded.
    closes_loop: bool = False


def links(linkage: Linkage, joints: list[Joint]) -> Iterator[Link]:
    """Every body and every joint once, parents first. Each joint must have a body that moves."""
    attached: dict[str | None, list[tuple[Joint, str | None]]] = defaultdict(list)
    for joint in joints:
        attached[joint.body_a].append((joint, joint.body_b))
        attached[joint.body_b].append((joint, joint.body_a))
    depths: dict[str | None, int] = {}
    used: set[Joint] = set()

    def grow(roots: list[str | None]) -> Iterator[Link]:
        depths.update(dict.fromkeys(roots, 0))
        yield from (Link(linkage.bodies[name]) for name in roots if name is not None)
        waiting = deque(roots)
        while waiting:
            parent = waiting.popleft()
            for joint, child in attached[parent]:
                if joint not in used:
                    used.add(joint)
                    closes_loop = child in depths or depths[parent] >= MAX_DEPTH
                    yield Link(linkage.bodies[child], parent, joint, closes_loop)
                    if not closes_loop:
                        depths[child] = depths[parent] + 1
                        waiting.append(child)

    yield from grow([None, *(name for name in linkage.bodies if not linkage.moves(name))])
    held = {joint.body_b for joint in joints}
    for name in sorted(linkage.bodies, key=held.__contains__):
        if name not in depths:
            yield from grow([name])
