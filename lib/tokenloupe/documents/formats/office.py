"""What xlsx and docx share: both are zip archives of XML."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tokenloupe.core.errors import InputError
from tokenloupe.documents.limits import check_expansion
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.streams import DAMAGE


@contextmanager
def office_file(source: OpenFile, kind: str) -> Iterator[IO[bytes]]:
    """Opens the file, checks how far it expands, and turns its reader's errors into an InputError."""
    try:
        with source.seekable() as stream:
            with zipfile.ZipFile(stream) as archive:
                entries = archive.infolist()
            stored = sum(entry.compress_size for entry in entries)
            check_expansion(stored, sum(entry.file_size for entry in entries), source.name)
            yield stream
    except InputError:
        raise
    # XML errors are SyntaxErrors, and a missing part is a KeyError.
    except (*DAMAGE, SyntaxError, LookupError, ValueError, TypeError, NotImplementedError) as error:
        raise InputError(f"{source.name} is damaged or is not {kind} ({error}). Open it and save it again.") from None
