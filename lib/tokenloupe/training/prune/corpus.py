"""The corpus, kept in a temporary file: it is read before and after pruning, and a pipe can be read only once."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from tokenloupe.core.progress import Progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.engines.bulk import BulkEncoder

_BATCH_BYTES = 2_000_000


class TokenUses(NamedTuple):
    by_id: list[int]
    by_source: dict[str, int]


class SpooledCorpus:
    def __init__(self, documents: Iterable[Document], file: IO[bytes]) -> None:
        self._file, self._batch_count = file, 0
        self.bytes_by_source: dict[str, int] = {}
        for batch in batched(documents, _BATCH_BYTES):
            pickle.dump([(each.id, each.text, each.source, each.line) for each in batch], file)
            self._batch_count += 1
            for each in batch:
                self.bytes_by_source[each.source] = self.bytes_by_source.get(each.source, 0) + utf8_size(each.text)

    def batches(self) -> Iterator[list[Document]]:
        self._file.seek(0)
        for _ in range(self._batch_count):
            yield [Document(*fields) for fields in pickle.load(self._file)]

    def uses(self, tokenizer: Tokenizer, stage: str, progress: Progress) -> TokenUses:
        encoder, size, done = BulkEncoder(tokenizer), sum(self.bytes_by_source.values()), 0
        encoder.expect(size)
        by_id, by_source = np.zeros(len(tokenizer), np.int64), dict.fromkeys(self.bytes_by_source, 0)
        for batch in self.batches():
            progress(stage, done, size)
            encoded = encoder.encode_documents(batch)
            by_id += np.bincount(encoded.ids, minlength=len(by_id))
            for document, length in zip(batch, encoded.lengths.tolist(), strict=True):
                by_source[document.source] += length
                done += utf8_size(document.text)
        return TokenUses(by_id.tolist(), by_source)
