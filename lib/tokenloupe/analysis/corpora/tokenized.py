"""What one tokenizer does with a batch, counted for each document in array operations."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from tokenloupe.analysis.corpora.batch import Batch, Counts, bytes_in
from tokenloupe.analysis.corpora.changes import ChangeFinder, Located
from tokenloupe.core.errors import InputError
from tokenloupe.core.spans import Offsets
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.bulk import BulkEncoder, Encoded, cores, place_of

_NONE = np.empty(0, np.int64)


class Tokenized(NamedTuple):
    """A batch's ids, and what they did to its text."""

    encoded: Encoded
    whole_words: Counts  # for each document
    split_characters: Counts
    run_tokens: Counts  # for each of the batch's runs, the tokens that end in it
    lost: Offsets  # of each such byte, in order
    changed: Offsets
    located: Located | None  # the documents whose tokens do not simply spell them


class BatchTokenizer:
    """One tokenizer's way through the batches. For one thread at a time."""

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool, add_special: bool, threads: int) -> None:
        self._tokenizer, self._parse_special, self._add_special = tokenizer, parse_special, add_special
        self._encoder = BulkEncoder(tokenizer, parse_special=parse_special, threads=threads)
        self._changes: ChangeFinder | None = None
        self._composes = tokenizer.normalize("e\u0301") != "e\u0301"

    def tokenize(self, batch: Batch) -> Tokenized:
        encoded, last_bytes, leading, unsettled = self._tile(batch)
        lost = changed = spoiled = _NONE
        found = None
        if len(unsettled):
            with ThreadPoolExecutor(cores()) as pool:
                splits = list(pool.map(partial(self._split, batch), unsettled.tolist()))
            rows = encoded.rows()
            for index, split in zip(unsettled.tolist(), splits, strict=True):
                rows[index] = split.ids.astype(np.uint32)
            encoded, found = Encoded.from_rows(rows), Located.of(splits, batch.starts[unsettled])
            self._changes = self._changes or ChangeFinder(self._tokenizer)
            lost, changed = bytes_in(found.lost), np.flatnonzero(self._changes.changed_bytes(batch, found))
            is_leading = found.ends == found.document_starts
            last_bytes = np.concatenate([last_bytes, found.ends[~is_leading] - 1])
            leading = np.concatenate([leading, found.ends[is_leading]])
            # Tokens that share a span, and lost text, leave no end inside their word, yet it is not one token.
            spoiled = np.concatenate([found.starts[1:][found.starts[1:] < found.ends[:-1]], lost])

        runs, is_inner = batch.run_of_byte.take(last_bytes), batch.is_inside_word.take(last_bytes)
        run_tokens = np.bincount(runs, minlength=len(batch.is_word))
        np.add.at(run_tokens, batch.run_of_byte[leading], 1)
        is_whole = batch.is_word.copy()
        is_whole[runs.compress(is_inner)] = is_whole[batch.run_of_byte[spoiled[~batch.is_space[spoiled]]]] = False
        if self._add_special:
            encoded = encoded.framed(self._tokenizer.added_before, self._tokenizer.added_after)
        whole, cut = batch.runs_per_document(is_whole), batch.per_document(_cut_characters(batch, last_bytes))
        return Tokenized(encoded, whole, cut, run_tokens, lost, changed, found)

    def _tile(self, batch: Batch) -> tuple[Encoded, Offsets, Offsets, Offsets]:
        """Where tokens spell their document, their lengths give the last byte of each.

        Also gives the starts of documents that have a word mark as a token before them, and the other documents.
        """
        count = len(batch.documents)
        if (mark := self._tokenizer.bytes_before_text) is None:
            return Encoded(np.empty(0, np.uint32), np.zeros(count, np.int64)), _NONE, _NONE, np.arange(count)
        encoded = self._encoder.encode_documents(batch.documents)
        ends = np.zeros(len(encoded.ids) + 1, np.int64)
        np.cumsum(self._tokenizer.vocabulary.lengths.take(encoded.ids), out=ends[1:])
        firsts = np.append(0, np.cumsum(encoded.lengths))
        edges = ends[firsts]
        tiles = np.diff(edges) == np.where(batch.bytes, batch.bytes + mark, 0)
        if self._composes:  # NFC can change a text and keep its length
            tiles &= batch.is_composed
        last_bytes = ends[1:]
        last_bytes += np.repeat(batch.starts - edges[:-1] - mark - 1, encoded.lengths)
        worded = np.flatnonzero(tiles & (encoded.lengths > 0))
        marked = worded[last_bytes[firsts[worded]] < batch.starts[worded]]
        if len(marked) or not tiles.all():
            is_settled = np.repeat(tiles, encoded.lengths)
            is_settled[firsts[marked]] = False
            last_bytes = last_bytes.compress(is_settled)
        return encoded, last_bytes, batch.starts[marked], np.flatnonzero(~tiles)

    def _split(self, batch: Batch, index: int) -> Split:
        try:
            return self._tokenizer.split(batch.documents[index].text, parse_special=self._parse_special)
        except InputError as error:
            raise InputError(f"{place_of(batch.documents[index])}: {error}") from None


def _cut_characters(batch: Batch, last_bytes: Offsets) -> Offsets:
    """The first byte of each character that has a token's end inside."""
    places = last_bytes.compress(batch.data[1:].take(last_bytes) & 0xC0 == 0x80)
    for _ in range(2):
        places -= batch.data[places] & 0xC0 == 0x80
    places.sort()
    return places[np.diff(places, prepend=-1) > 0]
