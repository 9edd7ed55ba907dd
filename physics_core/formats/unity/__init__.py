"""Unity: a `.kiln.json` beside the model, from which an editor script builds the components."""

from .preparing import SCRIPT, TARGET, prepared, script

__all__ = ["SCRIPT", "TARGET", "prepared", "script"]
