"""Turns a Model into the engine's flat arrays."""
