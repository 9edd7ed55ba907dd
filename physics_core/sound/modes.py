"""The free vibrations of a solid box, cylinder or ellipsoid, of any proportions.

This is the Rayleigh-Ritz method of resonant ultrasound spectroscopy: displacements are
polynomials, whose integrals over these three forms are known. Their mirror symmetries split the
problem into eight small ones.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

COUNT = 24
DEGREE = 8
POISSON = 0.3
THINNEST = 1 / 200  # of the longest side: below it, rounding swamps the bending modes

_POWERS = np.array([p for p in product(range(DEGREE + 1), repeat=3) if sum(p) <= DEGREE])
_DOUBLE_FACTORIALS = np.array([np.prod(np.arange(n, 0, -2.0)) for n in range(-1, 2 * DEGREE + 4)])


def _twice(n: np.ndarray) -> np.ndarray:
    return _DOUBLE_FACTORIALS[n + 1]


# The mean of x^p y^q z^r over each form, for even powers. It reaches from -1 to 1.
_MEANS: dict[str, Callable[..., np.ndarray]] = {
    "box": lambda p, q, r: 1 / ((p + 1) * (q + 1) * (r + 1)),
    "cylinder": lambda p, q, r: 2 * _twice(p - 1) * _twice(q - 1) / _twice(p + q + 2) / (r + 1),
    "ellipsoid": lambda p, q, r: (
        3 * _twice(p - 1) * _twice(q - 1) * _twice(r - 1) / _twice(p + q + r + 3)
    ),
}


class Modes(NamedTuple):
    pitches: np.ndarray  # rad/s, where sound travels one unit of length a second along a bar
    coefficients: np.ndarray  # [power, axis, mode]; each mode's mean square is one

    def along(self, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """[point, mode]: how far each mode moves points, given from -1 to 1, in a direction."""
        terms = (points[:, None] ** _POWERS).prod(axis=2)
        return np.einsum("nak,na->nk", np.tensordot(terms, self.coefficients, 1), directions)


class _Family(NamedTuple):
    """The displacements of one symmetry, made orthonormal."""

    powers: np.ndarray
    axes: np.ndarray
    basis: np.ndarray
    stiffness: np.ndarray  # [j, l]: the part that is divided by half-sides j and l


@lru_cache(1024)
def modes_of(form: str, halves: tuple[float, float, float]) -> Modes:
    """The lowest, less the six rigid motions. A cylinder lies along Z."""
    families, inverse = _families(form), 1 / np.array(halves)
    solved = [
        np.linalg.eigh(np.tensordot(np.outer(inverse, inverse), f.stiffness)) for f in families
    ]
    found = sorted(
        (value, i, k)
        for i, (values, _) in enumerate(solved)
        for k, value in enumerate(values[:COUNT])
    )[6 : 6 + COUNT]
    coefficients = np.zeros((len(_POWERS), 3, COUNT), np.float32)
    for mode, (_, i, k) in enumerate(found):
        family = families[i]
        coefficients[family.powers, family.axes, mode] = family.basis @ solved[i][1][:, k]
    return Modes(np.sqrt([value for value, _, _ in found]), coefficients)


@cache
def _families(form: str) -> list[_Family]:
    unit = np.eye(3, dtype=int)
    shear, lame = 0.5 / (1 + POISSON), POISSON / (1 + POISSON) / (1 - 2 * POISSON)
    pairs = np.einsum("ij,kl->ijkl", unit, unit)
    elasticity = lame * pairs + shear * (pairs.transpose(0, 2, 1, 3) + pairs.transpose(0, 2, 3, 1))

    def mean(powers: np.ndarray) -> np.ndarray:
        even = ((powers % 2 == 0) & (powers >= 0)).all(axis=-1)
        return even * _MEANS[form](*np.moveaxis(powers.clip(0), -1, 0))

    families = []
    for parity in product((0, 1), repeat=3):
        rows, axes = ((_POWERS[:, None] + unit) % 2 == parity).all(axis=2).nonzero()
        powers = _POWERS[rows]
        sums = powers[:, None] + powers
        basis = np.linalg.inv(np.linalg.cholesky(mean(sums) * (axes[:, None] == axes))).T
        stiffness = np.empty((3, 3, len(rows), len(rows)))
        for j, k in product(range(3), repeat=2):
            slopes = np.outer(powers[:, j], powers[:, k]) * mean(sums - unit[j] - unit[k])
            stiffness[j, k] = basis.T @ (elasticity[axes[:, None], j, axes, k] * slopes) @ basis
        families.append(_Family(rows, axes, basis, stiffness))
    return families
