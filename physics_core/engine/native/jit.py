"""The decorators of compiled code.

`@kernel` is for what Python calls, `@inline` for short formulas that kernels call, and `@function`
for longer ones, which would take too long to compile again at each use.

Left out on purpose: fastmath (results stop being reproducible), inline="always" (slow to compile;
LLVM inlines instead) and prange (see `team`).

Traps:
- Kernels cannot allocate, so pass scratch space in. Few arrays make for cheap calls.
- A record is a reference: `r[i], r[j] = r[j], r[i]` does not swap.
- A cached recursive function crashes when reloaded: use an explicit stack.
- A literal argument, such as 0 or True, compiles another copy of an `@inline` callee.
"""

import ast
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable
from numba.misc.appdirs import user_cache_dir

# No test for division by zero, no reference counting, and one wrapper fewer to compile.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINE = {**OPTIONS, "forceinline": True}

inline = register_jitable(**INLINE)  # these two leave the function plain Python as well
function = register_jitable(**OPTIONS)

KERNELS: list[Any] = []


def kernel(source: Callable) -> Any:
    # Numba watches only a kernel's own file, so each version of its imports gets its own folder.
    files = sorted(_with_imports(Path(inspect.getfile(source))))
    digest = hashlib.sha256(f"{__name__} {sys.version} {numba.__version__}".encode())
    for path in files:
        digest.update(path.read_bytes())
    root = os.environ.get("KILN_CACHE_DIR") or user_cache_dir("kiln", False)

    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, f"{root}/{digest.hexdigest()[:16]}"
    try:
        KERNELS.append(numba.njit(cache=True, nogil=True, **OPTIONS)(source))
    finally:
        numba.config.CACHE_DIR = others
    return KERNELS[-1]


@cache
def _with_imports(path: Path) -> frozenset[Path]:
    """A module's file and those of all the modules that it imports by a relative name."""
    found = {path}
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for module in base, *(base / name.name for name in node.names):
                if module.with_suffix(".py").is_file():
                    found |= _with_imports(module.with_suffix(".py"))
    return frozenset(found)
