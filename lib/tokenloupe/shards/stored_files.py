"""The few ways in which reading a shard on disk differs from reading one at a URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from tokenloupe.core.addresses import is_url
from tokenloupe.documents.remote import file_system
from tokenloupe.shards.remote_path import RemotePath
from tokenloupe.workspace.paths import PathLike


def path_of(given: PathLike) -> Path:
    """For a URL, a stand-in with the methods of `Path` that the readers use. Nothing is fetched yet."""
    if is_remote(given):
        return cast(Path, given)
    named = os.fspath(given)
    if named.startswith(("file://", "local://")):
        return Path(file_system(named)[1])
    return cast(Path, RemotePath.of(named)) if is_url(named) else Path(named).expanduser()


def is_remote(path: object) -> bool:
    return isinstance(path, RemotePath)


def read_head(path: Path) -> bytes:
    """Enough to tell what a file is. Every shard's is read on opening, so from a URL it is short."""
    with path.open("rb") as stream:
        return stream.read(1 << 12 if is_remote(path) else 1 << 16)


@contextmanager
def path_or_stream(path: Path) -> Iterator[Path | IO[bytes]]:
    """For a library that takes either, and is faster with a path."""
    if is_remote(path):
        with path.open("rb") as stream:
            yield stream
    else:
        yield path
