"""A bounded sample of a corpus that does not depend on the order of its documents.

Each passage gets a seeded hash, and the sample is the passages with the lowest hashes that fit.
"""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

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
    # The same passages under the names of their files, in the order of those names.
    by_source: dict[str, list[str]] = field(default_factory=dict)
    held_out_by_source: dict[str, list[str]] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        return sum(map(utf8_size, self.texts))


class _Lowest:
    def __init__(self, budget: int) -> None:
        self._budget, self._used, self._ceiling = budget, 0, 2**256
        self._kept: dict[int, tuple[str, str]] = {}  # the text, and its source
        self._copies: dict[int, Counter[str]] = {}  # of a text that came more than once, in each source
        self._highest_first: list[int] = []

    def offer(self, key: int, text: str, source: str) -> None:
        if key in self._kept:
            if key not in self._copies:
                self._copies[key] = Counter([self._kept[key][1]])
            self._copies[key][source] += 1
        elif key < self._ceiling:
            self._kept[key] = text, source
            self._used += max(utf8_size(text), _LEAST_COST)
            heapq.heappush(self._highest_first, -key)
            while self._used > self._budget and len(self._kept) > 1:
                self._ceiling = -heapq.heappop(self._highest_first)
                self._used -= max(utf8_size(self._kept.pop(self._ceiling)[0]), _LEAST_COST)
                self._copies.pop(self._ceiling, None)

    def passages(self) -> list[tuple[str, str]]:
        """Texts with their sources. Repeats count as far as the budget has room for them, all scaled alike."""
        repeated = sum((copies.total() - 1) * utf8_size(self._kept[key][0]) for key, copies in self._copies.items())
        room = min(max(self._budget - self._used, 0), repeated)
        found = []
        for key in sorted(self._kept):
            if copies := self._copies.get(key):
                count = 1 + (copies.total() - 1) * room // repeated
                found += [(self._kept[key][0], source) for source in _spread(copies, count)]
            else:
                found.append(self._kept[key])
        return found


def _spread(copies: Counter[str], count: int) -> Iterator[str]:
    """`count` sources, each as often as its share of the copies."""
    seen = given = 0
    total = copies.total()
    for source in sorted(copies):
        seen += copies[source]
        due = seen * count // total
        yield from [source] * (due - given)
        given = due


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
            (held_out if key % 2**32 < options.held_out * 2**32 else training).offer(key, passage, document.source)
    used, spare = training.passages(), held_out.passages()
    if not used:  # so little text that all of it was held out
        used, spare = spare, []
    if not any(text.strip() for text, _ in used):
        raise InputError("There is no text to train on: every document is empty.")
    texts, spare_texts = [text for text, _ in used], [text for text, _ in spare]
    corpus_sha256 = f"{corpus_hash % 2**256:064x}"
    return TrainingSample(texts, spare_texts, corpus_sha256, count, size, _by_source(used), _by_source(spare))


def _by_source(found: list[tuple[str, str]]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for text, source in found:
        grouped.setdefault(source, []).append(text)
    return dict(sorted(grouped.items()))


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
