"""A bounded sample of a corpus that does not depend on the order of its documents.

Each passage gets a seeded hash, and the sample is the passages with the lowest hashes that fit.
"""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document, utf8_size
from tokenloupe.training.options import TrainOptions

HELD_OUT_BYTES = 1_000_000
_LONGEST_PASSAGE = 65_536
_HELD_OUT_PASSAGE = 200, 1_000  # a 16th of a document within these, so a small file is not held out whole
_LEAST_COST = 32  # bytes; a tiny passage still takes memory


@dataclass(frozen=True)
class TrainingSample:
    texts: list[str]
    held_out: list[str]
    corpus_sha256: str  # of the texts, in any order
    corpus_documents: int
    corpus_bytes: int

    @property
    def bytes(self) -> int:
        return sum(map(utf8_size, self.texts))


class _Lowest:
    def __init__(self, budget: int) -> None:
        self._budget, self._used, self._ceiling = budget, 0, 2**256
        self._kept: dict[int, str] = {}
        self._copies: dict[int, int] = {}
        self._highest_first: list[int] = []

    def offer(self, key: int, text: str) -> None:
        if key in self._kept:
            self._copies[key] = self._copies.get(key, 1) + 1
        elif key < self._ceiling:
            self._kept[key] = text
            self._used += max(utf8_size(text), _LEAST_COST)
            heapq.heappush(self._highest_first, -key)
            while self._used > self._budget and len(self._kept) > 1:
                self._ceiling = -heapq.heappop(self._highest_first)
                self._used -= max(utf8_size(self._kept.pop(self._ceiling)), _LEAST_COST)
                self._copies.pop(self._ceiling, None)

    def texts(self) -> list[str]:
        """Repeats count as far as the budget has room for them, all scaled alike."""
        repeated = sum((copies - 1) * utf8_size(self._kept[key]) for key, copies in self._copies.items())
        room = min(max(self._budget - self._used, 0), repeated)
        extra = {key: (copies - 1) * room // repeated for key, copies in self._copies.items()}
        return [self._kept[key] for key in sorted(self._kept) for _ in range(1 + extra.get(key, 0))]


def take_sample(documents: Iterable[Document], options: TrainOptions) -> TrainingSample:
    training, held_out = _Lowest(options.sample_size), _Lowest(HELD_OUT_BYTES)
    longest = min(_LONGEST_PASSAGE, max(options.sample_size // 16, 64))
    least, most = _HELD_OUT_PASSAGE
    seed = str(options.seed).encode()
    corpus_hash = count = size = 0
    for document in documents:
        data = document.text.encode()
        digest = hashlib.sha256(data).digest()
        corpus_hash, count, size = corpus_hash + int.from_bytes(digest), count + 1, size + len(data)
        length = min(longest, most, max(len(document.text) // 16, least)) if options.held_out else longest
        for number, passage in enumerate(passages(document.text, length, options.delimiter)):
            key = int.from_bytes(hashlib.sha256(b"%s %d %s" % (digest, number, seed)).digest())
            (held_out if key % 2**32 < options.held_out * 2**32 else training).offer(key, passage)
    texts, spare = training.texts(), held_out.texts()
    if not texts:  # so little text that all of it was held out
        texts, spare = spare, []
    if not any(text.strip() for text in texts):
        raise InputError("There is no text to train on: every document is empty.")
    return TrainingSample(texts, spare, f"{corpus_hash % 2**256:064x}", count, size)


def passages(text: str, longest: int, delimiter: str | None = None) -> Iterator[str]:
    """Slices of about `longest` characters at most, cut at a line end or a space if there is one."""
    start = 0
    while len(text) - start > longest:
        end = start + longest
        end = text.rfind("\n", start + longest // 2, end) + 1 or max(text.rfind(" ", start + 1, end), 0) or end
        if (
            delimiter
            and (inside := text.find(delimiter, max(end - len(delimiter) + 1, start), end + len(delimiter) - 1)) >= 0
        ):
            end = inside + len(delimiter)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]
