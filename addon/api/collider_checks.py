"""Checks on shapes and masses, and their fixes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import bpy
import numpy as np
from bpy.types import Object

from ...physics_core.errors import KilnError
from ...physics_core.fitting import Recipe, flaws
from ...physics_core.fitting.overlaps import starting_overlaps
from ...physics_core.model import Hull, Mesh, Model, Shape
from ...physics_core.model.mass import mass_properties
from ...physics_core.model.shapes import children_of
from ..read import transforms
from ..read.cast import Cast, body_id, can_be
from ..read.colliders import PRIMITIVES
from ..read.fits import fits_of, is_replaceable, made_by
from ..read.glue import is_generated
from ..read.shapes import Piece, ShapeReader, subject
from ..read.stage import staged
from .arguments import Scene, editable
from .findings import Finding
from .fitting import Fitting, plan_fit, plan_refit, reading

Fault = tuple[str, str]  # a check's id, and what follows the object's name in the message

MOST_OVERLAPS = 50
LIGHTEST, HEAVIEST = 1.0, 23_000.0  # kg/m³: air, and osmium
_UNEVEN = 0.01


def fix(finding: Finding, *, scene: Scene | None = None) -> None:
    """Does what the finding's `fix` says."""
    if fitting := plan_fix(finding, scene or bpy.context.scene):
        fitting.finish()


def plan_fix(finding: Finding, scene: Scene) -> Fitting | None:
    """A fix that takes a fit is left to be finished; any other is done."""
    if not finding.fix or finding.check not in FIXES:
        raise KilnError(f"This has no automatic fix: {finding.message}")
    if (ob := scene.objects.get(finding.object)) is None:
        raise KilnError(f'There is no object "{finding.object}" any more; check again')
    return FIXES[finding.check][1](editable(ob)[0], scene)


def _finding(ob: Object, check: str, message: str) -> Finding:
    fixable = check in FIXES and ob.is_editable and (check, ob.type) != ("distorted", "EMPTY")
    label = FIXES[check][0] if fixable else ""
    return Finding(check, "WARNING", f"{subject(ob)} {message}", ob.name, label)


def stale_colliders(scene: Scene, _: Model | None) -> Iterator[Finding]:
    owners, findings = [ob for ob in scene.objects if fits_of(ob)], []
    with reading(scene, owners) as reader:
        for ob in owners:
            for each in fits_of(ob):
                parts = reader.parts(ob, each)
                if parts and not any(map(is_replaceable, parts)):
                    continue  # all are the user's own by now
                with suppress(KilnError):  # reading the scene reports these
                    if why := reader.why_stale(ob, each):
                        findings.append(_finding(ob, "stale", f"needs a refit: {why}"))
    yield from findings


def faulty_shapes(scene: Scene, _: Model | None) -> Iterator[Finding]:
    cast, findings = Cast(scene), []
    known: dict[tuple, list[Fault]] = {}
    with staged(scene, cast.objects, scene.frame_start) as stage:
        reader = ShapeReader(scene, stage.depsgraph, cast)
        for body, matrix in zip(cast.bodies, stage.matrices(cast.bodies), strict=True):
            if not transforms.usable(matrix) or is_generated(body):
                continue
            rotation, stretch = transforms.split(matrix)
            frame, dynamic = transforms.compose(rotation, matrix[:3, 3]), can_be(body, "DYNAMIC")
            for piece in reader.pieces(body):
                with suppress(KilnError):
                    whole = reader.shape(body, [piece], frame, transforms.rounded(stretch))
                    shape = children_of(whole)[0][0]
                    key = shape, piece.recipe.kind, piece.ob == body, dynamic
                    if key not in known:
                        known[key] = list(_faults(shape, piece, body, scene))
                    own = matrix if piece.matrix is None else piece.matrix
                    faults = [*known[key], *_distortion(piece, own)]
                    findings += [_finding(piece.ob, *fault) for fault in faults]
    yield from findings


def _faults(shape: Shape, piece: Piece, body: Object, scene: Scene) -> Iterator[Fault]:
    if isinstance(shape, Hull) and piece.recipe.kind == "HULL":
        count, limit = flaws.corner_count(shape), scene.kiln.max_hull_vertices
        if 0 < limit < count:
            yield "many-vertices", f"is a hull of {count:,} vertices, and the limit is {limit}"
        if piece.ob != body and (dent := flaws.dent(shape, piece.geometry.triangles)):
            yield "not-convex", f"is not convex: its hull fills a dent {dent:.3g} m deep"
    if piece.ob != body and flaws.is_sliver(shape):
        yield "sliver", "is a sliver, which game engines may drop or let bodies through; thicken it"
    if isinstance(shape, Mesh):
        if can_be(body, "DYNAMIC"):
            yield "dynamic-mesh", "is a dynamic triangle mesh, which game engines do not simulate"
        found = flaws.of_mesh(shape)
        if found.flipped:
            yield "flipped", f"has triangles that face against their neighbors ({found.flipped:,})"
        if found.slivers:
            yield "sliver-faces", f"has triangles with next to no area ({found.slivers:,})"
        if found.inside_out and not shape.two_sided:
            yield "inside-out", "is one-sided and inside out, so bodies pass into it"
        if found.open_edges and not shape.two_sided:
            yield "open-one-sided", "is one-sided and open, so bodies pass through it from behind"
        elif found.holed:
            yield "open", f"has holes ({found.open_edges:,} open edges); close any not meant to be"


def _distortion(piece: Piece, matrix: np.ndarray) -> Iterator[Fault]:
    kind, linear = piece.recipe.kind, matrix[:3, :3]
    if kind not in PRIMITIVES:
        return
    scales = np.linalg.norm(linear, axis=0)
    round_ = {"BOX": [0], "SPHERE": [0, 1, 2]}.get(kind) or np.delete(range(3), piece.recipe.axis)
    widths = np.ptp(piece.geometry.vertices, axis=0) * scales
    if transforms.shear(linear / scales) > _UNEVEN / 10:
        yield "distorted", f"is sheared, which a {kind.lower()} cannot be"
    elif all(np.ptp(sizes[round_]) > _UNEVEN * sizes[round_].max() for sizes in (scales, widths)):
        yield "distorted", f"is scaled unevenly, but collides as a round {kind.lower()}"


def overlapping_bodies(scene: Scene, model: Model | None) -> Iterator[Finding]:
    objects = {body_id(ob): ob for ob in Cast(scene).bodies}
    with suppress(KilnError):
        pairs = list(islice(starting_overlaps(model), MOST_OVERLAPS + 1)) if model else []
        for one, other in pairs[:MOST_OVERLAPS]:
            if ob := objects.get(one.id):
                yield _finding(ob, "overlap", f'starts inside "{other.id}"; move them apart')
        if len(pairs) > MOST_OVERLAPS:
            yield Finding("overlap", "WARNING", "More bodies start inside others than are listed")


def implausible_masses(scene: Scene, model: Model | None) -> Iterator[Finding]:
    objects = {body_id(ob): ob for ob in Cast(scene).bodies}
    for body in model.bodies if model else ():
        if not (body.ever_dynamic and (ob := objects.get(body.id))):
            continue
        if not body.mass and LIGHTEST <= body.material.density <= HEAVIEST:
            continue
        with suppress(KilnError):
            mass = mass_properties(body).mass
            volume = flaws.bare_volume(body.shape)
            if not LIGHTEST <= mass / volume <= HEAVIEST:
                how = "lighter than air" if mass / volume < LIGHTEST else "denser than any metal"
                check = "mass" if body.mass else "density"
                yield _finding(ob, check, f"weighs {mass:.3g} kg in {volume:.3g} m³: {how}")


def _fitting_as(shape: str) -> Callable[[Object, Scene], Fitting]:
    def plan(ob: Object, scene: Scene) -> Fitting:
        collider, limit = ob.kiln.collider, scene.kiln.max_hull_vertices
        if made_by(ob):
            ob.kiln.keep = True  # or the fit would be of the object that it was made for
        thickness = transforms.typed(collider.thickness) * transforms.unit_scale(scene)
        settings = {"two_sided": collider.two_sided, "thickness": thickness}
        recipe = Recipe(shape, max_vertices=max(limit, 4) if limit else None, **settings)
        return plan_fit([ob], recipe, False, False, scene)

    return plan


def _setting(group: str, name: str, value: object) -> Callable[[Object, Scene], None]:
    return lambda ob, _: setattr(getattr(ob.kiln, group), name, value)


# By the check's id: the button's label, and what it does.
FIXES: dict[str, tuple[str, Callable[[Object, Scene], Fitting | None]]] = {
    "stale": ("Refit", lambda ob, scene: plan_refit([ob], scene)),
    "many-vertices": ("Simplify", _fitting_as("hull")),
    "not-convex": ("Split into Parts", _fitting_as("parts")),
    "dynamic-mesh": ("Split into Parts", _fitting_as("parts")),
    "flipped": ("Weld", _fitting_as("mesh")),
    "sliver-faces": ("Weld", _fitting_as("mesh")),
    "inside-out": ("Make Two-Sided", _setting("collider", "two_sided", True)),
    "open-one-sided": ("Make Two-Sided", _setting("collider", "two_sided", True)),
    "distorted": ("Use a Hull", _setting("collider", "shape", "HULL")),
    "mass": ("Use Density", _setting("body", "use_mass", False)),
}

COLLIDER_CHECKS = (stale_colliders, faulty_shapes, overlapping_bodies, implausible_masses)
