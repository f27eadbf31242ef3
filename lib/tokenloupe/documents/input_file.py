"""One file to read, wherever it lies, and how it is opened.

Zips are read with `zipfile`, not through fsspec, which keeps only the last of two members with one name, in silence,
and cannot open a member whose name starts with a slash.
"""

import functools
import io
import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal

from tokenloupe.core.errors import InputError
from tokenloupe.documents import remote, spool
from tokenloupe.documents.block_file import BlockFile
from tokenloupe.documents.objects import GivenRow, ObjectRows
from tokenloupe.documents.tar_content import TarContent


@dataclass(frozen=True, slots=True)
class InputFile:
    """One file to read. It can be pickled, and read in another process unless it is standard input
    or a Python object. Those can be read once, and `open` gives the bytes to keep in their place.
    """

    name: str
    size: int  # 0 for a pipe or an object; unpacked, for a member of an archive
    fingerprint: str  # changes when the content does; empty for a pipe or an object
    kind: Literal["path", "url", "stdin", "bytes", "text", "objects"] = "path"
    location: str = ""
    data: bytes = field(default=b"", repr=False)
    archive: "InputFile | None" = None  # the zip or tar in which `location` is a member
    listed: bool = False  # met in a folder, glob or archive, and so passed over if it is not text
    objects: ObjectRows | None = field(default=None, repr=False, compare=False)
    offset: int | None = None  # where a member of a tar starts
    left_out: str = ""  # why it is not to be read, for a note
    # The input that the user gave, which may be a folder, a glob or an archive of many such files.
    input_number: int = field(default=0, compare=False)
    input_name: str = field(default="", compare=False)

    def take_rows(self) -> Iterable[GivenRow]:
        """The rows of a Python object."""
        return (self.objects or ObjectRows(self.name)).take()

    def is_stored_in(self, status: os.stat_result) -> bool:
        """Whether this is the local file of that status, under any of its names."""
        with suppress(OSError):
            return self.kind == "path" and not self.archive and os.path.samestat(Path(self.location).stat(), status)
        return False

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes as stored."""
        if self.archive is not None and self.offset is not None:
            key = self.archive.location, self.archive.fingerprint
            yield BlockFile(_tar_content(os.getpid()).blocks(key, self.archive.open_stored, self.offset, self.size))
        elif self.archive is not None:
            try:
                member = open_zip(self.archive, os.getpid()).open(self.location)
            except (RuntimeError, ValueError, zipfile.BadZipFile) as error:
                cause = "it needs a password" if "password" in str(error) else error
                raise InputError(f"{self.name} cannot be unpacked: {cause}. Unpack the archive first.") from None
            with member:
                yield member
        elif self.kind == "stdin":
            yield sys.stdin.buffer
        elif self.kind == "objects":
            yield BlockFile(spool.write_rows(self.take_rows()))
        else:
            with self.open_stored() as stream:
                yield stream

    def open_stored(self) -> IO[bytes]:
        if self.kind == "url":
            return remote.open_url(self.location)
        try:
            return Path(self.location).open("rb") if self.kind == "path" else io.BytesIO(self.data)
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from None


@functools.cache
def _tar_content(process: int) -> TarContent:
    """Kept open, so that the next member is read from where the last one ended. Forked workers must not share it."""
    return TarContent()


@functools.lru_cache(maxsize=1)
def open_zip(file: InputFile, process: int) -> zipfile.ZipFile:
    """Kept open, or reading n members would parse the directory n times. Forked workers must not share it."""
    with ExitStack() as on_failure:
        try:
            stored = file.location if file.kind == "path" else on_failure.enter_context(file.open_stored())
            archive = zipfile.ZipFile(stored)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
            raise InputError(f"{file.name} is cut short or is not a zip archive. Get a whole copy.") from None
        except OSError as error:
            raise InputError(f"{file.name} cannot be read: {error.strerror or error}.") from None
        on_failure.pop_all()
    return archive
