"""A URL that the readers of shards can treat as a `Path`. It fetches only the bytes that they ask for.

universal-pathlib has such a class, but it makes a request for every `is_file` and `stat`, several a shard, and takes
a failed request for a missing file.
"""

import io
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Self

from tokenloupe.core.addresses import driver_message, without_credentials
from tokenloupe.core.errors import InputError
from tokenloupe.documents.remote import file_system, fingerprint_of

_LOOKUPS_BEFORE_LISTING = 4
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 12, 16 << 20
Info = dict[str, Any]


class StorageError(InputError):
    """A request failed. That says nothing about the file, so it never counts as damage."""


class RemoteStatus(NamedTuple):
    st_size: int
    st_mtime_ns: str  # whatever changes with the content


class _Store:
    """What is known of the files under one scheme. It is kept for as long as the shards are open."""

    def __init__(self, scheme: str) -> None:
        self.scheme = scheme
        self.can_list = self.scheme not in ("http", "https")
        self._listings: dict[str, dict[str, Info]] = {}
        self._looked_up: dict[str, dict[str, Info | None]] = {}

    @contextmanager
    def at(self, place: str) -> Iterator[tuple[Any, str]]:
        system, path = file_system(url := f"{self.scheme}://{place}")
        try:
            yield system, path
        except Exception as error:  # each driver has its own classes
            raise StorageError(f"{without_credentials(url)} cannot be read: {driver_message(error, url)}") from None

    def listing(self, folder: str) -> dict[str, Info]:
        if folder not in self._listings:
            found: list[Info] = []
            with self.at(folder) as (system, path), suppress(FileNotFoundError):
                system.invalidate_cache()
                found = system.ls(path, detail=True) if self.can_list else []
            inner = [info for info in found if info["name"].strip("/") != path.strip("/")]
            self._listings[folder] = {posixpath.basename(info["name"].rstrip("/")): info for info in inner}
        return self._listings[folder]

    def info(self, place: str) -> Info | None:
        folder, name = posixpath.split(place)
        known = self._looked_up.setdefault(folder, {})
        if name in known:
            return known[name]
        if folder in self._listings or (self.can_list and len(known) >= _LOOKUPS_BEFORE_LISTING):
            return self.listing(folder).get(name)
        found = None
        with self.at(place) as (system, path), suppress(FileNotFoundError):
            system.invalidate_cache()
            found = system.info(path)
        known[name] = found
        return known[name]


@dataclass(frozen=True, order=True, repr=False)
class RemotePath:
    scheme: str
    _place: PurePosixPath
    _store: _Store = field(compare=False)

    @classmethod
    def of(cls, url: str) -> Self:
        scheme, _, place = url.partition("://")
        if ":" in scheme or not place.strip("/"):
            raise InputError(f"{without_credentials(url)} cannot be opened. Give a URL such as s3://bucket/shards.")
        return cls(scheme, PurePosixPath(place), _Store(scheme))

    def __str__(self) -> str:
        return without_credentials(f"{self.scheme}://{self._place}")

    def __truediv__(self, name: str) -> Self:
        return replace(self, _place=self._place / name)

    @property
    def name(self) -> str:
        return self._place.name

    @property
    def stem(self) -> str:
        return self._place.stem

    @property
    def suffix(self) -> str:
        return self._place.suffix

    @property
    def parent(self) -> Self:
        return replace(self, _place=self._place.parent) if len(self._place.parts) > 1 else self

    def with_name(self, name: str) -> Self:
        return replace(self, _place=self._place.with_name(name))

    def with_suffix(self, suffix: str) -> Self:
        return replace(self, _place=self._place.with_suffix(suffix))

    def absolute(self) -> Self:
        return self

    def relative_to(self, other: Self) -> PurePosixPath:
        return self._place.relative_to(other._place)

    def is_relative_to(self, other: Self) -> bool:
        return self._place.is_relative_to(other._place)

    def exists(self) -> bool:
        return self.is_dir() or self.is_file()

    def is_dir(self) -> bool:
        if not self._store.can_list:  # on a web server, only an export's manifest shows a folder
            return (self / "manifest.json").is_file()
        return self._kind() == "directory"

    def is_file(self) -> bool:
        return self._kind() == "file"

    def _kind(self) -> str | None:
        return info["type"] if (info := self._store.info(str(self._place))) else None

    def stat(self) -> RemoteStatus:
        if (info := self._store.info(str(self._place))) is None or info.get("size") is None:
            raise StorageError(f"{self} does not exist, or its server does not tell its size.")
        return RemoteStatus(info["size"], fingerprint_of(info))

    def glob(self, pattern: str) -> Iterator[Self]:
        first, _, rest = pattern.partition("/")
        for name in self._store.listing(str(self._place)) if self._store.can_list else ():
            if fnmatchcase(name, first) and not rest:
                yield self / name
            elif fnmatchcase(name, first) and (self / name).is_dir():
                yield from (self / name).glob(rest)

    def read_range(self, start: int, end: int) -> bytes:
        if (end := min(end, self.stat().st_size)) <= start:
            return b""
        with self._store.at(str(self._place)) as (system, path):
            data = bytes(system.cat_file(path, start=start, end=end))
        if len(data) != end - start:
            raise StorageError(f"{self} has changed since it was opened, or its server cannot send a part of it.")
        return data

    def read_bytes(self) -> bytes:
        return self.read_range(0, self.stat().st_size)

    def open(self, mode: str = "rb") -> io.BufferedReader:
        return io.BufferedReader(_Ranges(self), _FIRST_BLOCK)


class _Ranges(io.RawIOBase):
    """Reads further ahead the longer it is read in order: a header costs little, and a whole file few requests."""

    def __init__(self, path: RemotePath) -> None:
        self._path, self._position, self._start, self._block = path, 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._path.stat().st_size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not 0 <= (own := self._position - self._start) < len(self._block):
            ahead = min(4 * own, _LARGEST_BLOCK) if own == len(self._block) else 0
            self._block = self._path.read_range(self._position, self._position + max(len(buffer), ahead))
            self._start, own = self._position, 0
        data = self._block[own : own + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
