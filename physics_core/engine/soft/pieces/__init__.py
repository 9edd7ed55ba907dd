"""Each kind of soft thing as particles and elements. A new kind is a row of `MAKERS`."""

from collections.abc import Callable
from typing import Any

from ....errors import naming
from ....model.softs import Cloth, Network, Rope, Soft, SoftBody
from .cages import soft_body
from .piece import Batch, Piece
from .sheets import cloth
from .strands import network, rope

__all__ = ["Batch", "Piece", "piece_of"]

MAKERS: dict[type, Callable[[Any], Piece]] = {
    Network: network,
    Rope: rope,
    Cloth: cloth,
    SoftBody: soft_body,
}


def piece_of(soft: Soft) -> Piece:
    with naming(f'"{soft.id}"'):
        return MAKERS[type(soft)](soft)
