"""From each document to its ids and columns. A new column is made here, and the later stages only carry it."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder, IdArray, place_of
from tokenloupe.shards.columns import NO_COLUMNS, Column, TokenSequence
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.paragraphs import encode_by_paragraph
from tokenloupe.shards.export.runs import runs

_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 4_000_000, 20_000


class DocumentEncoder:
    """Gives each document as one sequence, between the ids `before` and `after`. An empty one has no ids at all."""

    def __init__(
        self, encoder: BulkEncoder, options: ExportOptions, before: tuple[int, ...], after: tuple[int, ...]
    ) -> None:
        self._encoder, self._options, self._before, self._after = encoder, options, before, after

    @staticmethod
    def columns(options: ExportOptions) -> tuple[Column, ...]:
        """Those that `encode` gives beside the ids. Plain text has none."""
        return ()

    def stream(self, documents: Iterable[Document]) -> Iterator[TokenSequence]:
        """Each batch is encoded in a thread, while the next is read and the last is written."""
        with ThreadPoolExecutor(1) as pool:
            running = None
            for batch in runs(documents, _BATCH_CHARACTERS, _BATCH_DOCUMENTS):
                finished, running = running, pool.submit(self.encode, batch)
                yield from finished.result() if finished else ()
            yield from running.result() if running else ()

    def encode(self, batch: list[Document]) -> list[TokenSequence]:
        options = self._options
        texts = [document.text.strip() if options.strip else document.text for document in batch]
        encode = partial(encode_by_paragraph, self._encoder) if options.by_paragraph else self._encoder.encode
        framed = encode(texts, lambda index: place_of(batch[index])).framed(self._before, self._after)
        margin = len(self._before) + len(self._after)
        rows = [row if len(row) > margin else row[:0] for row in framed.rows()]
        if options.parse_special or options.no_doubles:
            rows = [self._without_doubles(row) if len(row) else row for row in rows]
        # Only a document's place is needed from here on, and shards hold on to many.
        return [
            TokenSequence(row, NO_COLUMNS, [(Document(each.id, "", each.source, each.line), len(row), True)])
            for each, row in zip(batch, rows, strict=True)
        ]

    def _without_doubles(self, ids: IdArray) -> IdArray:
        """A text that spells out its own BOS or EOS does not get a second one."""
        start = len(self._before) == 1 and ids[1] == ids[0]
        end = len(self._after) == 1 and ids[-2] == ids[-1]
        return ids[int(start) : len(ids) - int(end)]
