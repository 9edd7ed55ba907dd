"""All that pushes bodies, other than contacts and joints. A kind of force is a row of `KINDS`."""

from .forces import Forces

__all__ = ["Forces"]
