"""Users' names as the names that a format or a file system allows."""

import re
from collections.abc import Iterable

_NOT_IN_FILE_NAMES = r'[<>:"/\\|?*]|^[. -]|[. ]$'
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_FILE_NAME_BYTES = 110  # of 255, which leaves room for two names, their numbers and an ending


class Names:
    """Gives out names that differ by more than letter case, with "_" for what is `reserved`.

    Quoting and escaping are still the writer's to do.
    """

    def __init__(self, reserved: str = "", taken: Iterable[str] = ()) -> None:
        self._reserved = reserved
        self._counts = {name.casefold(): 1 for name in taken}

    def unique(self, text: str) -> str:
        name = stem = self._allowed(text)
        while name.casefold() in self._counts:
            self._counts[stem.casefold()] += 1
            name = f"{stem}_{self._counts[stem.casefold()]}"
        self._counts[name.casefold()] = 1
        return name

    def _allowed(self, text: str) -> str:
        name = text if text.isprintable() else "".join(c if c.isprintable() else "_" for c in text)
        return (re.sub(self._reserved, "_", name) if self._reserved else name) or "_"


class FileNames(Names):
    """Stems that every system accepts, and that never lead out of their folder."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        super().__init__(_NOT_IN_FILE_NAMES, taken)

    def _allowed(self, text: str) -> str:
        short = text.encode(errors="replace")[:_FILE_NAME_BYTES].decode(errors="ignore")
        name = super()._allowed(short)
        return f"_{name}" if _WINDOWS_DEVICES.match(name) else name
