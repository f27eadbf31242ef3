"""What xlsx, docx and EPUB share: all are zip archives of XML."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tokenloupe.core.errors import InputError
from tokenloupe.documents.compression import DAMAGE
from tokenloupe.documents.limits import check_expansion
from tokenloupe.documents.source import OpenFile


def check_archive(stream: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        entries = archive.infolist()
    size = stream.seek(0, io.SEEK_END)
    if any(entry.compress_size > size for entry in entries):  # zipfile would set that much memory aside
        raise zipfile.BadZipFile("it lists a part that is larger than the whole file")
    stream.seek(0)
    check_expansion(sum(entry.compress_size for entry in entries), sum(entry.file_size for entry in entries), name)


@contextmanager
def office_file(source: OpenFile, kind: str) -> Iterator[IO[bytes]]:
    """Opens the file, checks how far it expands, and turns its reader's errors into an InputError."""
    try:
        with source.seekable() as stream:
            check_archive(stream, source.name)
            yield stream
    except InputError:
        raise
    # XML errors are SyntaxErrors, and a missing part is a KeyError.
    # A locked part and endless nesting are RuntimeErrors.
    except (*DAMAGE, SyntaxError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{source.name} is damaged or is not {kind} ({error}). Open it and save it again.") from None
