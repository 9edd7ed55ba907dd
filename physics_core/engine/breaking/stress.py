"""The stress in each bond, with pieces as rigid bodies and bonds as beds of springs.

This is Kawai's rigid-body-spring model (1978). A bond is as stiff as the material between the
centers of its pieces, so stress is shared out as in a solid, however uneven the pieces are. How
stiff the material is cancels out, and is taken as one.
"""

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ...errors import KilnError
from ...model.bonds import GROUND, Bonds

MAX_ENTRIES = 2**28  # of the matrix's band, which then takes 2 GB
_FLOOR = 1e-13  # of the diagonal is added to it, for pieces that hang by a sliver
_KEPT_FACTORS = 3


class Springs:
    """A piece's motion and its load each have six parts: along, and then about, its center."""

    def __init__(self, bonds: Bonds, centers: np.ndarray) -> None:
        self._bonds = bonds
        arms = bonds.centers[:, None] - centers[bonds.ends]
        depths = abs((arms * bonds.normals[:, None]).sum(axis=2)) * (bonds.ends != GROUND)
        self._lengths = np.maximum(depths.sum(axis=1), 0.05 * np.sqrt(bonds.areas))

        # How the motions of its two pieces open each bond, and how it resists.
        opening = np.tile(np.eye(6), (len(arms), 2, 1, 1))
        opening[:, :, :3, 3:] = np.cross(arms[:, :, None], np.eye(3))
        self._opening = np.concatenate([-opening[:, 0], opening[:, 1]], axis=2)
        beds = np.zeros((len(arms), 6, 6))
        beds[:, :3, :3] = bonds.areas[:, None, None] * np.eye(3)
        beds[:, 3:, 3:] = np.einsum("ijj,kl->ikl", bonds.spreads, np.eye(3)) - bonds.spreads
        beds /= self._lengths[:, None, None]
        self._stiffness = self._opening.transpose(0, 2, 1) @ beds @ self._opening
        self._of_corners = np.arange(len(arms)).repeat(np.diff([*bonds.starts, len(bonds.corners)]))
        self._factors: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}  # only to save time

    def stresses(
        self,
        whole: np.ndarray,
        free: np.ndarray,
        loads: np.ndarray,
        inertia: np.ndarray | None = None,
    ) -> np.ndarray:
        """The greatest tension in each bond. Pieces that are not `free` are held still.

        `inertia`, [piece, 6, 6], resists each piece's own motion, which keeps a brief load local.
        """
        used = whole & np.append(free, False)[self._bonds.ends].any(axis=1)
        if not used.any():
            return np.zeros(len(whole))
        key = used.tobytes() + free.tobytes() + (b"" if inertia is None else inertia.tobytes())
        known = key in self._factors
        order, factor = self._factors.pop(key) if known else self._factor(used, free, inertia)
        self._factors = dict([*self._factors.items(), (key, (order, factor))][-_KEPT_FACTORS:])
        motions = np.zeros((len(free) + 1, 6))
        solved = cho_solve_banded((factor, True), loads[order].ravel(), check_finite=False)
        motions[order] = solved.reshape(-1, 6)
        return self._tensions(motions) * used

    def _factor(
        self, used: np.ndarray, free: np.ndarray, inertia: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Walls and frames give a narrow band, which LAPACK factors faster than SuperLU would."""
        ends, count = self._bonds.ends[used], len(free) + 1
        links = coo_array((np.ones(len(ends)), ends[:, :2].T % count), (count, count))
        chosen = np.flatnonzero(free)
        order = chosen[reverse_cuthill_mckee(csr_array(links)[chosen][:, chosen])]
        places = np.full(count, -1)
        places[order] = np.arange(len(order))

        width = 6 + 6 * int(np.ptp(places[ends], axis=1)[places[ends].min(1) >= 0].max(initial=0))
        if (size := 6 * len(order) * width) > MAX_ENTRIES:
            raise KilnError(f"{len(order):,} pieces are too many to glue in one block; use fewer")
        band = _banded(places[ends], self._stiffness[used], width, size)
        if inertia is not None:
            band += _banded(places[order, None], inertia[order], width, size)
        band[::width] *= 1 + _FLOOR
        band = band.reshape(-1, width).T
        return order, cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False)

    def _tensions(self, motions: np.ndarray) -> np.ndarray:
        bonds, own = self._bonds, self._of_corners
        strains = np.einsum("ijk,ik->ij", self._opening, motions[bonds.ends].reshape(-1, 12))
        strains = (strains / self._lengths[:, None])[own]
        tractions = strains[:, :3] + np.cross(strains[:, 3:], bonds.corners)
        pull = np.einsum("ij,ij->i", tractions, bonds.normals[own])
        shear_squared = np.einsum("ij,ij->i", tractions, tractions) - pull**2
        # The greater principal stress: so pressure strengthens a bond against shear.
        return np.maximum.reduceat(
            pull / 2 + np.sqrt(abs(pull**2 / 4 + shear_squared)), bonds.starts
        )


def _banded(places: np.ndarray, blocks: np.ndarray, width: int, size: int) -> np.ndarray:
    """The sum of blocks, each over some pieces' places, as the columns of a lower band."""
    index = (6 * places[:, :, None] + np.arange(6)).reshape(len(places), -1)
    row, column = index[:, :, None], index[:, None, :]
    stored = (row >= column) & (column >= 0)
    return np.bincount((column * (width - 1) + row)[stored], blocks[stored], size)
