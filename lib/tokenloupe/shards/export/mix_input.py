"""One input of a mix: its documents as tokens, over as many epochs as are asked of it."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, groupby

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.columns import TokenSequence
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.headway import ShuffleHeadway
from tokenloupe.shards.export.ordering import ordered
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.risks import PLACES_KEPT
from tokenloupe.shards.export.runs import runs
from tokenloupe.shards.export.sequences import unpacked
from tokenloupe.shards.export.weights import by_input, input_name
from tokenloupe.shards.manifest import Skipped

INPUT = "number of its input"  # a key in the fields of a mixed document
# All the inputs together hold this much, each by its share.
_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 4_000_000, 20_000
_LEAST_SHARE_OF_A_BATCH = 0.01
_KEPT_TOKENS = 200_000  # a shorter input is encoded once, however often it is repeated
# To find the size of an input that was not used up, this much more of it is encoded, and then this much is read.
_MEASURED_TOKENS, _MEASURED_CHARACTERS = 1_000_000, 32_000_000

Pieces = list[TokenSequence]  # of one document


class InputUse(msgspec.Struct):
    tokens: int = 0  # written, without padding
    available: float = 0  # the tokens of one epoch
    is_exact: bool = True  # whether those were all counted


class InputStream:
    """Only the first epoch counts what is skipped or lost, so each record counts once."""

    def __init__(
        self,
        task: Task,
        files: list[InputFile],
        share: float,
        encoder: BulkEncoder | ExampleEncoder,
        shuffling: ShuffleHeadway | None = None,
    ) -> None:
        self._number = [each[0].input_number for each in by_input(task.files)].index(files[0].input_number)
        self._task, self._files, self._encoder, self._shuffling = task, files, encoder, shuffling
        self.share, self.use = share, InputUse()
        self._size = sum(file.size for file in files)
        self._report, self._skipped, self._losses = ReadReport(), Skipped(), Losses()
        self._characters_read = self._bytes_read = self._characters_encoded = 0
        self._reader: Iterator[Document] = iter(())
        self._kept: list[Pieces] | None = []
        self._is_used_up = False
        self._documents = self._epochs()
        self._next: Pieces | None = None

    @property
    def share_used(self) -> float:
        """Of the first epoch's text. What is unread is taken to have as much text in a byte as the rest."""
        held_out = self._task.options.validation
        characters = self._characters_read * (held_out if self._task.split == "val" else 1 - held_out)
        characters *= self._size / self._bytes_read if self._bytes_read else 1
        return min(1, max(self._characters_encoded, 1) / max(characters, 1)) if self.use.available else 0

    def start(self) -> bool:
        """Whether it has any document. One that has none for training is refused, as it could never fill its share."""
        self._next = next(self._documents, None)
        if self._next is None and self._task.split == "train":
            held_out = ", or fell to --validation" if self._task.options.validation else ""
            first = next((f" The first: {place}" for place in self._skipped.places + self._report.skipped_places), "")
            raise InputError(
                f"{input_name(self._files)} has a --weight but nothing to export: every document is empty or was "
                f"skipped{held_out}. Leave out that input and its weight.{first}"
            )
        return self._next is not None

    def take(self) -> Pieces | None:
        pieces, self._next = self._next or next(self._documents, None), None
        return pieces

    def add_counts_to(self, report: ReadReport, skipped: Skipped, losses: Losses) -> None:
        report.add(self._report)
        losses.add(self._losses)
        for name in Skipped.__struct_fields__:
            setattr(skipped, name, getattr(skipped, name) + getattr(self._skipped, name))
        skipped.places = skipped.places[:PLACES_KEPT]

    def finish(self) -> None:
        """Finds the tokens of an epoch: by counting on if little is left, or else in proportion to the text."""
        enough = self.use.available + _MEASURED_TOKENS / len(self._task.options.weights)
        with suppress(InputError):  # a bad record that is not exported stops nothing
            while not self._is_used_up and self.use.available < enough and next(self._documents, None):
                pass
            enough = self._characters_read + _MEASURED_CHARACTERS / len(self._task.options.weights)
            while not self._is_used_up and self._characters_read < enough and next(self._reader, None):
                pass
        if not self._is_used_up:
            self.use.available /= self.share_used or 1
            self.use.is_exact = False
        self._documents = self._reader = iter(())  # frees a shuffle's disk space

    def _epochs(self) -> Iterator[Pieces]:
        options = self._task.options
        for pieces in self._encoded(1, self._report, self._skipped, self._losses):
            self.use.available += sum(len(piece.ids) for piece in pieces)
            if self._kept is not None and self.use.available <= _KEPT_TOKENS / len(options.weights):
                self._kept.append(pieces)
            else:
                self._kept = None
            yield self._labelled(pieces, 1)
        self._is_used_up = True
        if not (options.max_tokens and self._task.split == "train" and self.use.available):
            return
        rng = random.Random(self._seed(0))
        for epoch in count(2):
            if self._kept and (options.shuffle or options.global_shuffle):
                rng.shuffle(self._kept)
            is_empty = True
            for pieces in self._kept or self._encoded(epoch, ReadReport(), Skipped(), Losses()):
                is_empty = False
                yield self._labelled(pieces, epoch)
            if is_empty:
                raise InputError(f"{input_name(self._files)} was emptied while it was exported. Put it back.")

    def _seed(self, epoch: int) -> str:
        return f"{self._task.options.seed}/input {self._number}/epoch {epoch}"

    def _read(self, report: ReadReport) -> Iterator[Document]:
        documents = read_inputs(self._files, self._task.reading, report)
        if report is self._report:
            documents = self._reader = self._measured(documents)
        return self._shuffling.watching(documents, report) if self._shuffling else documents

    def _measured(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self._characters_read += len(document.text)
            self._bytes_read = self._report.bytes_read
            yield document
        self._bytes_read = self._size

    def _encoded(self, epoch: int, report: ReadReport, skipped: Skipped, losses: Losses) -> Iterator[Pieces]:
        """A batch at a time, so that no two inputs use the encoder at once."""
        task, part = self._task, max(self.share, _LEAST_SHARE_OF_A_BATCH)
        documents = ordered(task, self._read, report, self._seed(epoch), part)
        for batch in runs(documents, int(_BATCH_CHARACTERS * part), int(_BATCH_DOCUMENTS * part)):
            facts = (self._encoder, task.options, task.layout, skipped, losses)
            pieces, counted = unpacked(batch, *facts, skip_bad=task.reading.skip_bad), 0
            for number, own in groupby(pieces, lambda piece: piece.number):
                self._characters_encoded += sum(len(each.text) for each in batch[counted : number + 1])
                counted = number + 1
                yield list(own)
            self._characters_encoded += sum(len(each.text) for each in batch[counted:])

    def _labelled(self, pieces: Pieces, epoch: int) -> Pieces:
        """Readers join the pieces of a cut or packed document by its id, so there a repeat needs its own: `id#2`."""
        document = pieces[0].parts[0][0]
        may_be_cut = self._task.options.sequence_length or self._task.options.oversize == "split"
        name = f"{document.id}#{epoch}" if epoch > 1 and may_be_cut else document.id
        document = replace(document, id=name, fields={**document.fields, INPUT: self._number})
        return [TokenSequence(each.ids, each.columns, [(document, *each.parts[0][1:])]) for each in pieces]
