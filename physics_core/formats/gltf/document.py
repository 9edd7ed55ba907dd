"""A `.glb` or `.gltf` file as its JSON and its buffers."""

import base64
import binascii
import json
import os
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ... import files
from ...errors import KilnError
from ...model.values import integer, text
from ..json_text import Item, parse

MAX_BYTES = 2**31

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_DATA_URI = "data:application/octet-stream;base64,"
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_VERTICES, _INDICES = 34962, 34963


class Document:
    def __init__(self, root: dict | None = None, buffers: list[bytearray] | None = None) -> None:
        self.root = root or {"asset": {"version": "2.0", "generator": "Kiln"}}
        self.buffers = buffers or []

    def __getitem__(self, name: str) -> Item:
        return Item(self.root)[name]

    def add(self, name: str, entry: Any) -> int:
        """Appends to one of the root's lists, and gives the index."""
        self.root.setdefault(name, []).append(entry)
        return len(self.root[name]) - 1

    def add_node(self, node: dict, parent: int | None) -> int:
        index = self.add("nodes", node)
        if parent is not None:
            self.root["nodes"][parent].setdefault("children", []).append(index)
        else:
            scenes = self.root.setdefault("scenes", [{}])
            scenes[self.root.setdefault("scene", 0)].setdefault("nodes", []).append(index)
        return index

    def add_array(self, rows: np.ndarray, target: int | None = None) -> int:
        """An accessor of 32-bit numbers."""
        whole = rows.dtype.kind in "iu"
        rows = rows.reshape(len(rows), -1).astype("<u4" if whole else "<f4")
        if not self.buffers:
            self.buffers.append(bytearray())
            self.add("buffers", {})
        buffer = self.buffers[0]
        buffer += bytes(-len(buffer) % 4)
        view = {"buffer": 0, "byteOffset": len(buffer), "byteLength": rows.nbytes}
        buffer += rows.tobytes()
        accessor = {
            "bufferView": self.add("bufferViews", view | ({"target": target} if target else {})),
            "componentType": 5125 if whole else 5126,
            "count": len(rows),
            "type": next(name for name, width in _WIDTHS.items() if width == rows.shape[1]),
        }
        return self.add("accessors", accessor | bounds(rows))

    def add_mesh(self, name: str, vertices: np.ndarray, triangles: np.ndarray) -> int:
        primitive = {
            "attributes": {"POSITION": self.add_array(vertices, _VERTICES)},
            "indices": self.add_array(triangles.ravel(), _INDICES),
        }
        return self.add("meshes", {"name": name, "primitives": [primitive]})

    def array(self, index: Item) -> np.ndarray:
        """An accessor's rows as they are stored: a view into the buffer, unless it is sparse."""
        accessor = index.named_in(self["accessors"])
        if not (width := _WIDTHS.get(accessor["type"].read(text))):
            raise accessor["type"].fault(f"choose from {', '.join(_WIDTHS)}")
        if not accessor["bufferView"]:
            raise accessor.fault("it has no data, or compressed data; export it uncompressed")
        rows = self._rows(accessor, accessor, accessor["count"], width)
        if sparse := accessor["sparse"]:
            where = self._rows(sparse["indices"], sparse["indices"], sparse["count"], 1).ravel()
            if where.dtype.kind != "u" or where.max() >= len(rows):
                raise sparse.fault(f"an index is not among the {len(rows):,} rows")
            rows = rows.copy()
            rows[where] = self._rows(sparse["values"], accessor, sparse["count"], width)
        return rows

    def _rows(self, source: Item, typed: Item, count: Item, width: int) -> np.ndarray:
        if (code := typed["componentType"].read(integer)) not in _COMPONENTS:
            raise typed["componentType"].fault(f"is {code}, which glTF does not have")
        kind, view = np.dtype(_COMPONENTS[code]), source["bufferView"].named_in(self["bufferViews"])
        buffer = self.buffers[view["buffer"].index_in(self["buffers"])]
        start, length = view["byteOffset"].read(integer, 0), view["byteLength"].read(integer)
        offset, rows = source["byteOffset"].read(integer, 0), count.read(integer)
        stride = view["byteStride"].read(integer, size := kind.itemsize * width)
        fits = offset + stride * (rows - 1) + size <= length <= len(buffer) - start
        if min(start, offset, rows - 1, stride - size, 252 - stride) < 0 or not fits:
            raise source.fault(f"its {rows:,} rows do not lie within {view.place} and its buffer")
        return np.ndarray((rows, width), kind, buffer, start + offset, (stride, kind.itemsize))


def bounds(rows: np.ndarray) -> dict[str, list]:
    return {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}


def load(path: Path) -> Document:
    """Faults are told by their place in the file, and the caller names the file."""
    content, binary = files.read_bytes(path, MAX_BYTES), None
    if content[:4] == b"glTF":
        content, binary = _chunks(content)
    root = Item(parse(content))
    if not isinstance(root.value, dict) or not root["asset"]["version"]:
        raise KilnError("it is not a glTF file: it has no asset.version")
    version, least = root["asset"]["version"].read(text), root["asset"]["minVersion"]
    if not version.startswith("2.") or least.read(text, "2.0") != "2.0":
        raise KilnError(f"it is glTF {least.value or version:.20}, and Kiln reads 2.0")
    return Document(root.value, [_buffer(item, path, binary) for item in root["buffers"]])


def _chunks(content: bytes) -> tuple[bytes, bytes | None]:
    found: list[bytes] = []
    start = _HEADER.size
    whole = _HEADER.unpack_from(content)[2] if len(content) >= start else start
    while start < whole and len(found) < 2:
        begin = start + _CHUNK.size
        end = begin + (_CHUNK.unpack_from(content, start)[0] if begin <= len(content) else 0)
        found.append(content[begin:end])
        start = end
    if not found or max(start, whole) > len(content):
        raise KilnError(f"it is cut off at byte {len(content):,} of {max(start, whole):,}")
    return found[0], found[1] if len(found) > 1 else None


def _buffer(buffer: Item, path: Path, binary: bytes | None) -> bytearray:
    uri = buffer["uri"].read(text, None)
    if uri is None:
        content = binary or b""
    elif uri.startswith("data:"):
        try:
            content = base64.b64decode(uri.partition(",")[2])
        except (binascii.Error, ValueError):
            raise buffer["uri"].fault("its data is cut off or is not base64") from None
    elif PureWindowsPath(unquote(uri)).anchor or not os.path.isfile(linked(path, uri)):
        raise buffer["uri"].fault(f'there is no file "{uri:.200}" beside this one')
    else:
        content = files.read_bytes(linked(path, uri), MAX_BYTES)
    if len(content) < (length := buffer["byteLength"].read(integer)):
        raise buffer.fault(f"its data is cut off at byte {len(content):,} of {length:,}")
    return bytearray(content[:length])


def linked(path: Path, uri: str) -> Path:
    return path.parent / unquote(uri)


def save(document: Document, path: Path) -> None:
    """A `.gltf` gets its first buffer as a `.bin` beside it, unless that was embedded."""
    binary, entries = path.suffix.lower() == ".glb", document["buffers"].value or []
    for index, (entry, content) in enumerate(zip(entries, document.buffers, strict=True)):
        entry["byteLength"] = len(content)
        if index or (not binary and entry.get("uri", "").startswith("data:")):
            entry["uri"] = _DATA_URI + base64.b64encode(content).decode()
        elif binary:
            entry.pop("uri", None)
        else:
            entry.setdefault("uri", quote(path.with_suffix(".bin").name))
            files.write_bytes(linked(path, entry["uri"]), bytes(content))
    if not binary:
        files.write_bytes(path, json.dumps(document.root, indent=1).encode() + b"\n")
        return
    chunks = _chunk(b"JSON", json.dumps(document.root, separators=(",", ":")).encode(), b" ")
    chunks += b"".join(_chunk(b"BIN\0", content, b"\0") for content in document.buffers[:1])
    files.write_bytes(path, _HEADER.pack(b"glTF", 2, _HEADER.size + len(chunks)) + chunks)


def _chunk(kind: bytes, content: bytes | bytearray, filler: bytes) -> bytes:
    padding = filler * (-len(content) % 4)
    return _CHUNK.pack(len(content) + len(padding), kind) + content + padding
