"""Lists Kiln's public surface as it is now, with a line for each thing that could be lost.

A line is a kind, a name, and what else a user could depend on. Whatever is not named here as
Kiln's own is listed, so that nothing becomes public unseen. The add-on must be enabled.
"""

import argparse
import ast
import dataclasses
import inspect
import json
import shutil
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

import bpy
from kiln.addon import api
from kiln.addon.cli import entry
from kiln.addon.properties import exports
from kiln.physics_core import model
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.model.values import Checked

LISTING = Path(__file__).with_name("listing.txt")

# The public names under `physics_core`.
CORE = {
    "errors": "KilnError",
    "model": " ".join(model.__all__),
    "formats.kiln_json": "load save",
    "clips": "bake Clip Deformation Fault Timing",
    "engine": "World",
    "fitting": "fit measure Recipe",
    "sound": "render Listener Sample",
}
# Of what a call gives back, the members are public and the class is not. The class is found by
# the annotation for jobs and for these,
RETURNING = ("adopt", "add_ragdoll", "export", "import_file", "settle", "make_sound")
# and is named here for the rest.
RESULTS = {
    "check()[]": "addon.api.findings.Finding",
    "export().losses[]": "physics_core.formats.losses.Loss",
    "start_bake().latest": "physics_core.clips.baking.Glimpse",
    "fitting.fit()": "physics_core.fitting.Fit",
    "World.contacts": "physics_core.engine.review.ContactArrays",
    "World.queries": "physics_core.engine.queries.Queries",
    "World.queries.cast_ray()": "physics_core.engine.queries.Hits",
    "World.queries.cast_ray()[]": "physics_core.engine.queries.Hit",
}
ONLY_READ = ("Clip", "Deformation", "Fault", "Event", "Events")  # users do not make these

# Kiln's own: members and arguments by their class or function, and operators' properties.
OWN = {
    "bake": "watch memory",
    "fit": "labels progress",
    "Bake": "model inputs",
    "Clip": "stopped resumed",
    "Events": "of",
    "Fit": "labels",
    "Queries": "forget",
    "Soundtrack": "wav",
    "World": "skins stillness animated overlaps joint_gaps excesses break_times",
    "operators": "rna_type check_existing filter_glob filter_folder filter_sound browse save uid",
}
# What a .blend stores for Kiln's own use. It is pinned too, but is not in the manual.
BOOKKEEPING = {
    "ID": "kiln_version kiln_take kiln_digest kiln_replaces kiln_take_row",
    "KilnClip": "kept_take kept_bodies kept_count use_kept_until kept_until",
    "KilnFit": "sources faces fitted_recipe former_role former_shape measured",
    "KilnGlue": "is_piece generated",
    "KilnLayer": "bit",
    "KilnLimb": "part active_shape",
    "KilnObject": "takes setup aliases bone_names made_by keep",
    "KilnPad": "points",
    "KilnRagdoll": "humanoid covered error",
    "KilnScene": "shown_take last_take adopted",
    "KilnSound": "active_sample",
    "KilnSpread": "objects",
    "KilnTake": "uid inputs_digest event_count event_names event_records spread",
    "KilnThrow": "arc velocity",
}


def _is_own(owner, name):
    return name.startswith("_") or name in OWN.get(owner, "").split()


def _shown(value):
    if dataclasses.is_dataclass(value):
        changed = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
        changed = {name: v for name, v in changed.items() if v != getattr(type(value), name, ...)}
        return f"{type(value).__name__}({', '.join(f'{n}={v!r}' for n, v in changed.items())})"
    return f"({', '.join(map(_shown, value))})" if isinstance(value, tuple) else repr(value)


def _arguments(name, function):
    given = inspect.signature(function).parameters.values()
    for place, each in enumerate(each for each in given if each.name not in ("self", "cls")):
        if not _is_own(function.__name__, each.name):
            where = "keyword" if each.kind == each.KEYWORD_ONLY else place + 1
            default = "required" if each.default is each.empty else f"= {_shown(each.default)}"
            yield f"argument {name}({each.name}) {where} {default}"


def _attributes(method):
    """Those that it gives to `self`."""
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method))))
    stores = (x for x in nodes if isinstance(x, ast.Attribute) and isinstance(x.ctx, ast.Store))
    return {node.attr for node in stores if getattr(node.value, "id", "") == "self"}


def _members(name, kind):
    if issubclass(kind, Checked) and kind.__name__ not in ONLY_READ:
        return  # a record is its fields, which are its arguments
    names = {*dir(kind), *inspect.get_annotations(kind)} - {*dir(tuple), *dir(Exception)}
    for base in () if dataclasses.is_dataclass(kind) else kind.__mro__:
        if inspect.isfunction(base.__init__):
            names |= _attributes(base.__init__)
    for member in names:
        if not _is_own(kind.__name__, member):
            yield f"member {name}.{member}"
            if callable(value := getattr(kind, member, None)):
                yield from _arguments(f"{name}.{member}", value)


def python_lines():
    modules = {"api": (api, api.__all__)}
    modules |= {m: (import_module(f"kiln.physics_core.{m}"), CORE[m].split()) for m in CORE}
    for prefix, (module, names) in modules.items():
        for name in names:
            value, dotted = getattr(module, name), f"{prefix}.{name}"
            yield f"python {dotted}"
            if isinstance(value, dict):
                yield from (f"choice {dotted} {key}" for key in value)
            elif not inspect.isclass(value):
                yield from _arguments(dotted, value)
            elif not issubclass(value, Exception):
                yield from _members(dotted, value)
                if name not in ONLY_READ and value not in kiln_json.KINDS:
                    yield from _arguments(dotted, value)
    for name in api.__all__:
        if name in RETURNING or name.startswith("start_"):
            yield from _members(f"{name}()", get_type_hints(getattr(api, name))["return"])
    for name, path in RESULTS.items():
        module, _, kind = f"kiln.{path}".rpartition(".")
        yield from _members(name, getattr(import_module(module), kind))


def _property(kind, name, prop):
    """An enum is stored as its number, and a property that was never set as its default."""
    if prop.type in ("POINTER", "COLLECTION"):
        of = "group" if is_group(prop) else prop.fixed_type.identifier
        yield f"{kind} {name} {prop.type.lower()} of {of}"
        return
    if name == "Collection.kiln.target":  # its items come from a function
        fresh = bpy.data.collections.new("")
        yield f"{kind} {name} enum = {fresh.kiln.target!r}"
        bpy.data.collections.remove(fresh)
        yield from (f"choice {name} {item[0]} {item[-1]}" for item in exports._targets())
        return
    default = prop.default_array[:] if getattr(prop, "is_array", False) else [prop.default]
    values = " ".join(f"{each:.6g}" if prop.type == "FLOAT" else repr(each) for each in default)
    yield f"{kind} {name} {prop.type.lower()} = {values}"
    for item in prop.enum_items if prop.type == "ENUM" else ():
        yield f"choice {name} {item.identifier}" + f" {item.value}" * (kind != "property")


def is_group(prop):
    base = getattr(getattr(prop, "fixed_type", None), "base", None)
    return bool(base) and base.identifier == "PropertyGroup"


def operator_lines():
    for name in dir(bpy.ops.kiln):
        rna = getattr(bpy.ops.kiln, name).get_rna_type()
        if "INTERNAL" not in getattr(bpy.types, rna.identifier).bl_options:
            yield f"operator {name}"
            for prop in rna.properties:
                if not _is_own("operators", prop.identifier):
                    yield from _property("property", f"{name}({prop.identifier})", prop)


def roots():
    """Kiln's properties on Blender's types, by the type's name."""
    kinds = bpy.types.ID.__subclasses__() + [bpy.types.PoseBone, bpy.types.Bone, bpy.types.Strip]
    found = {
        kind.__name__: [p for p in kind.bl_rna.properties if p.identifier.startswith("kiln")]
        for kind in kinds
    }
    found["WindowManager"] = [p for p in found["WindowManager"] if p.identifier == "kiln_live"]
    return {name: props for name, props in sorted(found.items()) if props}


def stored_lines():
    """A group is listed where it is first met, and elsewhere named by that path."""
    first = {}

    def lines(path, group, props, own):
        for prop in props:
            name = f"{path}.{prop.identifier}"
            is_own = own or prop.identifier in BOOKKEEPING.get(group, "").split()
            kind = "stored" if is_own else "setting"
            if not is_group(prop):
                yield from _property(kind, name, prop)
            elif (inner := prop.fixed_type).identifier in first:
                yield f"{kind} {name} {prop.type.lower()} like {first[inner.identifier]}"
            else:
                first[inner.identifier] = name
                yield from _property(kind, name, prop)
                held = [p for p in inner.properties if p.identifier not in ("rna_type", "name")]
                yield from lines(name, inner.identifier, held, is_own)

    for kind in sorted(roots(), key=lambda kind: kind != "Scene"):
        yield from lines(kind, "ID", roots()[kind], False)


def command_lines():
    (commands,) = (a for a in entry._parser()._actions if isinstance(a, argparse._SubParsersAction))
    yield "flag kiln(--version)"
    for command, parser in commands.choices.items():
        yield f"command {command}"
        for action in parser._actions:
            for flag in set(action.option_strings) - {"-h", "--help"}:
                name, values = f"{command}({flag})", 1 if action.nargs is None else action.nargs
                yield f"flag {name} takes {values}" + " required" * action.required
                yield from (f"choice {name} {each}" for each in action.choices or ())


def file_lines():
    """A record's fields are its class's arguments."""
    yield from (f"file {name}" for name in ("format", "version", *kiln_json.SHARED.values()))
    for kinds in kiln_json.KINDS.values():
        yield from (f"file {name} is {kind.__name__}" for name, kind in kinds.items())
    for kind, derived in kiln_json.DERIVED.items():
        yield from (f"file {name} of {kind.__name__}" for name in derived)


def report_lines(blend, folder):
    """Runs each command on a file that uses every feature."""

    def fields(path, value):
        if isinstance(value, list):
            yield from (line for item in value for line in fields(f"{path}[]", item))
        elif isinstance(value, dict) and not path.endswith("events[]"):  # those are Event's
            for name, item in value.items():
                yield f"report {path}.{name}"
                yield from fields(f"{path}.{name}", item)

    program, report = shutil.which("kiln", path=Path(sys.executable).parent), folder / "report.json"
    for command, *flags in (
        ("bake", "-o", "out.blend", "--variations", "1", "--jobs", "1", "--sound", "out.wav"),
        ("check",),
        ("export", "-o", "out.xml"),
        ("fit", "-o", "out.blend", "--shape", "aabb"),
        ("ragdoll", "-o", "out.blend"),
    ):
        call = [program, command, blend, *flags, "--report", report]
        done = subprocess.run(call, cwd=folder, capture_output=True, text=True, timeout=1200)
        assert done.returncode == 0, done.stderr
        yield from fields(command, json.loads(report.read_bytes()))


def current():
    """All but the reports, which take a while."""
    parts = python_lines, operator_lines, stored_lines, command_lines, file_lines
    return {line for part in parts for line in part()}


def pinned():
    return set(LISTING.read_text("utf-8").splitlines())


def broken(before, now):
    """The lines that were lost, and new demands on calls that there were before."""
    names = {line.split()[1] for line in before}
    demands = {line for line in now - before if line.endswith(" required")}
    return sorted(before - now | {x for x in demands if x.split()[1].rpartition("(")[0] in names})


def write(lines):
    ordered = sorted(lines, key=lambda line: (line.split()[1], line))
    LISTING.write_text("\n".join(ordered) + "\n", "utf-8", newline="\n")
