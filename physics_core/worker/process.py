"""The worker's side, run as a script: `process.py PACKAGE IMPORT_PATH...`.

It reads pickles from standard input: a request, or the word "cancel" or "stop". It answers each
request with pairs of a status and a value: any number of "progress" and "latest", then one outcome.
"""

import importlib
import importlib.util
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, NoReturn

PROGRESS_SECONDS = 0.05  # the shortest time between two reports of the same text


class _Stop(BaseException):
    """Unwinds a cancelled job."""


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes off standard input and output.

    A stray print would garble a reply, and on Windows loading a library can wait for ever on a
    standard input that a thread is reading.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2 if sys.stderr else nowhere, 1)
    return requests, replies


def _import_as(package: str) -> None:
    """Imports physics_core under the caller's name for it, which depends on the install.

    Pickles and Numba's cache both refer to modules by name, so both then serve either side.
    """
    parent = package
    while parent := parent.rpartition(".")[0]:
        sys.modules[parent] = ModuleType(parent)
    source = Path(__file__).parents[1] / "__init__.py"
    # So that a batch of the `kiln` command can reach the add-on beside it.
    if root := package.rpartition(".")[0]:
        sys.modules[root].__path__ = [str(source.parents[1])]
    spec = importlib.util.spec_from_file_location(package, source)
    assert spec and spec.loader
    sys.modules[package] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[package])


def _listen(pipe: BinaryIO, requests: queue.SimpleQueue) -> NoReturn:
    told: set[str] = set()
    try:
        while True:
            if isinstance(request := pickle.load(pipe), str):
                told.add(request)
            else:
                requests.put((request, told := set()))
    finally:
        os._exit(0)  # the pipe closes however the caller ends, even by a crash


def _run(package: str, request: bytes, told: set[str], send: Callable[[bytes], None]) -> bytes:
    last_text, last_time, last_shown = "", 0.0, 0.0

    def progress(text: str, share: float) -> None:
        nonlocal last_text, last_time
        if "cancel" in told:
            raise _Stop
        if text != last_text or time.monotonic() - last_time > PROGRESS_SECONDS:
            last_text, last_time = text, time.monotonic()
            send(_reply("progress", (text, float(share))))

    def watch(latest: Any) -> bool:
        nonlocal last_shown
        if time.monotonic() - last_shown > PROGRESS_SECONDS:
            last_shown = time.monotonic()
            send(_reply("latest", latest))
        return "stop" in told

    try:
        module, name, watched, args, options = pickle.loads(request)
        options = {"watch": watch} | options if watched else options
        function = getattr(importlib.import_module(module, package), name)
        return _reply("result", function(*args, **options, progress=progress))
    except _Stop:
        return _reply("cancelled", "Cancelled")
    except importlib.import_module(".errors", package).KilnError as error:
        return _reply("refused", str(error))
    except MemoryError:
        return _reply("refused", "There is not enough memory; use fewer bodies or frames")
    except Exception:  # noqa: BLE001 - it is raised again in the caller
        return _reply("failed", f"Kiln's worker failed:\n{traceback.format_exc()}")


def _reply(status: str, value: Any) -> bytes:
    return pickle.dumps((status, value), protocol=5)


def main(package: str, *import_path: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl+C means is up to the caller
    request_pipe, reply_pipe = _take_pipes()
    requests: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(request_pipe, requests), daemon=True).start()
    sys.path[:] = import_path  # an extension's wheels are on no path that Python knows of
    _import_as(package)

    def send(reply: bytes) -> None:
        try:
            reply_pipe.write(reply)
            reply_pipe.flush()
        except OSError:
            os._exit(0)

    while True:
        request, told = requests.get()
        send(_run(package, request, told, send))


if __name__ == "__main__":
    main(*sys.argv[1:])
