"""What a check reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    check: str  # an id that stays the same from release to release
    severity: str  # an "ERROR" stops a bake, and a "WARNING" does not
    message: str
    object: str = ""  # the name of the object to go to, if there is one
    fix: str = ""  # what `api.fix` would do about it, if anything
