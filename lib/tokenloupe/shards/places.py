"""Documents and sequences by number. In an export that cut or packed its documents, an index lists neither reliably."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.document_index import DocumentIndex, index_documents
from tokenloupe.shards.remote_path import StorageError
from tokenloupe.shards.shard_set import MAX_EXCERPT_TOKENS, Excerpt, ShardSet


class Places:
    """A sequence is a window or a packed row. Where nothing was cut or packed, it is a document."""

    def __init__(self, dataset: ShardSet) -> None:
        self._dataset = dataset

    @cached_property
    def sequence_ends(self) -> NDArray[np.int64]:
        """In tokens across all the shards."""
        dataset = self._dataset
        if not (dataset.manifest and dataset.is_cut):
            return np.cumsum(dataset.lengths())
        options, start, ends = dataset.manifest.options, 0, [np.empty(0, np.int64)]
        for shard in dataset.shards:
            if options.get("pack"):
                length = options["sequence_length"]
                own = np.arange(length, shard.tokens + length, length).clip(max=shard.tokens)
            elif (listed := shard.sequence_ends()) is not None:
                own = listed
            else:
                raise InputError(f"{shard.path} has no usable index. Browse it by offset.")
            ends.append(own + start)
            start += shard.tokens
        return np.concatenate(ends)

    def sequence(self, number: int) -> Excerpt:
        ends = self.sequence_ends
        if not 0 <= number < len(ends):
            raise InputError(f"There is no sequence {number}: they are numbered from 0 to {len(ends) - 1}.")
        if not self._dataset.is_cut:
            return self._dataset.entry(number)
        start = int(ends[number - 1]) if number else 0
        length = int(ends[number]) - start
        return replace(self.at(start, min(length, MAX_EXCERPT_TOKENS)), length=length)

    def document(self, number: int) -> Excerpt:
        """Put together again, without overlap or padding."""
        dataset = self._dataset
        if not dataset.is_cut:
            return dataset.entry(number)
        if isinstance(index := self._indexed(padded=False), InputError):
            if isinstance(index := self._index, InputError):
                raise InputError(f"{index} --sequence and --offset still show their tokens.")
            logging.getLogger("tokenloupe").warning("Padding cannot be told from text here, so any is shown too.")
        if not 0 <= number < len(index):
            raise InputError(f"There is no document {number}: they are numbered from 0 to {len(index) - 1}.")
        ids, offset = index.read(number), int(index.pieces[index.bounds[number, 0], 0]) - self._start_in(index)
        trained = index.read_mask(number)[:MAX_EXCERPT_TOKENS] if dataset.has_masks else None
        shard = dataset.shard_at(offset)[0].path
        return Excerpt(shard, number, offset, ids[:MAX_EXCERPT_TOKENS], len(ids), index.origin(number), trained)

    def at(self, offset: int, count: int = 512) -> Excerpt:
        excerpt = self._dataset.at(offset, count)
        return replace(excerpt, entry=self.document_at(offset)) if self._dataset.is_cut else excerpt

    def document_at(self, offset: int) -> int | None:
        """Padding counts with the document before it. None if that began in another shard, or cannot be told."""
        if isinstance(index := self._index, InputError):
            return None
        offset += self._start_in(index)
        for piece in np.flatnonzero((index.pieces[:, 0] <= offset) & (offset < index.pieces[:, 1])):
            with suppress(IndexError):
                return int(np.flatnonzero((index.bounds[:, 0] <= piece) & (piece < index.bounds[:, 1]))[0])
        return None

    @cached_property
    def _index(self) -> DocumentIndex | InputError:
        return self._indexed(padded=True)

    def _indexed(self, *, padded: bool) -> DocumentIndex | InputError:
        try:
            return index_documents(self._dataset, padded=padded)
        except StorageError:
            raise
        except InputError as error:
            return error

    def _start_in(self, index: DocumentIndex) -> int:
        """The index of one shard counts its offsets across the whole export."""
        first = [shard.path for shard in index.dataset.shards].index(self._dataset.shards[0].path)
        return sum(shard.tokens for shard in index.dataset.shards[:first])
