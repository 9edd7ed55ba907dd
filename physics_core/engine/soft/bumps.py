"""Soft things against bodies. Whole faces collide, so no corner of a crate slips between points."""

import math

import numpy as np

from ..collision.convex import CONVEX, place, support
from ..collision.gjk import nearest
from ..collision.tree import overlaps
from ..layout import CYLINDER, HULL, PLANE, POINT, SEGMENT, TRIANGLE, Shapes
from ..native.algebra import (
    TINY,
    ZERO,
    Quat,
    Record,
    Vec3,
    axes_of,
    conjugate,
    cross,
    dot,
    each_abs,
    length,
    put,
    quat,
    rotate,
    unit,
    vec,
)
from ..native.jit import function, inline, kernel
from ..native.records import INT, record
from .faces import swept
from .layout import Surfaces
from .proxies import arm_to, give_of, nudge, shift, velocity_at
from .touches import MAX_PARTING, along, grip, nearest_on_triangle

SCRATCH = record(part=CONVEX, feature=CONVEX, stack=(INT, (512, 2)))
CROSSED = 0.1  # of a particle's radius: a face that is nearer to a triangle may be through it
STALE = 0.25  # of a particle's radius: after a slip this long, the normal is found again


@inline
def _local(proxy: Record, point: Vec3) -> Vec3:
    return rotate(conjugate(quat(proxy.rotation)), point - vec(proxy.position)) + vec(proxy.center)


@function
def _outward(part: Record, edges: np.ndarray, point: Vec3) -> Vec3:
    """The likeliest way out of a part: exact for a round one, and otherwise a face's normal."""
    first, axis = vec(part.corners[0]), vec(part.axis)
    if part.kind == HULL:
        best, height, e = ZERO, -np.inf, part.edge
        while e >= 0:
            own = dot(point - vec(edges[e].tip), vec(edges[e].normal))
            if own > height:
                best, height = vec(edges[e].normal), own
            e = edges[e].next_face
        return best
    if part.kind == PLANE:
        return axis
    if part.kind == TRIANGLE:
        return axis if dot(point - first, axis) >= 0.0 else -axis
    last = vec(part.corners[1])
    if part.kind == CYLINDER:
        height = dot(point - (first + last) * 0.5, axis)
        out = point - (first + last) * 0.5 - axis * height
        if length(out) - part.disc < abs(height) - length(last - first) * 0.5:
            return axis if height > 0.0 else -axis
    else:
        out = point - first - (last - first) * along(point, first, last)
    return unit(out + Vec3(1e-30, 0.0, 1e-30))


@inline
def _corners(leaf: Record, shapes: Shapes, time: float) -> tuple[Vec3, Vec3, Vec3]:
    ids, vertices = shapes.facets[leaf.triangle].corners, shapes.vertices
    a, b, c = vertices[ids[0]], vertices[ids[1]], vertices[ids[2]]
    return (
        vec(a.position) + vec(a.velocity) * time,
        vec(b.position) + vec(b.velocity) * time,
        vec(c.position) + vec(c.velocity) * time,
    )


@inline
def _measure_to_facet(bump: Record, own: Vec3, leaf: Record, shapes: Shapes, time: float) -> float:
    a, b, c = _corners(leaf, shapes, time)
    shares, velocity = nearest_on_triangle(own, a, b, c), ZERO
    for k in range(3):
        velocity += (
            vec(shapes.vertices[shapes.facets[leaf.triangle].corners[k]].velocity) * shares[k]
        )
    way = own - a * shares.x - b * shares.y - c * shares.z
    normal = unit(way + cross(b - a, c - a) * 1e-12)
    if dot(normal, vec(bump.normal)) < 0.0 and min(shares.x, shares.y, shares.z) > 0.0:
        normal = -normal  # it has crossed, and goes back the way it came
    gap = dot(way, normal) - shapes.parts[leaf.item].radius
    put(bump.point, own - normal * gap - velocity * time)
    put(bump.normal, normal)
    put(bump.weights, (1.0, 0.0, 0.0))
    put(bump.surface_velocity, velocity)
    bump.slip = 0.0
    return gap - bump.clearance


@inline
def _gap_along(axis: Vec3, ours: tuple, theirs: tuple) -> float:
    least = min(dot(ours[0], axis), dot(ours[1], axis), dot(ours[2], axis))
    return least - max(dot(theirs[0], axis), dot(theirs[1], axis), dot(theirs[2], axis))


@function
def _may_cross(
    face: Record, particles: np.ndarray, proxy: Record, now: tuple, later: tuple, step: float
) -> bool:
    """False if some axis parts a face from a body's triangle at both ends of the step."""
    p, q, r = particles[face.corners[0]], particles[face.corners[1]], particles[face.corners[2]]
    carried = velocity_at(proxy, vec(p.start) - vec(proxy.position)) * step
    ours = _local(proxy, vec(p.start)), _local(proxy, vec(q.start)), _local(proxy, vec(r.start))
    ends = (
        _local(proxy, vec(p.start) + vec(p.travel) - carried),
        _local(proxy, vec(q.start) + vec(q.travel) - carried),
        _local(proxy, vec(r.start) + vec(r.travel) - carried),
    )
    between = ours[0] + ours[1] + ours[2] - now[0] - now[1] - now[2]
    margin = max(p.leeway, q.leeway, r.leeway) + p.radius
    for axis in (
        cross(ours[1] - ours[0], ours[2] - ours[0]),
        cross(now[1] - now[0], now[2] - now[0]),
        between,
    ):
        axis = unit(axis if dot(axis, between) > 0.0 else -axis)
        if min(_gap_along(axis, ours, now), _gap_along(axis, ends, later)) > margin:
            return False
    return True


@function
def _may_bulge(
    face: Record, particles: np.ndarray, proxy: Record, leaf: Record, shapes: Shapes, times: tuple
) -> bool:
    """Whether a part could come through a face, by more than its thickness, between its corners."""
    part, first = shapes.parts[leaf.item], particles[face.corners[0]]
    if part.kind != TRIANGLE:
        return part.kind != PLANE and first.span**2 > part.radius * first.radius
    if part.radius > 0.0:
        return True
    time, step = times
    a, b, c = _corners(leaf, shapes, time)
    if not _may_cross(face, particles, proxy, (a, b, c), _corners(leaf, shapes, time + step), step):
        return False
    normal = cross(b - a, c - a)
    doubled = length(normal)
    reach = length(vec(first.travel)) + first.leeway + 2.0 * first.span
    own = _local(proxy, vec(first.position))
    for u, v in (a, b), (b, c), (c, a):
        if dot(cross(v - u, own - u), normal) < reach * doubled * length(v - u):
            return True
    return False


@function
def _measure(
    bump: Record, particles: np.ndarray, proxy: Record, shapes: Shapes, scratch: Record, time: float
) -> float:
    """Finds the normal again, from the last one if there is one, and returns the gap."""
    leaf = shapes.nodes[bump.leaf]
    if bump.size == 1 and shapes.parts[leaf.item].kind == TRIANGLE:
        own = _local(proxy, vec(particles[bump.particles[0]].position))
        return _measure_to_facet(bump, own, leaf, shapes, time)
    part, feature, edges = scratch.part, scratch.feature, shapes.edges
    place(part, shapes, leaf, ZERO, Quat(1.0, 0.0, 0.0, 0.0), time)
    a = _local(proxy, vec(particles[bump.particles[0]].position))
    b = _local(proxy, vec(particles[bump.particles[1]].position))
    c = _local(proxy, vec(particles[bump.particles[2]].position))
    normal, weights = vec(bump.normal), Vec3(1.0, 0.0, 0.0)
    if part.kind == POINT:
        point = vec(part.corners[0])
        weights = nearest_on_triangle(point, a, b, c)
        normal = _outward(part, edges, a * weights.x + b * weights.y + c * weights.z)
    elif bump.size == 1 and (part.kind == SEGMENT or part.kind == PLANE):
        normal = _outward(part, edges, a)
        point = support(part, edges, normal)
        if part.kind == SEGMENT:
            first, last = vec(part.corners[0]), vec(part.corners[1])
            point = first + (last - first) * along(a, first, last)
    else:
        feature.kind = TRIANGLE
        put(feature.corners[0], a)
        put(feature.corners[1], b)
        put(feature.corners[2], c)
        tries, probe = 1, 0.5 * particles[bump.particles[0]].radius
        if normal == ZERO:
            tries, normal = 3, _outward(part, edges, (a + b + c) * (1 / 3))
        point = on_feature = a
        for _ in range(tries):  # GJK needs them apart, so it is given them moved along the normal
            part.simplex[0] = feature.simplex[0] = -1
            point, on_feature = support(part, edges, normal), support(feature, edges, -normal)
            lift = max(probe - dot(on_feature - point, normal), 0.0)
            normal, point, on_feature = nearest(
                part, feature, edges, point, on_feature, normal * lift
            )
            if lift == 0.0:
                break
        if bump.size > 1:
            weights = nearest_on_triangle(on_feature, a, b, c)
    if part.kind == TRIANGLE:
        shares = nearest_on_triangle(
            point, vec(part.corners[0]), vec(part.corners[1]), vec(part.corners[2])
        )
        velocity = ZERO
        for k in range(3):
            velocity += vec(part.corner_velocities[k]) * shares[k]
        put(bump.surface_velocity, velocity)
    own = a * weights.x + b * weights.y + c * weights.z
    gap = dot(own - point, normal) - part.radius
    put(bump.point, own - normal * gap - vec(bump.surface_velocity) * time)
    put(bump.normal, normal)
    put(bump.weights, weights)
    bump.slip = 0.0
    return gap - bump.clearance


@function
def _consider(
    bump: Record,
    particles: np.ndarray,
    proxy: Record,
    shapes: Shapes,
    scratch: Record,
    times: tuple,
) -> bool:
    """Fills in the rest of the bump, and says whether it may be needed during this step."""
    time, step, solid = times
    first, excused = particles[bump.particles[0]], 0.0
    for k in range(bump.size):
        particle = particles[bump.particles[k]]
        if particle.give == 0.0 or particle.ignored == bump.body:
            return False
        excused = max(excused, particle.excused)
    bump.clearance, bump.wake = first.radius - excused, 0
    put(bump.normal, ZERO)
    put(bump.surface_velocity, ZERO)
    gap, leaf = _measure(bump, particles, proxy, shapes, scratch, time), shapes.nodes[bump.leaf]
    part = shapes.parts[leaf.item]
    if part.kind == TRIANGLE:
        if bump.size > 1 and gap + bump.clearance + part.radius < CROSSED * first.radius:
            return False  # nothing says which way it should leave, and guesses would fight
        a, b, c = _corners(leaf, shapes, time)
        if (solid or not part.two_sided) and dot(vec(bump.normal), cross(b - a, c - a)) < 0.0:
            return False
    normal = rotate(quat(proxy.rotation), vec(bump.normal))
    speed = dot(velocity_at(proxy, vec(first.position) - vec(proxy.position)), normal)
    speed += dot(vec(bump.surface_velocity), vec(bump.normal))
    closing = 0.0
    for k in range(bump.size):
        particle = particles[bump.particles[k]]
        closing = max(closing, max(-dot(vec(particle.travel), normal), 0.0) + particle.leeway)
    return gap < closing + 1.3 * max(speed, 0.0) * step


@inline
def _is_near(leaf: Record, frame: tuple, lower: Vec3, upper: Vec3, reach: Vec3) -> bool:
    """`frame` is where the world's axes and origin are, as the body sees them."""
    x, y, z, origin = frame
    middle, half = (lower + upper) * 0.5, (upper - lower) * 0.5 + reach
    middle = origin + x * middle.x + y * middle.y + z * middle.z
    half = each_abs(x) * half.x + each_abs(y) * half.y + each_abs(z) * half.z
    return overlaps(leaf, middle - half, middle + half)


@kernel
def find_bumps(
    particles: np.ndarray,
    surfaces: Surfaces,
    bodies: np.ndarray,
    proxies: np.ndarray,
    shapes: Shapes,
    bumps: np.ndarray,
    scratches: np.ndarray,
    time: float,
    step: float,
) -> int:
    """Returns their number. Unless that is less than the room for them, call it with more."""
    scratch, branches, nodes, count = scratches[0], surfaces.branches, shapes.nodes, 0
    stack = scratch.stack
    for row in range(len(bodies) - 1):
        body, proxy, depth = bodies[row], proxies[row], 1
        swing = length(vec(proxy.spin)) * step
        if swing > 0.0:
            root = nodes[body.node]
            swing *= length(vec(root.upper) - vec(root.lower)) if body.deforms else body.radius
        reach = each_abs(vec(proxy.velocity)) * (1.3 * step) + Vec3(swing, swing, swing)
        x, y, z = axes_of(conjugate(quat(proxy.rotation)))
        frame = x, y, z, _local(proxy, ZERO)
        stack[0, 0], stack[0, 1] = 0, body.node
        while depth:
            depth -= 1
            i, j = stack[depth, 0], stack[depth, 1]
            branch, node = branches[i], nodes[j]
            if branch.thing >= 0:
                thing = surfaces.things[branch.thing]
                if not (thing.layers & body.mask and thing.mask & body.layers):
                    continue
            if not _is_near(node, frame, vec(branch.lower), vec(branch.upper), reach):
                continue
            if branch.item < 0 or node.item < 0:
                ours, theirs = (
                    vec(branch.upper) - vec(branch.lower),
                    vec(node.upper) - vec(node.lower),
                )
                stack[depth + 1, 0], stack[depth + 1, 1] = i, j
                if node.item >= 0 or (branch.item < 0 and dot(ours, ours) > dot(theirs, theirs)):
                    stack[depth, 0], stack[depth + 1, 0] = branches[i + 1].end, i + 1
                else:
                    stack[depth, 1], stack[depth + 1, 1] = nodes[j + 1].end, j + 1
                depth += 2
                continue

            face, part = surfaces.faces[branch.item], shapes.parts[node.item]
            material = (
                shapes.facets[node.triangle].material if part.kind == TRIANGLE else part.material
            )
            friction = surfaces.frictions[face.thing, body.material if material < 0 else material]
            solid = part.kind == TRIANGLE and body.deforms and surfaces.closed[node.triangle]
            for k in range(4):  # its corners, and then itself
                first = particles[face.corners[k % 3]]
                if k < 3:
                    lower, upper = swept(first)
                    if not (
                        face.own_corners >> k & 1 and _is_near(node, frame, lower, upper, reach)
                    ):
                        continue
                else:
                    bend = surfaces.sharpness[node.triangle] if part.kind == TRIANGLE else 0.0
                    smooth = part.kind == TRIANGLE and bend * first.span < 3.0 * first.radius
                    if smooth or not _may_bulge(face, particles, proxy, node, shapes, (time, step)):
                        continue
                bump = bumps[min(count, len(bumps) - 1)]
                bump.size, bump.body, bump.leaf = 1 if k < 3 else face.size, row, j
                for n in range(3):
                    bump.particles[n] = face.corners[k if k < 3 else n]
                put(bump.friction, (friction[0], friction[1]))
                if _consider(bump, particles, proxy, shapes, scratch, (time, step, solid)):
                    count, proxy.active = count + 1, True
    return count


@kernel
def solve_bumps(
    bumps: np.ndarray,
    particles: np.ndarray,
    proxies: np.ndarray,
    shapes: Shapes,
    scratches: np.ndarray,
    time: float,
    number: int,
    substep: float,
    stride: float,
) -> None:
    """`stride` is the most that any particle is expected to move in one substep."""
    rate = 1.0 / substep
    for bump in bumps:
        if bump.wake > number:
            continue
        proxy, ids = proxies[bump.body], bump.particles
        normal = arm = surface = ZERO
        gap = np.inf
        for attempt in range(2):
            turn = quat(proxy.rotation)
            normal = rotate(turn, vec(bump.normal))
            arm = arm_to(proxy, vec(bump.point) + vec(bump.surface_velocity) * time)
            surface = velocity_at(proxy, arm) + rotate(turn, vec(bump.surface_velocity))
            gap, fastest, point = np.inf, 0.0, vec(proxy.position) + arm
            for k in range(bump.size):
                particle = particles[ids[k]]
                gap = min(gap, dot(vec(particle.position) - point, normal) - bump.clearance)
                relative = vec(particle.velocity) - surface
                fastest = max(fastest, dot(relative, relative))
            slip = math.sqrt(fastest) * substep
            if gap > 0.0:
                skipped = int(min(gap / (stride + 2.0 * length(surface) * substep), 1e6))
                bump.wake, bump.slip = number + skipped, bump.slip + slip * max(skipped, 1)
                break
            bump.slip += slip
            if attempt or bump.slip < STALE * particles[ids[0]].radius:
                break
            _measure(bump, particles, proxy, shapes, scratches[0], time)
        if gap > 0.0:
            continue

        position, velocity, give = -vec(proxy.position) - arm, -surface - vec(proxy.belt), TINY
        for k in range(3 if bump.size > 1 else 1):
            particle, weight = particles[ids[k]], bump.weights[k]
            position += vec(particle.position) * weight
            velocity += vec(particle.velocity) * weight
            give += particle.give * weight * weight
        speed = dot(velocity, normal)
        depth = min(bump.clearance - dot(position, normal), (MAX_PARTING - speed) * substep)
        if depth <= 0.0:
            continue
        slide = (velocity - normal * speed) * substep
        pressed = depth / (give + give_of(proxy, arm, normal))
        held = slide * (1.0 / (give + give_of(proxy, arm, unit(slide))))
        shove = normal * pressed - grip(held, pressed, bump.friction)
        for k in range(3 if bump.size > 1 else 1):
            particle = particles[ids[k]]
            shift(particle, shove * (bump.weights[k] * particle.give), rate)
        nudge(proxy, arm, -shove, rate)
