"""Setting each reader of a converted tokenizer against the source, and shrinking what differs."""

from collections.abc import Iterable, Iterator
from itertools import chain

from tokenloupe.analysis.agreement.probes import probe_texts
from tokenloupe.analysis.agreement.shrink import shrink
from tokenloupe.analysis.conversion.outcome import Mismatch, ReaderCheck
from tokenloupe.analysis.conversion.readers import ResultReader, Row, of_tokenloupe
from tokenloupe.core.differences import first_difference
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, batched
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.formats.configs.writing import whole_tokens
from tokenloupe.workspace.paths import SAMPLE_FOLDER

SHRINK_SECONDS = 5
_BATCH_BYTES = 2_000_000
_WINDOW, _LONGEST_TRIED = 24, 8  # in characters
# A character for each first byte of UTF-8. The vocabulary's own probes miss a byte that it has no token for.
_EACH_LEAD_BYTE = [
    *map(chr, range(0x80, 0x840, 0x40)),
    *map(chr, range(0x1000, 0x11000, 0x1000)),
    *map(chr, range(0x40000, 0x110000, 0x40000)),
]


def built_in_texts(tokenizer: Tokenizer) -> list[str]:
    """Hard cases, the sample languages, each special and added token among words, and probes from the vocabulary."""
    samples = sorted(SAMPLE_FOLDER.glob("languages/*.txt"))
    lines = [line for sample in samples for line in sample.read_text(encoding="utf-8").splitlines()]
    # In the other case too, since a token may be looked for in normalized text.
    beside = [f"{text}a{text} b {text}\n{text.swapcase()}" for text in whole_tokens(tokenizer)]
    return list(dict.fromkeys([*HARD_CASES.values(), *lines, *beside, *_EACH_LEAD_BYTE, *probe_texts(tokenizer)]))


def check(source: Tokenizer, readers: list[ResultReader], documents: Iterable[Document]) -> list[ReaderCheck]:
    """On the built-in texts, and then on `documents`."""
    checks = [ReaderCheck(reader.name) for reader in readers]
    shortest: dict[int, str] = {}  # the shortest differing text, by reader
    own = ([document.text for document in batch] for batch in batched(documents, _BATCH_BYTES))
    for batch in chain([built_in_texts(source)], own):
        expected: dict[tuple[bool, ...], list[Row]] = {}
        for place, reader in enumerate(readers):
            texts = ["\n".join(batch)] if reader.is_slow_to_start else batch
            if (how := (reader.parse_special, reader.add_special, reader.is_slow_to_start)) not in expected:
                expected[how] = _like(source, reader).encode(texts)
            rows = [row for row in zip(texts, expected[how], reader.encode(texts), strict=True) if row[1] != row[2]]
            differing = [text for text, _, _ in rows]
            checks[place].reordered += sum(sorted(a) == sorted(b) for _, a, b in rows if a and b)
            checks[place].texts += len(texts)
            checks[place].differing += len(differing)
            if differing:
                shortest[place] = min([*differing, shortest.get(place, differing[0])], key=len)
    for place, text in shortest.items():
        checks[place].smallest = _smallest(source, readers[place], text)
    return checks


def _like(source: Tokenizer, reader: ResultReader) -> ResultReader:
    return of_tokenloupe(source, source.name, parse_special=reader.parse_special, add_special=reader.add_special)


def _smallest(source: Tokenizer, reader: ResultReader, text: str) -> Mismatch:
    own = _like(source, reader)

    def differing(texts: list[str]) -> Iterator[Mismatch]:
        for each, ours, theirs in zip(texts, own.encode(texts), reader.encode(texts), strict=True):
            if ours != theirs:
                yield Mismatch(each, ours, theirs, is_minimal=False)

    if (whole := next(differing([text]), None)) is None:  # a reader that went by the texts around it
        return Mismatch(text, own.encode([text])[0], None, is_minimal=False)
    around = 0
    if whole.source_ids and whole.result_ids:
        split = source.split(text, parse_special=reader.parse_special, add_special=reader.add_special)
        start = split.starts[min(first_difference(whole.source_ids, whole.result_ids), len(split) - 1)]
        around = len(split.data[:start].decode(errors="ignore"))
    if not reader.is_slow_to_start:  # many short stretches in one call, since a call may start a program
        starts = range(max(around - _WINDOW, 0), min(around + _WINDOW, len(text)))
        stretches = [text[start : start + size] for size in range(1, _LONGEST_TRIED + 1) for start in starts]
        if found := next(differing(list(dict.fromkeys(stretches))), None):
            whole, around = found, 0
    text, is_minimal = shrink(whole.text, around, lambda each: any(differing([each])), SHRINK_SECONDS)
    smallest = next(differing([text]), whole)
    smallest.is_minimal = is_minimal
    return smallest
