"""Runs an export: reads the scene once, and has the target's module write each file."""

import filecmp
import gc
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...physics_core import files
from ...physics_core.errors import KilnError
from ...physics_core.formats.catalog import ENDINGS
from ...physics_core.formats.conversion import convert
from ...physics_core.formats.losses import Loss, Losses
from ...physics_core.formats.names import FileNames
from ...physics_core.formats.subsets import lists_of
from ...physics_core.formats.targets import Target
from ...physics_core.model import Glue, Model
from ..properties.objects import role_of
from ..read.cast import owners_by_id
from ..read.glue import pieces_in
from ..read.scene import read_scene
from ..read.stage import change, evaluate, staged
from ..read.transforms import unit_scale
from ..write.events import stored_events
from ..write.switching import setup_shown
from . import scope
from .events import events_in, write_events
from .forms import forms_of
from .job import Job

# Nearly all that an export makes lives to its end, so Python's usual sweeps only cost time.
_OBJECTS_BETWEEN_SWEEPS = 1_000_000


@dataclass(frozen=True)
class Export:
    files: tuple[Path, ...]
    losses: tuple[Loss, ...]


@dataclass(frozen=True)
class _File:
    stem: str
    objects: list[Object]
    origin: np.ndarray  # where its own was in the scene, in meters


def run(
    scene: Scene,
    target: Target,
    path: Path,
    chosen: list[Object] | None,
    each: bool,
    takes: bool,
    protect: Iterable[files.PathLike],
) -> Export:
    """With `each`, the files take their assets' names, and the folder and ending of `path`."""
    ending = path.name[-len(next(e for e in target.endings if path.name.lower().endswith(e))) :]
    objects = list(scene.objects) if chosen is None else scope.with_belongings(scene, chosen)
    write, losses = import_module(f".{target.name}", __package__).write, Losses()
    evaluate(scene)
    events = {take.uid: stored_events(take) for take in scene.kiln.takes if takes}
    with files.replacing_in(path.parent) as folder, ExitStack() as undo:
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
        undo.enter_context(setup_shown(scene))
        undo.callback(evaluate, scene)
        for holder, pieces in pieces_in(objects).items():
            for piece in pieces if role_of(holder) == "BODY" else ():
                change(piece, "hide_render", holder.hide_render, undo)
        evaluate(scene)
        seen = set(scope.to_be_seen(objects))
        undo.enter_context(staged(scene, objects if each else list(seen), scene.frame_start))
        whole = _File(path.name.removesuffix(ending), objects, np.zeros(3))
        outputs = _assets_at_origin(scene, objects, undo) if each else [whole]
        reading, owners = read_scene(scene), owners_by_id(scene)
        for warning in reading.warnings:
            losses.add(warning)
        models = [reading.model]
        if each or chosen is not None:
            models = scope.parted(reading.model, [file.objects for file in outputs], owners, losses)
        if each and chosen is None:
            _note_strays(reading.model, models, losses)
        for file, model in _in_forms(outputs, models, target, owners, losses):
            clips = _takes_of(scene, file.objects, target, losses) if takes else []
            own = events
            if model is not reading.model:
                own = {take.uid: events_in(events[take.uid], model, file.origin) for take in clips}
            job = Job(
                scene,
                target,
                folder / (file.stem + ending),
                file.stem,
                convert(model, target, losses),
                {body.id: owners[body.id] for body in model.bodies if body.id in owners},
                sorted(seen.intersection(file.objects), key=lambda ob: ob.name_full),
                clips,
                losses,
                {take.name: own[take.uid] for take in clips},
            )
            write(job)
            write_events(job)
            _spare_neighbors(job, path.parent)
        written = tuple(path.parent / name for name in files.contents(folder))
        for kept in protect:
            if any(file.exists() and file.samefile(kept) for file in written):
                raise KilnError(f'The export would write over "{kept}"; give it another name')
    return Export(written, tuple(losses))


def _spare_neighbors(job: Job, folder: Path) -> None:
    """A model beside a file that is not there yet is no earlier export's, and may be a source."""
    for draft in () if (folder / job.path.name).exists() else map(job.beside, ENDINGS):
        old = folder / draft.name
        if draft.exists() and old.is_file() and not filecmp.cmp(draft, old, shallow=False):
            raise KilnError(
                f'"{job.path.name}" comes with a "{old.name}", which would replace "{old}"; '
                "delete that, or give the export another name"
            )


def _in_forms(
    outputs: list[_File], models: list[Model], target: Target, owners: dict, losses: Losses
) -> Iterator[tuple[_File, Model]]:
    names = FileNames()
    for file in outputs:
        names.unique(file.stem)
    for file, model in zip(outputs, models, strict=True):
        if target.holds_kind(Glue):
            yield file, model
            continue
        for suffix, objects, form in forms_of(file.objects, model, owners, losses):
            stem = names.unique(file.stem + suffix) if suffix else file.stem
            yield _File(stem, objects, file.origin), form


def _assets_at_origin(scene: Scene, objects: list[Object], undo: ExitStack) -> list[_File]:
    if not (assets := scope.assets(scene, objects)):
        raise KilnError("There is no asset to export, since no object is a body; add bodies first")
    names, found = FileNames(), []
    for asset in assets:
        origin = np.array(asset.main.matrix_world.translation) * unit_scale(scene)
        found.append(_File(names.unique(asset.main.name), asset.objects, origin))
        scope.move_to_origin(asset, undo)
    return found


def _note_strays(whole: Model, parts: list[Model], losses: Losses) -> None:
    for name, items in lists_of(whole).items():
        kept = {item.id for part in parts for item in getattr(part, name)}
        if strays := [item.id for item in items if item.id not in kept]:
            losses.add("Left out what belongs to no one asset", *strays)


def _takes_of(scene: Scene, objects: list[Object], target: Target, losses: Losses) -> list[Any]:
    entries = [entry for ob in objects if ob.is_property_set("kiln") for entry in ob.kiln.takes]
    uids = {entry.name for entry in entries}
    takes = [take for take in scene.kiln.takes if take.uid in uids]
    if target.clips and (deformed := [e.id_data.name for e in entries if e.player]):
        losses.add("Left out a take's mesh animation, since a clip holds only poses", *deformed)
    for take in takes:
        if not target.clips:
            losses.add("Left out a take", take.name)
        elif take.stale:
            losses.add("Kept a take that is older than the set-up; bake it again", take.name)
    return takes if target.clips else []
