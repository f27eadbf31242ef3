"""Arrow streams, as `datasets` saves them, and Arrow or Feather files."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, cast

import pyarrow
from pyarrow import ipc

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.formats import columnar
from tokenloupe.documents.records import SAMPLE_RECORDS, Records, to_documents
from tokenloupe.documents.source import OpenFile

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def read(source: OpenFile) -> Iterator[Document]:
    try:
        with source.seekable() as stream:
            batches = (batch for batch in _batches(stream, source) if batch.num_rows)
            if (first := next(batches, None)) is None:
                return
            chosen, columns = columnar.choose_columns(
                first.schema, lambda names: next(_slices(first, names)).slice(0, SAMPLE_RECORDS), source
            )
            yield from to_documents(_records(chain([first], batches), columns), source, unit="row", chosen=chosen)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged or is not Arrow. Get a whole copy. ({error})") from None


class _BoundedReads:
    """Arrow asks for as many bytes as a damaged length says, and Python would set that much memory aside."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._size = stream, size

    def read(self, count: int = -1) -> bytes:
        return self._stream.read(min(count, self._size))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _batches(stream: IO[bytes], source: OpenFile) -> Iterator[pyarrow.RecordBatch]:
    size = stream.seek(0, io.SEEK_END)
    stream = cast(IO[bytes], _BoundedReads(stream, size))
    stream.seek(0)
    if source.head.startswith(b"FEA1"):
        raise InputError(f"{source.name} is Feather version 1, which Arrow has retired. Save it as version 2.")
    if source.head.startswith(b"ARROW1"):
        file = ipc.open_file(stream)
        for number in range(file.num_record_batches):
            yield file.get_batch(number)
            source.progress((number + 1) / file.num_record_batches)
        end = stream.tell()
        columnar.check_not_joined(stream, b"\0ARROW1ARROW1\0\0")
        stream.seek(end)
        if file.num_record_batches and _rows_follow(stream):
            raise OSError("its footer does not list all its rows")
        return
    while stream.tell() < size or not size:  # streams may have been joined
        for batch in ipc.open_stream(stream):
            yield batch
            source.progress(stream.tell() / size)
    stream.seek(-len(_END_OF_STREAM), io.SEEK_END)
    if stream.read() != _END_OF_STREAM:
        source.note("it lacks the mark that ends an Arrow stream. Check that it is not cut short.")


def _rows_follow(stream: IO[bytes]) -> bool:
    if stream.read(4) != _END_OF_STREAM[:4]:  # some writers go straight on to the footer
        return False
    stream.seek(-4, io.SEEK_CUR)
    message = next(iter(ipc.MessageReader.open_stream(stream)), None)
    return message is not None and message.type == "record batch"


def _slices(batch: pyarrow.RecordBatch, columns: list[str]) -> Iterator[pyarrow.RecordBatch]:
    batch = batch.select([place for place, name in enumerate(batch.schema.names) if name in columns])
    batch.validate(full=True)  # Arrow trusts a file's offsets, and would read outside its buffers
    step = columnar.batch_rows(batch.num_rows, batch.nbytes, columnar.longest_in_dictionaries(batch.columns))
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))


def _records(batches: Iterator[pyarrow.RecordBatch], columns: list[str]) -> Records:
    parts = (part for batch in batches for part in _slices(batch, columns))
    return enumerate(chain.from_iterable(map(columnar.to_rows, parts)), 1)
