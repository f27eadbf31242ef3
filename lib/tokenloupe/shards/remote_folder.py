"""An export's folder at an fsspec URL. Each file is built in a temporary file, and uploaded when it is whole."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from io import SEEK_END, BufferedIOBase
from typing import Any, cast

from tokenloupe.core.addresses import driver_message, without_credentials
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.remote import file_system
from tokenloupe.shards.lease import leased
from tokenloupe.shards.output import OutputFolder

_PART_BYTES, _MOST_PARTS = 16 << 20, 9000  # S3 takes 10,000 parts


@dataclass(frozen=True, repr=False)
class RemoteFolder(OutputFolder):
    """Drivers retry a failed request themselves. What they give up on becomes an OSError."""

    url: str
    progress_seconds = 2.0

    def __str__(self) -> str:
        return without_credentials(self.url)

    @property
    def is_shared(self) -> bool:
        return not self.url.startswith("memory://")

    def child(self, name: str) -> "RemoteFolder":
        return RemoteFolder(f"{self.url}/{name}")

    def names(self) -> list[str]:
        with self._at("") as (system, path), suppress(FileNotFoundError):
            found = [name.strip("/") for name in system.ls(path, detail=False)]
            if found == [path.strip("/")] and (own := system.info(path))["type"] == "file" and own["size"]:
                raise OSError("it is a file, not a folder")
            return [name.rpartition("/")[2] for name in found if name != path.strip("/")]
        return []

    def sizes(self) -> dict[str, int]:
        with self._at("") as (system, path), suppress(FileNotFoundError):
            found, start = system.find(path, detail=True), path.strip("/") + "/"
            files = {name.lstrip("/"): info["size"] for name, info in found.items() if not name.endswith("/")}
            return {name.removeprefix(start): size for name, size in files.items() if name.startswith(start)}
        return {}

    def size(self, name: str) -> int | None:
        # Not `isfile`, which takes a failed request for a missing file.
        with self._at(name) as (system, path), suppress(FileNotFoundError):
            return int(info["size"]) if (info := system.info(path))["type"] == "file" else None
        return None

    def read(self, name: str) -> bytes | None:
        with self._at(name) as (system, path), suppress(FileNotFoundError):
            return bytes(system.cat_file(path))
        return None

    def digest(self, name: str) -> str | None:
        with self._at(name) as (system, path), suppress(FileNotFoundError):
            with system.open(path, "rb", block_size=_PART_BYTES) as stream:
                digest = hashlib.sha256()
                while block := stream.read(_PART_BYTES):
                    digest.update(block)
            return digest.hexdigest()
        return None

    def write(self, name: str, data: bytes, *, durable: bool = True) -> None:
        with nullcontext() if durable else suppress(OSError), self._at(name, making=True) as (system, path):
            if not durable or _stores_objects(system):
                system.pipe_file(path, data)
            else:
                folder, _, own = path.rpartition("/")
                system.pipe_file(unfinished := f"{folder}/.{own}.0.partial", data)
                system.mv(unfinished, path)

    def write_new(self, name: str, data: bytes) -> None:
        """Does nothing if the file exists. Where the store can, it checks and writes in one step."""
        with self._at(name, making=True) as (system, path), suppress(FileExistsError):
            try:
                system.pipe_file(path, data, mode="create")
            except (OSError, NotImplementedError, TypeError, ValueError):  # a store or driver may lack that
                if self.size(name) is None:
                    system.pipe_file(path, data)

    def create(self, name: str) -> BufferedIOBase:
        return cast(BufferedIOBase, tempfile.TemporaryFile())  # it has no name, so a kill leaves nothing on the disk

    def commit(self, name: str, stream: BufferedIOBase) -> None:
        size = stream.seek(0, SEEK_END)
        stream.seek(0)
        with self._at(name, making=True) as (system, path):
            if size <= _PART_BYTES:
                system.pipe_file(path, stream.read())
            else:
                _upload_in_parts(stream, system.open(path, "wb", block_size=max(_PART_BYTES, size // _MOST_PARTS)))

    def move(self, name: str, new_name: str) -> None:
        source = file_system(f"{self.url}/{name}")[1]
        with self._at(new_name, making=True) as (system, path):
            if _stores_objects(system):  # `mv` would take a bracket in a name for a pattern
                system.cp_file(source, path)
                system.rm_file(source)
            else:
                system.mv(source, path)

    def remove(self, name: str) -> None:
        with self._at(name) as (system, path), suppress(FileNotFoundError):
            system.rm_file(path)

    def remove_if_empty(self, name: str) -> None:
        with suppress(OSError), self._at(name) as (system, path):
            if not _stores_objects(system):
                system.rmdir(path)

    @contextmanager
    def locked(self, name: str, *, wait: bool) -> Iterator[Callable[[], None]]:
        if wait:  # for a task, which needs none here: a second worker uploads the same bytes, each file whole
            yield lambda: None
        else:
            with leased(self, name) as confirm:
                yield confirm

    def as_input(self, name: str) -> InputFile:
        return InputFile(name, self.size(name) or 0, "", "url", f"{self.url}/{name}")

    def holds(self, file: InputFile) -> bool:
        return (file.archive or file).location.startswith(f"{self.url}/")

    @contextmanager
    def _at(self, name: str, *, making: bool = False) -> Iterator[tuple[Any, str]]:
        system, path = file_system(f"{self.url}/{name}" if name else self.url)
        try:
            system.invalidate_cache()  # other processes write here too
            if making and not _stores_objects(system):  # on an object store this would make the bucket
                system.makedirs(path.rpartition("/")[0], exist_ok=True)
            yield system, path
        except Exception as error:  # each driver has its own classes
            cause = driver_message(error, self.url).rstrip(".")
            raise OSError(f"a request for {name or 'its files'} failed: {cause}") from None


def _stores_objects(system: Any) -> bool:
    """Then it has no folders, and a file appears whole. The drivers of such stores are the asynchronous ones."""
    return bool(system.async_impl) or system.protocol == "memory"


def _upload_in_parts(stream: BufferedIOBase, target: Any) -> None:
    try:
        shutil.copyfileobj(stream, target, 1 << 20)
        target.close()
    except BaseException:
        with suppress(Exception):  # closing would store the part that has arrived
            target.discard()
            target.closed = True
        raise
