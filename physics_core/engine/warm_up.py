"""Loads the solver before a bake, and shows any wait for the compiler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from ..model import BallJoint, Body, Box, Model, Sphere
from .native.jit import KERNELS
from .world import World

# Every scene needs the kernels of these packages. The rest are compiled when they are first used.
_SOLVER = tuple(f"{__package__}.{name}." for name in ("collision", "dynamics", "islands"))


def solver_kernels() -> list[Any]:
    return [kernel for kernel in KERNELS if kernel.__module__.startswith(_SOLVER)]


class _Reporter(event.Listener):
    def __init__(self, progress: Callable[[str, float], None]) -> None:
        self._progress = progress

    def on_start(self, started: event.Event) -> None:
        if (kernel := started.data["dispatcher"]) not in KERNELS:
            return
        if kernel in (kernels := solver_kernels()):
            ready = sum(bool(each.signatures) for each in kernels)
            self._progress("Compiling the solver (only once)…", ready / len(kernels))
        else:
            self._progress("Compiling for this kind of scene (only once)…", 0.0)

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def compiling_shown(progress: Callable[[str, float], None]) -> Iterator[list[float]]:
    """Afterward, the list sums to the seconds that went into compiling and loading."""
    waits: list[float] = []
    timer = event.install_timer("numba:compiler_lock", waits.append)
    with event.install_listener("numba:compile", _Reporter(progress)), timer:
        yield waits


def warm_up(progress: Callable[[str, float], None]) -> None:
    if all(kernel.signatures for kernel in solver_kernels()):
        return
    progress("Loading the solver…", 0.0)
    bodies = (
        Body("floor", Box((4, 4, 1)), type="fixed"),
        Body("swinging", Sphere(0.5), position=(0, 0, 1)),
        Body("sleeping", Sphere(0.5), position=(0, 1, 1), start_asleep=True),
    )
    with compiling_shown(progress):
        World(Model(bodies, (BallJoint("joint", None, "swinging"),)), threads=1).step()
