"""Where an export is written. Another kind of storage is one subclass, and one line in `output_folder`."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from filelock import FileLock, Timeout

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import InputFile
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.paths import PathLike


class OutputFolder(ABC):
    """Files by relative name, with `/` between folders, which appear as they are needed.

    It is pickled for workers, `str` gives its address, and it fails with an OSError.
    """

    @abstractmethod
    def child(self, name: str) -> "OutputFolder":
        """A folder within this one."""

    @abstractmethod
    def names(self) -> list[str]:
        """Of the files and folders directly in it."""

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
    def remove_folder(self, name: str) -> None:
        """With all that is in it, as far as that is possible."""

    @abstractmethod
    def locked(self, name: str, *, wait: bool) -> AbstractContextManager[object]:
        """For one process at a time. Without `wait`, raises `FolderBusyError` if another has it."""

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

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self.path / name, ignore_errors=True)

    @contextmanager
    def locked(self, name: str, *, wait: bool) -> Iterator[None]:
        lock = FileLock(self._prepared(name), blocking=wait)
        try:
            lock.acquire()
        except Timeout:
            raise FolderBusyError from None
        try:
            yield
        finally:
            lock.release()

    def as_input(self, name: str) -> InputFile:
        path = self.path / name
        return InputFile(name, path.stat().st_size, "", "path", str(path))

    def holds(self, file: InputFile) -> bool:
        return Path(file.location).is_relative_to(self.path)

    def _prepared(self, name: str) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def output_folder(destination: PathLike) -> OutputFolder:
    """The folder that a user named. Nothing is made yet."""
    if "://" in os.fspath(destination):
        raise InputError(f"{destination} is remote. Export to a local folder, and copy that there when it is done.")
    path = Path(destination).expanduser().absolute()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"{path} is a file. Give a new or empty folder.")
    return LocalFolder(path)
