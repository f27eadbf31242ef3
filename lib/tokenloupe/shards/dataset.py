"""Shards as a sequence of documents: what `tokenloupe.open_shards` gives."""

import operator
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.wording import counted
from tokenloupe.shards.document_index import DocumentIndex, count_documents, index_around, index_documents
from tokenloupe.shards.origins import Origin
from tokenloupe.shards.report import ShardFacts, shard_facts
from tokenloupe.shards.shard_set import ShardSet
from tokenloupe.shards.verify import Verdict, verify

if TYPE_CHECKING:
    import pandas as pd

_FEW_DOCUMENTS = 100  # from a URL, that many requests cost less than every index


class Shards(ShardSet):
    """The documents in token shards, each as an int64 array of all its ids, with its BOS and EOS.

        shards = Shards("shards")
        len(shards), shards[3], shards.text(3), shards.origin(3).line

    A document that an export cut into windows, or packed, is put together again without overlap or padding.
    For fine-tuning data, `shards.trained(3)` is its loss mask, and `shards.rejected` holds the other side of pairs.
    """

    def __len__(self) -> int:
        return count_documents(self) if self.manifest else len(self._index)

    @overload
    def __getitem__(self, number: SupportsIndex) -> NDArray[np.int64]: ...
    @overload
    def __getitem__(self, number: slice) -> list[NDArray[np.int64]]: ...
    def __getitem__(self, number: SupportsIndex | slice) -> NDArray[np.int64] | list[NDArray[np.int64]]:
        if isinstance(number, slice):
            numbers = range(len(self))[number]
            if self.counts_by_manifest and len(numbers) <= _FEW_DOCUMENTS:
                return [self[each] for each in numbers]
            return list(self._index.read_many(numbers))
        index, own = self._located(number)
        return index.read(own)

    def __iter__(self) -> Iterator[NDArray[np.int64]]:
        return self._index.read_many(range(len(self)))

    def __repr__(self) -> str:
        facts = [counted(self.all_tokens, "token"), counted(len(self.shards), "shard")]
        if self.manifest:  # otherwise counting them could mean reading everything
            facts.insert(0, counted(sum(record.documents for record in self.records.values()), "document"))
        facts += dict.fromkeys(f"{shard.format} {shard.dtype.name}" for shard in self.shards)
        return f"<Shards {str(self.path)!r}: {', '.join(facts)}>"

    def text(self, number: SupportsIndex) -> str:
        """A document's ids decoded, with special tokens spelled out."""
        if self.tokenizer is None:
            raise InputError(f"{self.path} has no manifest to name its tokenizer. Open it with one to see the text.")
        return self.tokenizer.decode(self[number])

    def trained(self, number: SupportsIndex) -> NDArray[np.bool_]:
        """For each of a document's ids, whether it is trained on."""
        if not self.has_masks:
            raise InputError(f"{self.path} has no loss masks: no labels column, and no mask or loss files.")
        for shard in self.shards:
            if problems := shard.mask_file and shard.mask_file.problems(shard.tokens):
                raise InputError(f"The masks in {self.path} cannot be read: {problems[0]}.")
        index, own = self._located(number)
        return index.read_mask(own)

    def origin(self, number: SupportsIndex) -> Origin | None:
        """A document's `id`, and the `source` and `line` that it came from. None if the shards do not say."""
        index, own = self._located(number)
        return index.origin(own)

    def verify(self, progress: bool | Progress = False) -> Verdict:
        """Read everything, and look for damage.

        `progress` is True for a bar, or a function that gets a label, the tokens read and the tokens in all.
        """
        if callable(progress):
            return verify(self, partial(progress, "Verifying"))
        from tqdm.auto import tqdm

        with tqdm(desc="Verifying", total=self.tokens, unit=" tokens", unit_scale=True, disable=not progress) as bar:
            return verify(self, lambda done, _: bar.update(done - bar.n))

    def table(self) -> "pd.DataFrame":
        """A row for each shard: its path, format, dtype, bytes and tokens."""
        import pandas as pd

        return pd.DataFrame(shard_facts(self), columns=list(ShardFacts.__annotations__))

    @cached_property
    def _index(self) -> DocumentIndex:
        return index_documents(self)

    def _located(self, number: SupportsIndex) -> tuple[DocumentIndex, int]:
        """An index that has the document, and its number there."""
        wanted, count = operator.index(number), len(self if self.counts_by_manifest else self._index)
        if not -count <= wanted < count:
            raise IndexError(f"There is no document {wanted}: {self.path} holds {counted(count, 'document')}.")
        return index_around(self, wanted % count) if self.counts_by_manifest else (self._index, wanted % count)
