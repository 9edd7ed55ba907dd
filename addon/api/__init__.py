"""The verbs that buttons, commands and scripts all call. See docs/python.md.

Those that work on a scene take it as the keyword `scene`, and use the context's without it.
A fault that the user can mend raises KilnError.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from .surface import *

__getattr__ = on_first_use(__name__, "surface")


def __dir__() -> list[str]:
    return __getattr__("__all__")
