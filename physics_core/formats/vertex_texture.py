"""A vertex animation texture, and its description. docs/clips.md gives the layout."""

import json
from typing import Any

import numpy as np

from ..clips.moves import Moves
from ..errors import KilnError
from . import exr
from .targets import Y_UP

GRID = 1024  # a piece's number is stored as a cell of this grid, which 16-bit UVs still tell apart
MAX_WIDTH, MAX_HEIGHT = 8192, 16384


def check_size(pieces: int, frames: int) -> None:
    if pieces > GRID**2 or 2 * pieces * (frames + 1) > MAX_WIDTH * MAX_HEIGHT:
        raise KilnError(
            f"{pieces:,} pieces over {frames:,} frames do not fit in a texture of "
            f"{MAX_WIDTH} × {MAX_HEIGHT}; trim the take, or use fewer pieces"
        )


def piece_uvs(pieces: np.ndarray) -> np.ndarray:
    """As glTF has them, with V running down."""
    return (np.stack([pieces % GRID, pieces // GRID], axis=-1) + 0.5) / GRID


def texture(moves: Moves) -> np.ndarray:
    """[row, column, RGBA] for Moves in meters."""
    frames, pieces = moves.scales.shape
    check_size(pieces, frames)
    poses = np.empty((frames + 1, pieces, 8), np.float32)
    poses[0] = 0, 0, 0, 1, 0, 0, 0, 1
    poses[0, :, :3], poses[1:, :, :3] = Y_UP.point(moves.pivots), Y_UP.point(moves.positions)
    poses[1:, :, 3], poses[1:, :, 7] = moves.scales, moves.rotations[..., 0]
    poses[1:, :, 4:7] = Y_UP.point(moves.rotations[..., 1:])
    texels = poses.reshape(-1, 4)
    # One frame to a row, unless that would be too wide or too tall.
    width = min(2 * pieces, MAX_WIDTH) if frames < MAX_HEIGHT else MAX_WIDTH
    return np.pad(texels, ((0, -len(texels) % width), (0, 0))).reshape(-1, width, 4)


def description(moves: Moves, reach: float) -> dict[str, Any]:
    """`reach` is the farthest that a vertex rests from its pivot."""
    places, margin = Y_UP.point(moves.positions).reshape(-1, 3), reach * moves.scales.max()
    return {
        "version": 1,
        "pieces": moves.scales.shape[1],
        "frames": moves.scales.shape[0],
        "frame_rate": moves.frame_rate,
        "loops": moves.loops,
        "bounds": [(places.min(axis=0) - margin).tolist(), (places.max(axis=0) + margin).tolist()],
    }


def files(stem: str, moves: Moves, facts: dict[str, Any]) -> dict[str, bytes]:
    return {
        f"{stem}.exr": exr.encode(texture(moves)),
        f"{stem}.vat.json": json.dumps(facts, indent=2).encode("ascii") + b"\n",
    }
