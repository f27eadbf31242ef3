"""What one tokenizer does with a batch, counted for each document in array operations."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.corpora.batch import AT_A_TIME, Batch, Counts, Mask
from tokenloupe.analysis.corpora.changes import ChangeFinder, Located
from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.core.spans import Offsets
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.bulk import BulkEncoder, Encoded, place_of


class Tokenized(NamedTuple):
    """A batch's ids, and what they did to its text."""

    encoded: Encoded
    whole_words: Counts  # for each document
    split_characters: Counts
    run_tokens: NDArray[np.int32]  # for each of the batch's runs, the tokens that end in it
    lost: Mask  # for each byte
    changed: Mask
    located: Located | None  # the documents whose tokens do not simply spell them


class BatchTokenizer:
    """One tokenizer's way through the batches. For one thread at a time."""

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool, add_special: bool, threads: int) -> None:
        self._tokenizer, self._parse_special, self._add_special = tokenizer, parse_special, add_special
        self._encoder = BulkEncoder(tokenizer, parse_special=parse_special, threads=threads)
        self._changes: ChangeFinder | None = None
        self._composes = tokenizer.normalize("e\u0301") != "e\u0301"

    def tokenize(self, batch: Batch) -> Tokenized:
        tally = _Tally(batch)
        encoded, unsettled = self._tile(batch, tally)
        lost = changed = np.zeros(len(batch.data), bool)
        found = None
        if len(unsettled):
            rows = encoded.rows()
            for index in unsettled.tolist():
                rows[index] = np.empty(0, np.uint32)
            del encoded
            if len(unsettled) == 1:  # on another thread, what it frees would not serve this one
                with batch.making_room():
                    splits = [self._split(batch, int(unsettled[0]))]
            else:
                with ThreadPoolExecutor(cores()) as pool:
                    splits = list(pool.map(partial(self._split, batch), unsettled.tolist()))
            for index, split in zip(unsettled.tolist(), splits, strict=True):
                rows[index] = split.ids.view(np.uint32)
            encoded, found = Encoded.from_rows(rows), Located.of(splits, batch.starts[unsettled])
            del splits, split
            self._changes = self._changes or ChangeFinder(self._tokenizer)
            lost, changed = batch.marked(found.lost), self._changes.changed_bytes(batch, found)
            tally.add_located(found)

        if self._add_special:
            encoded = encoded.framed(self._tokenizer.added_before, self._tokenizer.added_after)
        whole, cut = batch.runs_per_document(tally.is_whole), batch.marked_per_document(tally.is_cut)
        return Tokenized(encoded, whole, cut, tally.run_tokens, lost, changed, found)

    def _tile(self, batch: Batch, tally: "_Tally") -> tuple[Encoded, Offsets]:
        """Where tokens spell their document, their lengths give the last byte of each. Also gives the others."""
        count = len(batch.documents)
        if (mark := self._tokenizer.bytes_before_text) is None:
            return Encoded(np.empty(0, np.uint32), np.zeros(count, np.int64)), np.arange(count)
        with batch.making_room():
            encoded = self._encoder.encode_documents(batch.documents)
        ends = np.zeros(len(encoded.ids) + 1, np.int64)
        for first in range(0, len(encoded.ids), AT_A_TIME):
            ids = encoded.ids[first : first + AT_A_TIME]
            ends[first + 1 : first + 1 + len(ids)] = self._tokenizer.vocabulary.lengths.take(ids)
        np.cumsum(ends, out=ends)
        firsts = np.append(0, np.cumsum(encoded.lengths))
        edges = ends[firsts]
        tiles = np.diff(edges) == np.where(batch.bytes, batch.bytes + mark, 0)
        if self._composes:  # NFC can change a text and keep its length
            tiles &= batch.is_composed
        last_bytes = ends[1:]
        shifts = batch.starts - edges[:-1] - mark - 1
        last_bytes += shifts if count == 1 else np.repeat(shifts, encoded.lengths)
        worded = np.flatnonzero(tiles & (encoded.lengths > 0))
        marked = worded[last_bytes[firsts[worded]] < batch.starts[worded]]
        is_settled = np.repeat(tiles, encoded.lengths)
        is_settled[firsts[marked]] = False
        tally.add_leading(batch.starts[marked])
        for first in range(0, len(last_bytes), AT_A_TIME):
            tally.add(last_bytes[first : first + AT_A_TIME][is_settled[first : first + AT_A_TIME]])
        return encoded, np.flatnonzero(~tiles)

    def _split(self, batch: Batch, index: int) -> Split:
        try:
            return self._tokenizer.split(batch.documents[index].text, parse_special=self._parse_special)
        except InputError as error:
            raise InputError(f"{place_of(batch.documents[index])}: {error}") from None


class _Tally:
    """What the ends of tokens say of a batch's runs and characters."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.run_tokens = np.zeros(len(batch.is_word), np.int32)
        self.is_whole = batch.is_word.copy()  # for each run, whether it is a word in one token
        self.is_cut = np.zeros(len(batch.data), bool)  # at the first byte of a character with a token's end inside

    def add(self, last_bytes: Offsets) -> None:
        """The last byte of each of some tokens."""
        if not len(last_bytes):
            return
        batch = self._batch
        runs = batch.run_of_byte.take(last_bytes)
        counts = np.bincount(runs - (first := int(runs.min())))
        self.run_tokens[first : first + len(counts)] += counts
        self.is_whole[runs.compress(batch.is_inside_word.take(last_bytes))] = False
        places = last_bytes.compress(batch.data[1:].take(last_bytes) & 0xC0 == 0x80)
        for _ in range(2):
            places -= batch.data[places] & 0xC0 == 0x80
        self.is_cut[places] = True

    def add_leading(self, document_starts: Offsets) -> None:
        """Word marks that are tokens of their own, before these documents."""
        np.add.at(self.run_tokens, self._batch.run_of_byte[document_starts], 1)

    def add_located(self, found: Located) -> None:
        batch = self._batch
        for first in range(0, len(found.ids), AT_A_TIME):
            ends = found.ends[first : first + AT_A_TIME]
            is_leading = ends == found.document_starts[first : first + AT_A_TIME]
            self.add(ends[~is_leading] - 1)
            self.add_leading(ends[is_leading])
        # Tokens that share a span, and lost text, leave no end inside their word, yet it is not one token.
        is_spoiled = batch.marked(found.lost)
        is_spoiled[found.starts[1:][found.starts[1:] < found.ends[:-1]]] = True
        self.is_whole[batch.run_of_byte[is_spoiled & ~batch.is_space]] = False
