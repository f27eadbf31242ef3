"""Counting what happens to one batch of documents, for each document, in array operations."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.characters import Trait, code_points, traits_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.spans import character_offsets
from tokenloupe.core.split import Split
from tokenloupe.documents.document import Document, utf8_size
from tokenloupe.engines.bulk import BulkEncoder, Encoded, cores, place_of

Counts = NDArray[np.int64]


class Batch:
    """The texts are joined by newlines, so that no word runs from one into the next. Offsets are bytes of that."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        joined = "\n".join([document.text for document in documents]) + "\n"
        data, traits = joined.encode(), traits_of(code_points(joined))
        self.bytes = np.array([utf8_size(document.text) for document in documents], np.int64)
        self.characters = np.array([len(document.text) for document in documents], np.int64)
        self.starts = np.cumsum(self.bytes + 1) - self.bytes - 1
        self.data = np.frombuffer(data, np.uint8)
        self.character_starts = character_offsets(data)
        self.inner_bytes = np.flatnonzero(self.data & 0xC0 == 0x80)  # those that do not start a character
        self.owners = self.inner_bytes - np.arange(1, len(self.inner_bytes) + 1)  # the character of each

        edges = np.flatnonzero(np.diff((traits & Trait.SPACE) == 0, prepend=False))
        self.word_starts, self.word_ends = self.character_starts[edges[::2]], self.character_starts[edges[1::2]]
        self.words = self.per_document(self.word_starts)
        self.unspaced = self.per_document(self.character_starts[np.flatnonzero(traits & Trait.UNSPACED)])

    def per_document(self, offsets: NDArray[Any]) -> Counts:
        """How many of these sorted offsets lie in each document."""
        return np.diff(np.append(offsets.searchsorted(self.starts), len(offsets)))


class Tokenized(NamedTuple):
    """A batch's ids, with counts for each document of what was kept whole, split or lost."""

    encoded: Encoded
    whole_words: Counts
    split_characters: Counts
    lost_bytes: Counts


def tokenize(batch: Batch, encoder: BulkEncoder, *, parse_special: bool, add_special: bool) -> Tokenized:
    """Encodes a batch, and counts its whole words, split characters and lost bytes."""
    tokenizer, count = encoder.tokenizer, len(batch.documents)
    is_cut = np.zeros(len(batch.data), bool)  # where a token ends
    lost, unsettled = np.zeros(count, np.int64), np.arange(count)
    rows = [np.empty(0, np.uint32)] * count
    if (mark := tokenizer.bytes_before_text) is not None:
        encoded = encoder.encode_documents(batch.documents)
        ends = np.append(0, np.cumsum(tokenizer.vocabulary.lengths[encoded.ids]))
        edges = ends[np.append(0, np.cumsum(encoded.lengths))]
        tiles = np.diff(edges) == np.where(batch.bytes, batch.bytes + mark, 0)
        shifted = ends[1:] + np.repeat(batch.starts - edges[:-1] - mark, encoded.lengths)
        is_cut[shifted if tiles.all() else shifted[np.repeat(tiles, encoded.lengths)]] = True
        unsettled, rows = np.flatnonzero(~tiles), encoded.rows()

    def split(index: int) -> tuple[int, Split]:
        try:
            return index, tokenizer.split(batch.documents[index].text, parse_special=parse_special)
        except InputError as error:
            raise InputError(f"{place_of(batch.documents[index])}: {error}") from None

    spoiled = [np.empty(0, np.int64)]
    with ThreadPoolExecutor(cores()) as pool:
        for index, found in pool.map(split, unsettled.tolist()):
            rows[index], lost[index] = found.ids.astype(np.uint32), found.lost_bytes
            is_cut[found.ends + batch.starts[index]] = True
            # Tokens that share a span, and lost text, leave no end inside their word, yet it is not one token.
            shared = found.starts[1:][found.starts[1:] < found.ends[:-1]]
            spoiled.append(np.concatenate([shared, found.lost[:, 1] - 1]) + batch.starts[index])

    cuts_so_far = is_cut.cumsum(dtype=np.int32)
    whole = cuts_so_far[batch.word_starts] == cuts_so_far[batch.word_ends - 1]
    if len(marks := np.sort(np.concatenate(spoiled))):
        whole &= marks.searchsorted(batch.word_starts) == marks.searchsorted(batch.word_ends)
    cut_characters = batch.owners[is_cut[batch.inner_bytes]]
    broken = batch.character_starts[cut_characters[np.diff(cut_characters, prepend=-1) > 0]]
    encoded = Encoded.from_rows(rows)
    if add_special:
        encoded = encoded.framed(tokenizer.added_before, tokenizer.added_after)
    return Tokenized(encoded, batch.per_document(batch.word_starts[whole]), batch.per_document(broken), lost)
