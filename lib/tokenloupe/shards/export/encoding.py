"""From each document to its ids and columns. A new column is made here, and the later stages only carry it."""

from collections.abc import Iterable, Iterator
from functools import partial

from tokenloupe.core.stream_pool import StreamPool
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder, IdArray, place_of
from tokenloupe.engines.losses import Losses, LossFinder
from tokenloupe.shards.columns import LOSS_MASK, NO_COLUMNS, PAIR_PART, Column, TokenSequence
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.paragraphs import encode_by_paragraph
from tokenloupe.shards.export.runs import runs

_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 4_000_000, 20_000


class DocumentEncoder:
    """Gives each document as one sequence, between the ids `before` and `after`. An empty one has no ids at all."""

    def __init__(
        self,
        encoder: BulkEncoder,
        options: ExportOptions,
        before: tuple[int, ...],
        after: tuple[int, ...],
        losses: Losses,
    ) -> None:
        self._encoder, self._options, self._before, self._after = encoder, options, before, after
        self._finder, self._losses = LossFinder(encoder.tokenizer, parse_special=options.parse_special), losses
        self._has_first_loss = losses.first is not None

    @staticmethod
    def columns(options: ExportOptions) -> tuple[Column, ...]:
        """Those that come with the ids. Plain text has none, and `ExampleEncoder` makes those of examples."""
        if not options.chat:
            return ()
        return (PAIR_PART, LOSS_MASK) if options.pairs else (LOSS_MASK,)

    def stream(self, documents: Iterable[Document]) -> Iterator[TokenSequence]:
        """Each batch is encoded in a thread, while the next is read and the last is written."""
        with StreamPool(1) as pool:
            running = None
            for batch in runs(documents, _BATCH_CHARACTERS, _BATCH_DOCUMENTS):
                finished, running = running, pool.submit(self.encode, batch)
                yield from self._counting_losses(*finished.result()) if finished else ()
            yield from self._counting_losses(*running.result()) if running else ()

    def _counting_losses(self, sequences: list[TokenSequence], lost: dict[int, Losses]) -> Iterator[TokenSequence]:
        """A loss counts only once the next document is asked for, so that a resumed export counts none twice."""
        for index, sequence in enumerate(sequences):
            yield sequence
            if index in lost:
                self._losses.add(lost[index])

    def encode(self, batch: list[Document]) -> tuple[list[TokenSequence], dict[int, Losses]]:
        """A sequence for each document, and the losses by the document's index."""
        options = self._options
        texts = [document.text.strip() if options.strip else document.text for document in batch]
        encode = partial(encode_by_paragraph, self._encoder) if options.by_paragraph else self._encoder.encode
        encoded = encode(texts, lambda index: place_of(batch[index]))
        lost = {index: Losses(documents=1) for index in self._finder.lossy(texts, encoded)}
        if lost and not self._has_first_loss:
            first = batch[min(lost)]
            lost[min(lost)] = Losses(1, place_of(first), self._finder.first_loss(first.text))
            self._has_first_loss = True
        framed = encoded.framed(self._before, self._after)
        margin = len(self._before) + len(self._after)
        rows = [row if len(row) > margin else row[:0] for row in framed.rows()]
        if options.parse_special or options.no_doubles:
            rows = [self._without_doubles(row) if len(row) else row for row in rows]
        # Only a document's place is needed from here on, and shards hold on to many.
        sequences = [
            TokenSequence(row, NO_COLUMNS, [(Document(each.id, "", each.source, each.line), len(row), True)])
            for each, row in zip(batch, rows, strict=True)
        ]
        return sequences, lost

    def _without_doubles(self, ids: IdArray) -> IdArray:
        """A text that spells out its own BOS or EOS does not get a second one."""
        start = len(self._before) == 1 and ids[1] == ids[0]
        end = len(self._after) == 1 and ids[-2] == ids[-1]
        return ids[int(start) : len(ids) - int(end)]
