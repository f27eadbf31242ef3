"""A Rust engine that panics prints its panic, and then raises something that is not even an Exception."""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

_ESCAPE_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]")
_REPEATED_GROUP = re.compile(r"\)[*+{]")


class _HeldMessages:
    """Standard error belongs to the whole process, so threads share one hold on it, which the last of them ends."""

    _file: IO[bytes]
    _real: int

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self.are_wanted = True

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders and sys.stderr:  # a process may have none
                sys.stderr.flush()
                self._file, self._real = tempfile.TemporaryFile(), os.dup(2)
                os.dup2(self._file.fileno(), 2)
                self.are_wanted = True
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders and sys.stderr:
                os.dup2(self._real, 2)
                with self._file, os.fdopen(self._real, "wb") as real:
                    self._file.seek(0)
                    real.write(self._file.read() if self.are_wanted else b"")


_held = _HeldMessages()


def may_backtrack_without_end(layout: Mapping[str, Any]) -> bool:
    """Of a tokenizer.json. It takes a group that repeats, which published patterns hardly ever have."""
    patterns = _regexes_in([layout.get(stage) for stage in ("normalizer", "pre_tokenizer", "decoder")])
    return any(_REPEATED_GROUP.search(_ESCAPE_OR_SET.sub("x", pattern)) for pattern in patterns)


def _regexes_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "Regex" in value:
        yield value["Regex"]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _regexes_in(each)


def is_backtracking(error: BaseException) -> bool:
    """Whether tokenizers gave up on a regex."""
    return type(error).__name__ == "PanicException" and "Regex search error" in str(error)


@contextmanager
def backtracking_panics_hidden() -> Iterator[None]:
    """Holds standard error back, and passes it on at the end unless tokenizers gave up on a regex."""
    with _held:
        try:
            yield
        except BaseException as error:
            _held.are_wanted &= not is_backtracking(error)
            raise


@contextmanager
def native_messages_hidden() -> Iterator[None]:
    """Silences standard error for the whole process, so it is for one call during which nothing else speaks."""
    with _held:
        _held.are_wanted = False
        yield
