"""The commands. A new one is a row here."""

from . import bake, check, export, fit, ragdoll
from .command import Command

COMMANDS: dict[str, Command] = {
    "bake": bake.COMMAND,
    "fit": fit.COMMAND,
    "ragdoll": ragdoll.COMMAND,
    "export": export.COMMAND,
    "check": check.COMMAND,
}
