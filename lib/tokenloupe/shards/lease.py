"""A lock on storage that has none: a file that its holder keeps rewriting.

One that stops changing belongs to a dead run, and is taken over. No clocks are compared. The holder also locks a file
on its own machine, so that a run there knows at once whether it lives.
"""

import re
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from tokenloupe.shards.output import FolderBusyError

BEAT_SECONDS, SILENT_BEATS = 2.0, 10
_HOLDER = re.compile(rb"[0-9a-f]{32}")


class LeaseStore(Protocol):
    def read(self, name: str) -> bytes | None: ...
    def write(self, name: str, data: bytes) -> None: ...
    def write_new(self, name: str, data: bytes) -> None: ...
    def remove(self, name: str) -> None: ...


@contextmanager
def leased(store: LeaseStore, name: str) -> Iterator[Callable[[], None]]:
    """Gives a function that raises `FolderBusyError` if another run has taken over, as after a long pause."""
    token, stop = secrets.token_hex(16), threading.Event()

    def confirm() -> None:
        if _holder(store.read(name)) != token:
            raise FolderBusyError

    def beat() -> None:
        for number in count():
            if stop.wait(BEAT_SECONDS):
                return
            with suppress(OSError, FolderBusyError):
                confirm()
                store.write(name, f"{token} {number}".encode())

    heart, is_left_there = threading.Thread(target=beat, daemon=True), True
    try:
        with FileLock(_sign_of_life(token)):
            _take(store, name, token)
            confirm()
            heart.start()
            try:
                yield confirm
            finally:
                stop.set()
                heart.join()
                with suppress(OSError, FolderBusyError):
                    confirm()
                    store.remove(name)
                    is_left_there = False
    except FolderBusyError:
        is_left_there = False
        raise
    finally:
        if is_left_there:  # unlocked, it tells the next run that this one has ended
            _sign_of_life(token).touch()
        else:
            _sign_of_life(token).unlink(missing_ok=True)


def _take(store: LeaseStore, name: str, token: str) -> None:
    if (seen := store.read(name)) is None:
        store.write_new(name, token.encode())
    elif not (holder := _holder(seen)):  # a local export's empty lock file, copied here
        store.write(name, token.encode())
    elif (sign := _sign_of_life(holder)).exists():
        try:
            with FileLock(sign, blocking=False):
                if _holder(store.read(name)) == holder:
                    store.write(name, token.encode())
        except Timeout:
            raise FolderBusyError from None
        sign.unlink(missing_ok=True)
    else:
        for _ in range(SILENT_BEATS):
            time.sleep(BEAT_SECONDS)
            if store.read(name) != seen:
                raise FolderBusyError
        store.write(name, token.encode())
        time.sleep(BEAT_SECONDS)  # of two that take over together, the later one wins


def _holder(content: bytes | None) -> str | None:
    return found[0].decode() if (found := _HOLDER.match(content or b"")) else None


def _sign_of_life(token: str) -> Path:
    return Path(tempfile.gettempdir(), f"tokenloupe-{token}.lock")
