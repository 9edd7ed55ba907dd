"""The forces of soft bodies: corotated bricks, and the bonds that hold a skin to them.

A brick's strain is a mean, and a part that varies across it. That part is taken as plane stress,
without the false shear of a trilinear element, so a cage one cell thick bends as a beam does and
a Poisson's ratio near ½ does not lock it.
"""

import math

import numpy as np

from ..native.algebra import (
    TINY,
    Quat,
    Real,
    Record,
    Symmetric,
    Vec3,
    axes_of,
    clamp_length,
    cross,
    dot,
    inverse,
    times,
    turned,
)
from ..native.jit import function, inline, kernel
from ..native.lanes import load, store
from .elements import corner, elastic_parts, push

HARDENING = 0.5  # yield strain for each square of a dent's: it keeps a cell from flowing flat
PLASTIC_MOMENT = 1.5  # of a rectangular section, over the moment at which it starts to yield


@inline
def _mixed(v: tuple) -> tuple:
    """One stage of a Walsh-Hadamard transform."""
    sums = v[0] + v[1], v[2] + v[3], v[4] + v[5], v[6] + v[7]
    return sums + (v[0] - v[1], v[2] - v[3], v[4] - v[5], v[6] - v[7])


@inline
def _modes(v: tuple) -> tuple:
    """Corner k is on the negative side of each axis whose bit k has. It is its own transpose."""
    return _mixed(_mixed(_mixed(v)))


@inline
def _local(axes: tuple, v: Vec3) -> Vec3:
    return Vec3(dot(axes[0], v), dot(axes[1], v), dot(axes[2], v))


@inline
def _world(axes: tuple, x: Real, y: Real, z: Real) -> Vec3:
    return axes[0] * x + axes[1] * y + axes[2] * z


@inline
def _plastic(cell: Record, k: np.int64) -> Vec3:
    return Vec3(load(cell.plastic[k]), load(cell.plastic[k + 1]), load(cell.plastic[k + 2]))


@inline
def _flow(cell: Record, k: np.int64, more: Vec3) -> None:
    total = _plastic(cell, k) + more
    store(cell.plastic[k], total.x)
    store(cell.plastic[k + 1], total.y)
    store(cell.plastic[k + 2], total.z)


@inline
def _plane_stress(strain: Vec3, nu: Real) -> Vec3:
    a, b = strain.x + nu * strain.y, strain.y + nu * strain.x
    return Vec3(a, b, strain.z * (1.0 - nu) * 0.5) * (1.0 / (1.0 - nu * nu))


@inline
def _mises_square(s: Vec3) -> Real:
    return s.x * (s.x - s.y) + s.y * s.y + 3.0 * s.z * s.z


@inline
def _settled(cell: Record, at: np.int64, strain: Vec3, flow: Vec3, fade: float) -> Vec3:
    _flow(cell, at, flow)
    return elastic_parts(cell, at, strain - flow, fade)


@function
def _stresses(cell: Record, strains: tuple, fade: float) -> tuple:
    """Over Young's modulus, for the mean's stretches and shears, and for each axis the two
    stretches and the shear that vary along it.

    It yields as a rectangular section does, when (force ÷ its limit)² + moment ÷ its limit is one.
    """
    nu, at = load(cell.poisson), np.int64(0)
    normal, shear = strains[0] - _plastic(cell, at), strains[1] - _plastic(cell, at + 3)
    x, y = strains[2] - _plastic(cell, at + 6), strains[3] - _plastic(cell, at + 9)
    z, twice_mu = strains[4] - _plastic(cell, at + 12), 1.0 / (1.0 + nu)
    mean = (normal.x + normal.y + normal.z) * (1 / 3)
    uneven = normal - Vec3(mean, mean, mean)
    forces = (1.5 * dot(uneven, uneven) + 3.0 * dot(shear, shear)) * twice_mu * twice_mu
    moments = _mises_square(_plane_stress(x, nu)) + _mises_square(_plane_stress(y, nu))
    moments = (moments + _mises_square(_plane_stress(z, nu))) * (1 / PLASTIC_MOMENT**2) + 1e-30
    load_now = (math.sqrt(moments) + math.sqrt(moments + 4.0 * forces)) * 0.5
    dent = nu * 0.0
    for k in range(15):
        dent += load(cell.plastic[k]) * load(cell.plastic[k])
    share = max(1.0 - (load(cell.yield_strain) + HARDENING * dent) / load_now, 0.0)

    normal = _settled(cell, at, normal, uneven * share, fade)
    pressure = (normal.x + normal.y + normal.z) * nu / (1.0 - 2.0 * nu)
    return (
        (normal + Vec3(pressure, pressure, pressure)) * twice_mu,
        _settled(cell, at + 3, shear, shear * share, fade) * twice_mu,
        _plane_stress(_settled(cell, at + 6, x, x * share, fade), nu) * (1 / 3),
        _plane_stress(_settled(cell, at + 9, y, y * share, fade), nu) * (1 / 3),
        _plane_stress(_settled(cell, at + 12, z, z * share, fade), nu) * (1 / 3),
    )


@inline
def _counter_turn(x: Vec3, y: Vec3, z: Vec3, torque: Vec3) -> Vec3:
    """The w for which forces w × x, w × y and w × z on those arms have this torque."""
    a, b, c = Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z)
    aa, bb, cc = dot(a, a), dot(b, b), dot(c, c)
    spare = (aa + bb + cc) * 1e-4
    moments = Symmetric(
        bb + cc + spare, aa + cc + spare, aa + bb + spare, -dot(a, b), -dot(a, c), -dot(b, c)
    )
    return times(inverse(moments), torque)


@kernel
def pull_cells(cells: np.ndarray, particles: np.ndarray, fade: float) -> None:
    for cell in cells:
        at = cell.corners
        _, x, y, xy, z, xz, yz, xyz = _modes(
            (
                corner(particles, at[0]),
                corner(particles, at[1]),
                corner(particles, at[2]),
                corner(particles, at[3]),
                corner(particles, at[4]),
                corner(particles, at[5]),
                corner(particles, at[6]),
                corner(particles, at[7]),
            )
        )
        halves = load(cell.halves)
        a, b, c = 0.125 / halves[0], 0.125 / halves[1], 0.125 / halves[2]
        fx, fy, fz = x * a, y * b, z * c

        # The nearest rotation, by one Newton step from the last substep's.
        rotation = Quat(*load(cell.rotation))
        r = axes_of(rotation)
        fit = max(dot(r[0], fx) + dot(r[1], fy) + dot(r[2], fz), 1.0)
        turn = (cross(r[0], fx) + cross(r[1], fy) + cross(r[2], fz)) * (1.5 / (fit + TINY))
        rotation = turned(rotation, clamp_length(turn, 0.5))
        store(cell.rotation, rotation)
        r = axes_of(rotation)

        fx, fy, fz = _local(r, fx), _local(r, fy), _local(r, fz)
        p, q, t, w = _local(r, xy), _local(r, xz), _local(r, yz), _local(r, xyz)
        strains = (
            Vec3(fx.x - 1.0, fy.y - 1.0, fz.z - 1.0),
            Vec3(fy.x + fx.y, fz.x + fx.z, fz.y + fy.z) * 0.5,
            Vec3(p.y * b, q.z * c, p.z * b + q.y * c),
            Vec3(p.x * a, t.z * c, p.z * a + t.x * c),
            Vec3(q.x * a, t.y * b, q.y * a + t.x * b),
        )
        n, s, sx, sy, sz = _stresses(cell, strains, fade)
        sw = elastic_parts(cell, np.int64(15), Vec3(w.x * a, w.y * b, w.z * c), fade) * (1 / 9)

        k = -load(cell.stiffness)
        a, b, c = a * k, b * k, c * k
        on_x = _world(r, n.x, s.x, s.y) * a
        on_y = _world(r, s.x, n.y, s.z) * b
        on_z = _world(r, s.y, s.z, n.z) * c
        on_xy = _world(r, sy.x * a, sx.x * b, sx.z * b + sy.z * a)
        on_xz = _world(r, sz.x * a, sx.z * c + sz.z * a, sx.y * c)
        on_yz = _world(r, sy.z * c + sz.z * b, sz.y * b, sy.y * c)
        on_xyz = _world(r, sw.x * a, sw.y * b, sw.z * c)

        torque = cross(x, on_x) + cross(y, on_y) + cross(z, on_z) + cross(xyz, on_xyz)
        torque += cross(xy, on_xy) + cross(xz, on_xz) + cross(yz, on_yz)
        undo = _counter_turn(x, y, z, -torque)
        on_x, on_y, on_z = on_x + cross(undo, x), on_y + cross(undo, y), on_z + cross(undo, z)
        forces = _modes((on_x * 0.0, on_x, on_y, on_xy, on_z, on_xz, on_yz, on_xyz))
        for j in range(8):
            push(particles, at[j], forces[j])


@kernel
def pull_bonds(bonds: np.ndarray, particles: np.ndarray) -> None:
    for bond in bonds:
        gap = corner(particles, bond.corners[8])
        for k in range(8):
            gap -= corner(particles, bond.corners[k]) * load(bond.weights[k])
        store(bond.elastic, gap)
        force = gap * load(bond.stiffness)
        push(particles, bond.corners[8], -force)
        for k in range(8):
            push(particles, bond.corners[k], force * load(bond.weights[k]))
