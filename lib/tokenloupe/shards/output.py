"""Where an export is written. Another kind of storage is one subclass, and one line in `destination.py`."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from filelock import FileLock, Timeout

from tokenloupe.documents.inputs import InputFile
from tokenloupe.workspace.atomic import write_atomically


class OutputFolder(ABC):
    """Files by relative name, with `/` between folders, which appear as they are needed.

    It is pickled for workers, `str` gives its address, and it fails with an OSError.
    """

    progress_seconds = 0.25  # between a task's reports, each of which is a write

    @property
    def is_shared(self) -> bool:
        """Whether other processes see it."""
        return True

    @abstractmethod
    def child(self, name: str) -> "OutputFolder":
        """A folder within this one."""

    @abstractmethod
    def names(self) -> list[str]:
        """Of the files and folders directly in it."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Of all its files, at any depth."""

    @abstractmethod
    def digest(self, name: str) -> str | None:
        """A file's SHA-256, or None if there is no such file."""

    @abstractmethod
    def size(self, name: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""

    @abstractmethod
    def write(self, name: str, data: bytes, *, durable: bool = True) -> None:
        """A durable file is whole or absent, whenever the process dies."""

    @abstractmethod
    def create(self, name: str) -> BufferedIOBase:
        """An empty stream that can also seek and read, for the caller to close. It counts only after `commit`."""

    @abstractmethod
    def commit(self, name: str, stream: BufferedIOBase) -> None:
        """Store for good what was written to a stream from `create`."""

    @abstractmethod
    def move(self, name: str, new_name: str) -> None: ...

    @abstractmethod
    def remove(self, name: str) -> None:
        """A file, if it is there."""

    @abstractmethod
    def remove_if_empty(self, name: str) -> None:
        """A folder."""

    @abstractmethod
    def locked(self, name: str, *, wait: bool) -> AbstractContextManager[Callable[[], None]]:
        """For one process at a time. Without `wait`, raises `FolderBusyError` if another has it.

        It gives a function that raises the same if the lock has been lost since.
        """

    @abstractmethod
    def as_input(self, name: str) -> InputFile:
        """One of its files, for any process to read documents from. The caller gives it a fingerprint."""

    @abstractmethod
    def holds(self, file: InputFile) -> bool:
        """Whether an input lies in this folder."""


class FolderBusyError(Exception):
    """Another process holds a lock."""


@dataclass(frozen=True)
class LocalFolder(OutputFolder):
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def child(self, name: str) -> "LocalFolder":
        return LocalFolder(self.path / name)

    def names(self) -> list[str]:
        return [each.name for each in self.path.iterdir()] if self.path.exists() else []

    def sizes(self) -> dict[str, int]:
        found = {}
        for folder, _, names in os.walk(self.path):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    found[path.relative_to(self.path).as_posix()] = path.lstat().st_size
        return found

    def digest(self, name: str) -> str | None:
        if not (path := self.path / name).is_file():
            return None
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def size(self, name: str) -> int | None:
        return path.stat().st_size if (path := self.path / name).is_file() else None

    def read(self, name: str) -> bytes | None:
        return path.read_bytes() if (path := self.path / name).is_file() else None

    def write(self, name: str, data: bytes, *, durable: bool = True) -> None:
        if durable:
            write_atomically(self._prepared(name), data)
        else:
            self._prepared(name).write_bytes(data)

    def create(self, name: str) -> BufferedIOBase:
        return self._prepared(name).open("w+b")

    def commit(self, name: str, stream: BufferedIOBase) -> None:
        stream.flush()
        os.fsync(stream.fileno())

    def move(self, name: str, new_name: str) -> None:
        (self.path / name).replace(self._prepared(new_name))

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def remove_if_empty(self, name: str) -> None:
        with suppress(OSError):
            (self.path / name).rmdir()

    @contextmanager
    def locked(self, name: str, *, wait: bool) -> Iterator[Callable[[], None]]:
        lock = FileLock(self._prepared(name), blocking=wait)
        try:
            lock.acquire()
        except Timeout:
            raise FolderBusyError from None
        try:
            yield lambda: None
        finally:
            lock.release()

    def as_input(self, name: str) -> InputFile:
        path = self.path / name
        return InputFile(name, path.stat().st_size, "", "path", str(path))

    def holds(self, file: InputFile) -> bool:
        stored = file.archive or file
        return stored.kind == "path" and Path(stored.location).parent.resolve().is_relative_to(self.path.resolve())

    def _prepared(self, name: str) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
