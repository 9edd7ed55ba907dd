"""Refuses work that cannot fit in this computer's memory."""

import ctypes
import os
import sys
from functools import cache

from ...physics_core.errors import KilnError

# Seven keys of 72 bytes, held twice since Blender evaluates a copy, and the Clip in two processes.
BYTES_PER_POSE = 7 * 72 * 2 + 13 * 8 * 2


@cache
def installed_memory() -> int:
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        known = ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        return kilobytes.value * 1024 if known else sys.maxsize
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def check_fits(size: int, what: str) -> None:
    if size > installed_memory():
        raise KilnError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and this computer has "
            f"{installed_memory() / 1e9:,.1f} GB; use fewer frames or fewer bodies"
        )
