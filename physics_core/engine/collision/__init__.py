"""Finds where bodies touch."""
