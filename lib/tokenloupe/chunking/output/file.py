"""The file that chunks are written to: whole or not at all, and never over an input."""

import bz2
import gzip
import lzma
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import IO, cast

from tokenloupe.chunking.output.json_lines import JsonLinesWriter
from tokenloupe.chunking.output.rows import CHUNK_COLUMNS, FIELDS, HEADING_COLUMNS, ChunkRows
from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.reading import Reading
from tokenloupe.documents.report import ReadReport
from tokenloupe.workspace.atomic import opened_atomically
from tokenloupe.workspace.paths import PathLike

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PACKERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[object]]] = {
    "": nullcontext,
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".zst": lambda stream: zstd.ZstdFile(stream, "wb"),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
    ".xz": lambda stream: lzma.LZMAFile(stream, "wb"),  # noqa: SIM115 - `write_rows` closes it
}
_JSON_LINES = {lines + packed: pack for lines in (".jsonl", ".ndjson") for packed, pack in _PACKERS.items()}


class ChunkFile:
    """Raises InputError at once for a name that cannot work."""

    def __init__(self, name: PathLike) -> None:
        self.name = os.fspath(name)
        suffix = next((each for each in (*_JSON_LINES, ".parquet") if self.name.lower().endswith(each)), None)
        if suffix is None or "://" in self.name or "\0" in self.name:
            raise InputError(
                f"Chunks cannot be written to {self.name!r}. Name a local file that ends in .parquet or .jsonl, "
                "or in .jsonl.gz, .jsonl.zst, .jsonl.bz2 or .jsonl.xz."
            )
        self._suffix = suffix

    def write(self, rows: ChunkRows, reading: Reading) -> list[str]:
        """Cuts all of `reading` into the file, and gives the warnings. After an error an earlier file is as it was."""
        try:
            path = Path(os.path.realpath(Path(self.name).expanduser()))  # a link stays a link
            if path.exists():
                self._check_replaceable(path, reading)
            path.parent.mkdir(parents=True, exist_ok=True)
            with opened_atomically(path) as stream:
                warnings = write_rows(stream, self._suffix, rows, reading.documents(*rows.kept), path.parent)
        except OSError as error:
            raise InputError(f"{self.name} cannot be written: {error.strerror or error}.") from None
        return [*rows.warnings(reading.report), *warnings]

    def _check_replaceable(self, path: Path, reading: Reading) -> None:
        """An earlier run's chunks in an input folder are taken out of `reading`. Any other input is refused."""
        if not path.is_file():
            raise InputError(f"{self.name} is a folder, a pipe or a device. Name a file for the chunks.")
        status = path.stat()
        same = [file for file in reading.files if file.is_stored_in(status)]
        others = [file for file in reading.files if file not in same]
        is_piped_in = any(file.kind == "stdin" for file in others) and os.path.samestat(os.fstat(0), status)
        if is_piped_in or not others or not all(file.listed and _holds_only_chunks(file) for file in same):
            raise InputError(f"{self.name} is one of the inputs, and would be overwritten. Name another file.")
        if same:
            reading.files = others
            reading.report.note(same[0].name, "passed over, because it holds the chunks of an earlier run.")


def write_rows(
    stream: IO[bytes], suffix: str, rows: ChunkRows, documents: Iterable[Document], folder: Path | None = None
) -> list[str]:
    """Writes the format that `suffix` names, and gives that format's warnings. `folder` takes a temporary file."""
    if suffix in _JSON_LINES:
        with _JSON_LINES[suffix](stream) as packed:
            lines = JsonLinesWriter(cast("IO[bytes]", packed))
            for row in rows.of(documents):
                lines.add(row)
        return lines.warnings
    from tokenloupe.chunking.output.parquet import ParquetChunkWriter

    # Beside the output, since the system's temporary folder may be small, or in memory.
    with tempfile.TemporaryFile(dir=folder, prefix=".") as waiting:
        table = ParquetChunkWriter(stream, waiting, rows)
        for row in rows.of(documents):
            table.add(row)
        table.finish()
    return table.warnings


def _holds_only_chunks(file: InputFile) -> bool:
    """By its first records. A file to which the user has added a column, such as embeddings, is the user's own."""
    report = ReadReport()
    with suppress(InputError):
        if next(read_inputs([file], ReadOptions(text_field="text"), report), None) is None:
            return True
        return {name.partition(".")[0] for name in report.field_names} - {FIELDS, *HEADING_COLUMNS} == set(
            CHUNK_COLUMNS
        )
    return False
