"""Reads files, and writes them whole or not at all. What the system refuses is a KilnError."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import KilnError

PathLike = str | os.PathLike[str]

_CAUSES = {
    errno.ENOSPC: "the disk is full; free some space or choose another disk",
    errno.ENOENT: "there is no such file or folder; check the path",
    errno.EACCES: "permission is denied, or another program has it open",
    errno.EISDIR: "it is a folder; name a file",
}


@contextmanager
def _explaining(verb: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0) or error.strerror or error
        raise KilnError(f'Cannot {verb} "{path}": {cause}') from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The file's content. One of more than `limit` bytes is refused unread."""
    with _explaining("read", path), open(path, "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > limit:
            raise KilnError(f'Cannot read "{path}": it has {size:,} bytes; the limit is {limit:,}')
        return file.read()


def check_readable(path: PathLike) -> None:
    """For a file that another program's reader will open, with less helpful messages."""
    with _explaining("read", path):
        open(path, "rb").close()


def make_folder(path: PathLike) -> None:
    with _explaining("make the folder", path):
        os.makedirs(path, exist_ok=True)


def check_writable(path: PathLike) -> None:
    """Refuses a path that `replacing` would, so that long work need not be done first."""
    with _explaining("write", path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise OSError("its folder does not exist; make it first")
        if target.exists() and not target.is_file():
            raise OSError("it is a folder or a device; name a file")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise OSError("it is read-only; choose another place")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a path to write to, whose file takes the place of `path` if the block succeeds.

    It is in the same folder and has the same ending, so relative links in it stay right.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    draft = target.with_name(f".kiln-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        with _explaining("write", path):
            yield draft
            with open(draft, "r+b") as file:
                os.fsync(file.fileno())  # some disks only now admit to being full
            with suppress(OSError):  # a new file has no mode to keep, and some disks have none
                shutil.copymode(target, draft)
            os.replace(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing_in(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, whose files all go into `folder` if the block succeeds, or none."""
    if not folder.is_dir():
        raise KilnError(f'Cannot write in "{folder}": there is no such folder; make it first')
    work = folder / f".kiln-{uuid.uuid4().hex[:12]}"
    try:
        with _explaining("write in", folder), ExitStack() as undo:
            (drafts := work / "new").mkdir(parents=True)
            yield drafts
            for number, name in enumerate(contents(drafts)):
                _put(drafts / name, folder / name, work / str(number), undo)
            undo.pop_all()
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _put(draft: Path, path: Path, backup: Path, undo: ExitStack) -> None:
    for folder in reversed([parent for parent in path.parents if not parent.exists()]):
        folder.mkdir(exist_ok=True)  # another export of a batch may just have made it
        undo.callback(folder.rmdir)
    existed = path.exists()
    with replacing(path) as final:
        if existed:
            shutil.copy2(path, backup)
        shutil.move(draft, final)
    undo.callback((lambda: shutil.copy2(backup, path)) if existed else path.unlink)


def contents(folder: Path) -> list[Path]:
    """Every file in it at any depth, from the folder."""
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def write_bytes(path: PathLike, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
