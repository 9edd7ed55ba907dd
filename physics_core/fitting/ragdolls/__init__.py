"""Ragdolls from skinned rigs, as functions on arrays. See docs/ragdolls.md."""
