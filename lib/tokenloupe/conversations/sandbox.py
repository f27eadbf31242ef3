"""Running a chat template where it can do no harm."""

import json
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates

RENDER_SECONDS = 3
# A worker times each render by a signal. Where there is none, only we can, so it gets one at a time.
_TIMES_ITSELF = hasattr(signal, "setitimer")
_BATCH = 256 if _TIMES_ITSELF else 1
_PIPE_BYTES = 1 << 20  # a batch passes in one go, since each read has to wait for the GIL
# Workers are kept for the next call, and end when this process does, since their input closes.
_idle: "queue.SimpleQueue[subprocess.Popen[bytes]]" = queue.SimpleQueue()


class TemplateStoppedError(InputError):
    """The template ran into the limit on time or memory."""


def render(template: str, variables: dict[str, Any]) -> str:
    """Runs a template in another process, with a time limit."""
    return _ask_one(template, variables)


def render_each(template: str, batch: Sequence[dict[str, Any]]) -> list[str | InputError]:
    """As `render`, with few round trips. The time limit holds for each, and one that is stopped stops them all."""
    results: list[str | InputError] = []
    while len(results) < len(batch):
        results += _ask_worker(template, batch[len(results) : len(results) + _BATCH])
    return results


@lru_cache(maxsize=16)
def variables_read(template: str) -> frozenset[str]:
    """The names that a template takes from outside."""
    return frozenset(_ask_one(template, None).split())


def _ask_one(template: str, variables: dict[str, Any] | None) -> str:
    if isinstance(result := _ask_worker(template, [variables])[0], InputError):
        raise result
    return result


def _ask_worker(template: str, batch: Sequence[dict[str, Any] | None]) -> list[str | InputError]:
    request = _as_json([template, list(batch), RENDER_SECONDS]) + b"\n"
    worker, line = _take_worker(), b""
    watchdog = threading.Timer(RENDER_SECONDS, worker.kill)
    if not _TIMES_ITSELF:
        watchdog.start()
    try:
        if worker.stdin and worker.stdout:
            worker.stdin.write(request)
            worker.stdin.flush()
            line = worker.stdout.readline()
    except OSError:
        pass
    finally:
        watchdog.cancel()
    if not line.endswith(b"\n"):
        worker.kill()
        worker.communicate()
        raise TemplateStoppedError(
            f"The chat template was stopped: it took over {RENDER_SECONDS} s, or too much memory."
        )
    _idle.put(worker)
    return [
        each if isinstance(each, str) else InputError(f"The chat template failed: {each['error']}")
        for each in _replies_in(line)
    ]


def _as_json(value: object) -> bytes:
    """msgspec is several times as fast, but only Python's own encoder keeps NaN and lone surrogates."""
    with suppress(TypeError, ValueError, OverflowError, msgspec.MsgspecError):
        if msgspec.json.decode(data := msgspec.json.encode(value)) == value:
            return data
    return json.dumps(value, default=str).encode()


def _replies_in(line: bytes) -> list[str | dict[str, str]]:
    try:
        return list(msgspec.json.decode(line))
    except msgspec.DecodeError:  # a lone surrogate
        return [replace_surrogates(each)[0] if isinstance(each, str) else each for each in json.loads(line)]


def _take_worker() -> "subprocess.Popen[bytes]":
    try:
        while (worker := _idle.get_nowait()).poll() is not None:
            pass
    except queue.Empty:
        try:
            return _new_worker(_PIPE_BYTES)
        except PermissionError:  # the system's limit on pipes is lower
            return _new_worker(-1)
    return worker


def _new_worker(pipe_bytes: int) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(command, _PIPE_BYTES, stdin=pipe, stdout=pipe, stderr=nowhere, pipesize=pipe_bytes)
