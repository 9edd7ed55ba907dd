"""The jobs that a worker can run. A new one is a row here."""

from typing import NamedTuple


class JobKind(NamedTuple):
    """A function that takes the keyword `progress`. Its arguments and result are pickled."""

    module: str  # relative to physics_core, and imported only in the worker
    function: str
    # Each lane has its own process, and runs its jobs in order. So a bake waits for the compiler
    # that it needs, and a job that needs none does not.
    lane: str
    # It also takes `watch`, which it calls with how things stand, and which says whether to stop.
    watched: bool = False


JOBS = {
    "prepare": JobKind(".clips.baking", "prepare", lane="solver"),
    "bake": JobKind(".clips.baking", "rebake", lane="solver", watched=True),
    "reduce": JobKind(".clips.reduction", "reduce", lane="solver"),
    "call": JobKind(".worker.pool", "call", lane="solver"),
    "settle": JobKind(".clips.settling", "settle", lane="solver"),
    "throw": JobKind(".clips.throwing", "solve_throw", lane="solver"),
    "sound": JobKind(".sound.rendering", "render", lane="solver"),
    "fit": JobKind(".fitting.batch", "fit_all", lane="fitting"),
    "fracture": JobKind(".fitting.fracture", "fracture_all", lane="fitting"),
    "measure": JobKind(".fitting.batch", "measure_all", lane="fitting"),
}
