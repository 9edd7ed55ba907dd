"""Cuts a closed mesh into pieces that add up to it. See docs/destruction.md."""

from .cutting import Shard, fracture, fracture_all
from .patterns import Pattern

__all__ = ["Pattern", "Shard", "fracture", "fracture_all"]
