"""The prims of Blender's own USD export, as pieces of text that can be moved into the bodies."""

import ast
import re
from dataclasses import dataclass, field

import numpy as np

from .usda import Prim, assignments

_TEXT = (
    r"""(?s:"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3})|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
)
_ASSET = r"@@@.*?@@@|@.*?@"
# Strings and asset paths are matched only so that nothing in them counts.
_STRUCTURE = re.compile(
    r'^(?P<opens> *)(?:def|over|class)(?: \w+)? "(?P<name>[^"]+)"'
    r"|^(?P<closes> *)\}$"
    rf"|^ *custom string userProperties:blender:object_name = (?P<object>{_TEXT})$"
    r"|^(?P<begins> *)\{\n"
    r"|^(?P<places> *(?:\w+ |uniform token\[\] )xformOp.*\n)"
    r"""|^(?:(?! *\w+ xformOp)[^"'@{}\n]*\n)+"""  # passes over plain lines in one step
    rf"|{_TEXT}|{_ASSET}",
    re.MULTILINE,
)
_PATH = re.compile(rf"<(?P<path>/[\w/]+)|{_TEXT}|{_ASSET}")


@dataclass(eq=False)
class _Block:
    path: str
    margin: str
    parts: list["_Block | str"] = field(default_factory=list)
    placing: list[int] = field(default_factory=list)  # which parts are its transform
    object: str | None = None


class Visible:
    """`matrices` holds, in meters, the world matrix of each object that is a body or has no parent.

    `objects` names the object of each body that has one.
    """

    def __init__(self, text: str, objects: dict[str, str], matrices: dict[str, np.ndarray]) -> None:
        self._objects, self._matrices = objects, matrices
        self._blocks: dict[str | None, _Block] = {}
        self._root = self._parse(text)
        self._homes: dict[_Block, Prim] = {}
        self._paths: dict[str, str] = {}

    def _parse(self, text: str) -> _Block:
        stack, done = [_Block("", "-")], 0
        for match in _STRUCTURE.finditer(text):
            block = stack[-1]
            if match["object"]:
                block.object = ast.literal_eval(match["object"])
                self._blocks[block.object] = block
            elif match["name"]:
                stack.append(_Block(f"{block.path}/{match['name']}", match["opens"]))
                block.parts += [text[done : match.start()], stack[-1]]
                done = match.start()
            elif match["places"] or match["begins"] == block.margin:
                own = match["places"] or ""  # an object at the origin has only this empty place
                block.parts += [text[done : match.end() - len(own)], own]
                block.placing.append(len(block.parts) - 1)
                done = match.end()
            elif match["closes"] == block.margin:
                stack.pop().parts.append(text[done : match.end()])
                done = match.end()
        return next((part for part in stack[0].parts if isinstance(part, _Block)), stack[0])

    def give(self, body: str, prim: Prim, into_body: np.ndarray) -> None:
        """Moves the body's object into its prim. `into_body` undoes that prim's transform."""
        name = self._objects.get(body)
        if name is not None and (block := self._blocks.get(name)):
            self._move(block, prim, into_body @ self._matrices[name])

    def finish(self, root: Prim) -> None:
        """Moves all that is left into `root`, and writes the text into the prims."""
        for block in self._root.parts:
            if isinstance(block, _Block) and block not in self._homes:
                self._move(block, root, self._matrices.get(block.object or ""))
        for block, prim in self._homes.items():
            text = self._text(block)
            prim.children.append(_PATH.sub(self._new_path, text) if "</" in text else text)

    def _move(self, block: _Block, prim: Prim, matrix: np.ndarray | None) -> None:
        old = block.path.rpartition("/")[2]
        path = self._paths[block.path] = prim.reserve(old)
        self._homes[block] = prim
        block.parts[0] = str(block.parts[0]).replace(f'"{old}"', f'"{path.rpartition("/")[2]}"', 1)
        if matrix is not None:
            values = {
                "matrix4d xformOp:transform": tuple(map(tuple, matrix.T.round(12).tolist())),
                "uniform token[] xformOpOrder": ["xformOp:transform"],
            }
            for index in block.placing:
                block.parts[index] = ""
            block.parts[index] = "\n".join([*assignments(values, block.margin), ""])

    def _text(self, block: _Block) -> str:
        kept = (part for part in block.parts if part not in self._homes)
        return "".join(part if isinstance(part, str) else self._text(part) for part in kept)

    def _new_path(self, match: re.Match) -> str:
        path = head = match["path"]
        while head and head not in self._paths:
            head = head.rpartition("/")[0]
        return f"<{self._paths[head]}{path[len(head) :]}" if head else match[0]
