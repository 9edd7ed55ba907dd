"""Fitting and measuring many named meshes, as the worker's jobs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import naming
from ..geometry.hull import finite_points
from ..geometry.topology import compact
from ..model import Child
from .deviation import Deviation, Source
from .recipes import Fit, Recipe, fit

Progress = Callable[[str, float], None]


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    vertices: np.ndarray
    triangles: np.ndarray
    labels: np.ndarray
    faces: np.ndarray | None = None  # the triangles to cover; None is all


@dataclass(frozen=True, eq=False)
class Outcome:
    uncovered: float
    filled: float
    fit: Fit | None = None
    seconds: float = 0.0  # spent fitting
    heat: tuple[np.ndarray, np.ndarray] | None = None


def fit_all(orders: Sequence[tuple[Subject, Recipe]], progress: Progress) -> list[Outcome]:
    outcomes = []
    for i, (subject, recipe) in enumerate(orders):

        def report(share: float, i: int = i, name: str = subject.name) -> None:
            progress(f"Fitting {name}", (i + 0.9 * share) / len(orders))

        report(0)
        with naming(f'Object "{subject.name}"'):
            started = time.perf_counter()
            mesh, labels = (subject.vertices, subject.triangles), subject.labels
            if subject.faces is not None:
                mesh, labels = compact(mesh[0], mesh[1][subject.faces]), labels[subject.faces]
            result = fit(*mesh, recipe, labels, report)
            seconds = time.perf_counter() - started
            progress(f"Measuring {subject.name}", (i + 0.9) / len(orders))
            deviation = _deviation(subject, result.colliders)
            outcomes.append(Outcome(deviation.uncovered, deviation.filled, result, seconds))
    return outcomes


def measure_all(
    orders: Sequence[tuple[Subject, Sequence[Child]]], heat: bool, progress: Progress
) -> list[Outcome]:
    outcomes = []
    for i, (subject, colliders) in enumerate(orders):
        progress(f"Measuring {subject.name}", i / len(orders))
        with naming(f'Object "{subject.name}"'):
            deviation = _deviation(subject, colliders)
            map_ = deviation.heat() if heat else None
            outcomes.append(Outcome(deviation.uncovered, deviation.filled, heat=map_))
    return outcomes


def _deviation(subject: Subject, colliders: Sequence[Child]) -> Deviation:
    source = Source(finite_points(subject.vertices), subject.triangles)
    return Deviation(source, colliders, subject.faces)
