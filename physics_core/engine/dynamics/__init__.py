"""Moves bodies under their contacts and joints."""
