"""`.kiln.json`: a Model as a file, to the bit.

A record is written as its dataclass's fields, less those at their defaults, and read by their
annotations. So a new field needs nothing here, and a new kind of shape or joint one row of KINDS.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, fields
from difflib import get_close_matches
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from .. import files
from .. import model as records
from ..errors import KilnError, naming
from ..geometry.topology import neighbors
from ..model import Force, Joint, Material, Model, Shape, Track
from ..model.surfaces import polytope
from ..model.values import Checked, is_default
from .json_text import parse
from .targets import Target

ENDING = ".kiln.json"
TARGET = Target("kiln", "Kiln", (ENDING,), holds=None)
VERSION = 1
MAX_BYTES = 2**30

KINDS: dict[type, dict[str, type]] = {
    Shape: {
        "sphere": records.Sphere,
        "capsule": records.Capsule,
        "cylinder": records.Cylinder,
        "box": records.Box,
        "plane": records.Plane,
        "hull": records.Hull,
        "mesh": records.Mesh,
        "compound": records.Compound,
    },
    Joint: {
        "ball": records.BallJoint,
        "fixed": records.FixedJoint,
        "hinge": records.HingeJoint,
        "prismatic": records.PrismaticJoint,
        "distance": records.DistanceJoint,
        "pulley": records.PulleyJoint,
        "planar": records.PlanarJoint,
        "wheel": records.WheelJoint,
        "gear": records.GearJoint,
        "rack": records.RackJoint,
        "six_axis": records.SixAxisJoint,
    },
    records.Soft: {
        "network": records.Network,
        "rope": records.Rope,
        "cloth": records.Cloth,
        "body": records.SoftBody,
    },
    Force: {
        "push": records.Push,
        "impulse": records.Impulse,
        "conveyor": records.Conveyor,
        "explosion": records.Explosion,
        "wind": records.Wind,
        "attractor": records.Attractor,
        "field": records.Field,
        "shot": records.Shot,
        "character": records.Character,
        "driver": records.Driver,
        "water": records.Water,
    },
}

# These are written once, in a list of this name, and named elsewhere by their index in it.
SHARED: dict[type, str] = {Material: "materials", Shape: "shapes"}


def _planes(hull: records.Hull) -> np.ndarray:
    return np.c_[polytope(hull).normals, polytope(hull).offsets] + 0.0


# What other programs would have to work out. It is written, and passed over on reading.
DERIVED: dict[type, dict[str, tuple[str, Callable[[Any], np.ndarray]]]] = {
    records.Hull: {"planes": ("[x, y, z, d] of each face; inside, (x, y, z) . p <= d", _planes)},
    records.Mesh: {
        "neighbors": (
            "For each triangle, the one across its edge from corner k to k + 1, or -1",
            lambda mesh: neighbors(mesh.triangles),
        )
    },
}

_KIND_NAMES = {kind: name for kinds in KINDS.values() for name, kind in kinds.items()}


def save(model: Model, path: files.PathLike) -> None:
    """Writes the file whole or not at all. The same Model always gives the same bytes."""
    content = _Writer(np.ndarray.tolist, DERIVED).document(model).encode("ascii")
    if len(content) > MAX_BYTES:
        raise KilnError(
            f'Cannot write "{path}": it would have {len(content):,} bytes, and the limit is '
            f"{MAX_BYTES:,}; use simpler meshes or fewer frames"
        )
    files.write_bytes(path, content)


def load(path: files.PathLike) -> Model:
    content = files.read_bytes(path, MAX_BYTES)
    with naming(f'"{path}"'):
        return _Reader().document(parse(content))


def fingerprint(model: Model) -> str:
    """Equal for two Models just if they would save to the same file, and quicker than saving."""
    text = _Writer(lambda array: hashlib.sha256(array.data).hexdigest(), {}).document(model)
    return hashlib.sha256(text.encode("ascii")).hexdigest()[:32]


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind)}


class _Writer:
    def __init__(self, write_array: Callable[[np.ndarray], Any], derived: dict) -> None:
        self._write_array, self._derived = write_array, derived
        self._lists: dict[str, dict[str, int]] = {name: {} for name in SHARED.values()}
        self._index_by_id: dict[int, int] = {}
        # Escaping all but ASCII keeps names whole in whatever encoding an editor saves.
        self._text = json.JSONEncoder(default=self._plain, check_circular=False).encode

    def document(self, model: Model) -> str:
        """One line for each setting and each record, so that files compare well."""
        settings, lists = {"format": '"kiln"', "version": str(VERSION)}, {}
        for name, value in self._record(model).items():
            if isinstance(value, tuple) and value and isinstance(value[0], Checked):
                lists[name] = [self._text(item) for item in value]
            else:
                settings[name] = self._text(value)
        lines = [f'"{name}": {text}' for name, text in settings.items()]
        for name, items in (self._lists | lists).items():
            if items:
                lines.append(f'"{name}": [\n    ' + ",\n    ".join(items) + "\n  ]")
        return "{\n  " + ",\n  ".join(lines) + "\n}\n"

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._write_array(value)
        if id(value) in self._index_by_id:
            return self._index_by_id[id(value)]
        for base, name in SHARED.items():
            if isinstance(value, base):
                text, listed = self._text(self._record(value)), self._lists[name]
                index = self._index_by_id[id(value)] = listed.setdefault(text, len(listed))
                return index
        return self._record(value)

    def _record(self, record: Any) -> dict[str, Any]:
        kind: type = type(record)
        written = {"kind": _KIND_NAMES[kind]} if isinstance(record, tuple(KINDS)) else {}
        for name, default in _defaults(kind).items():
            if not is_default(value := getattr(record, name), default):
                written[name] = value
        for name, (_, derive) in self._derived.get(kind, {}).items():
            with suppress(KilnError):  # points on one line have no planes
                written[name] = derive(record)
        return written


def _fault(place: str, message: str) -> KilnError:
    return KilnError(f"{place}: {message}" if place else message)


@cache
def _nesting_fields(kind: type) -> dict[str, Any]:
    """The annotations of the fields that can hold records. The rest are checked as they come."""
    return {name: hint for name, hint in get_type_hints(kind).items() if _holds_records(hint)}


def _holds_records(hint: Any) -> bool:
    if get_origin(hint):
        return any(map(_holds_records, get_args(hint)))
    return isinstance(hint, type) and issubclass(hint, Checked)


class _Reader:
    def __init__(self) -> None:
        self._lists: dict[type, list] = {base: [] for base in SHARED}

    def document(self, given: Any) -> Model:
        if not isinstance(given, dict) or given.pop("format", None) != "kiln":
            raise KilnError('it is not a Kiln file: it does not say "format": "kiln"')
        if type(version := given.pop("version", None)) is not int or version < 1:
            raise KilnError(f"version must be a whole number from 1, not {version!r:.40}")
        if version > VERSION:
            raise KilnError(f"it has version {version}, and this Kiln reads {VERSION}; update Kiln")
        given.pop("$schema", None)  # by which an editor finds the schema
        for base, name in SHARED.items():
            for index, item in enumerate(self._list(given.pop(name, []), name)):
                self._lists[base].append(self._record(base, item, f"{name}[{index}]"))
        return self._record(Model, given, "")

    def _list(self, given: Any, place: str) -> list:
        if not isinstance(given, list):
            raise _fault(place, f"must be a list, not {given!r:.40}")
        return given

    def _record(self, kind: type, given: Any, place: str) -> Any:
        if not isinstance(given, dict):
            raise _fault(place, f"must be a record in braces, not {given!r:.40}")
        if kinds := KINDS.get(kind):
            if not isinstance(name := given.pop("kind", None), str) or name not in kinds:
                raise _fault(place, f"kind is {name!r:.40}; choose from {', '.join(kinds)}")
            kind = kinds[name]
        defaults = _defaults(kind)
        for name in DERIVED.get(kind, ()):
            given.pop(name, None)
        for name in given:
            if name not in defaults:
                near = get_close_matches(name[:40].lower(), defaults, 1)
                advice = f'did you mean "{near[0]}"?' if near else "remove it, or update Kiln"
                raise _fault(place, f'there is no field "{name:.40}"; {advice}')
        for name, default in defaults.items():
            if default is MISSING and name not in given:
                raise _fault(place, f'the field "{name}" is missing')
        for name, hint in _nesting_fields(kind).items():
            if name in given:
                given[name] = self._value(hint, given[name], f"{place}.{name}" if place else name)
        try:
            return kind(**given)
        except KilnError as error:
            raise _fault(place, str(error)) from None

    def _value(self, hint: Any, given: Any, place: str) -> Any:
        if isinstance(hint, UnionType):
            options = get_args(hint)
            if Track in options and isinstance(given, dict):
                return self._record(Track, given, place)
            if given is None or options[0] is Track or not _holds_records(options[0]):
                return given
            hint = options[0]
        if get_origin(hint) is tuple:
            items = enumerate(self._list(given, place))
            return [self._value(get_args(hint)[0], item, f"{place}[{i}]") for i, item in items]
        if hint not in SHARED:
            return self._record(hint, given, place)
        # Only what was read already can be named, which rules out cycles.
        if type(given) is not int or not 0 <= given < len(listed := self._lists[hint]):
            count = f'{len(self._lists[hint])} "{SHARED[hint]}"'
            raise _fault(place, f"is {given!r:.40}; give an index, from 0, of the {count} so far")
        return listed[given]
