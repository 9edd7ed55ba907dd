"""Keeps a tie to something glued on the cluster that carries its piece."""

from typing import TYPE_CHECKING

import numpy as np

from ...geometry import quaternions
from .ties import Ties

if TYPE_CHECKING:
    from ..breaking.assembly import Assembly, Clusters


class Hitches:
    """The pins and clamps on one Assembly. A cluster has the Glue's axes; a loose piece its own."""

    def __init__(self, assembly: "Assembly", ties: Ties, bodies: np.ndarray) -> None:
        """`bodies` are as yet unglued."""
        self._ties, numbers = ties, np.full(ties.proxy_count, -1)
        numbers[assembly.rows] = np.arange(len(assembly.rows))
        rows = ties.pins["proxy"]
        self._pins = np.flatnonzero((numbers[rows] >= 0) | (rows == assembly.intact_row))
        self._clamps = np.flatnonzero(np.isin(ties.clamp_pins, self._pins))
        self._clamp_pins = np.searchsorted(self._pins, ties.clamp_pins[self._clamps])

        pieces, places = numbers[rows[self._pins]], ties.pins["place"][self._pins]
        on_intact = pieces < 0
        for pin in np.flatnonzero(on_intact):
            pieces[pin] = np.linalg.norm(assembly.centers - places[pin], axis=1).argmin()
        turns, centers = assembly.rotations[pieces], bodies["center"][assembly.rows[pieces]]
        origins = assembly.centers[pieces] - quaternions.rotate(turns, centers)
        glued = np.where(on_intact[:, None], places, origins + quaternions.rotate(turns, places))
        loose = quaternions.rotate(quaternions.conjugate(turns), glued - origins)
        self._pieces, self._places = pieces, (glued, loose)

        turns, rests = turns[self._clamp_pins], ties.clamps["rest"][self._clamps]
        glued = np.where(
            on_intact[self._clamp_pins, None], rests, quaternions.multiply(turns, rests)
        )
        self._rests = glued, quaternions.multiply(quaternions.conjugate(turns), glued)

    def seat(self, clusters: "Clusters") -> None:
        pins, clamps = self._ties.pins, self._ties.clamps
        held, carriers = clusters.held[self._pieces, None], clusters.carriers[self._pieces]
        pins["proxy"][self._pins] = carriers
        pins["place"][self._pins] = np.where(held, *self._places)
        clamps["proxy"][self._clamps] = carriers[self._clamp_pins]
        clamps["rest"][self._clamps] = np.where(held[self._clamp_pins], *self._rests)
