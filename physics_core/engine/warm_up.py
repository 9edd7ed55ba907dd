"""Loads every kernel before a bake, so that the wait for the compiler can be shown."""

from collections.abc import Callable

from numba.core import event

from ..model import BallJoint, Body, Box, Model, Sphere
from .native.jit import KERNELS
from .world import World


class _Reporter(event.Listener):
    def __init__(self, progress: Callable[[str, float], None]) -> None:
        self._progress = progress

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"] in KERNELS:
            ready = sum(bool(kernel.signatures) for kernel in KERNELS)
            self._progress("Compiling the solver (only once)…", ready / len(KERNELS))

    def on_end(self, ended: event.Event) -> None:
        pass


def warm_up(progress: Callable[[str, float], None]) -> None:
    if all(kernel.signatures for kernel in KERNELS):
        return
    progress("Loading the solver…", 0.0)
    bodies = (
        Body("floor", Box((4, 4, 1)), type="fixed"),
        Body("swinging", Sphere(0.5), position=(0, 0, 1)),
        Body("sleeping", Sphere(0.5), position=(0, 1, 1), start_asleep=True),
    )
    with event.install_listener("numba:compile", _Reporter(progress)):
        World(Model(bodies, (BallJoint("joint", None, "swinging"),)), threads=1).step()
