"""What is odd or wrong in a vocabulary."""

from dataclasses import dataclass

import numpy as np

from tokenloupe.core.spans import merged_ranges
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import counted
from tokenloupe.engines.bulk import BulkEncoder

_NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}
# What can complete a character that a token starts or ends inside.
_LEADS = [b"", b"\xc2", b"\xe1", b"\xf1"]
_TAILS = [bytes([first]) + b"\x80" * more for first in (0x80, 0xA0) for more in range(3)]


@dataclass(frozen=True)
class Audit:
    gaps: list[tuple[int, int]]  # first and last id of each
    duplicates: list[int]  # ids whose bytes another entry has too
    missing_bytes: list[int] | None  # that text can hold; None if it is not a vocabulary of bytes
    partial: list[int]  # ids of several bytes that are not whole UTF-8
    unreachable: list[int]
    numbers: str

    def lines(self) -> dict[str, str]:
        gaps = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in self.gaps[:8])
        if len(self.gaps) > 8:
            gaps += "…"
        missing = " ".join(f"{byte:02X}" for byte in self.missing_bytes or [])
        return {
            "Gaps in the ids": gaps or "none",
            "Duplicates": counted(len(self.duplicates), "token"),
            "Missing bytes": "it has no byte tokens, so text can be unknown"
            if self.missing_bytes is None
            else missing or "none",
            "Several bytes, not whole UTF-8": counted(len(self.partial), "token"),
            "No text produces": counted(len(self.unreachable), "token"),
            "Numbers": self.numbers,
        }


def audit(tokenizer: Tokenizer) -> Audit:
    """Takes a few seconds, since every token is encoded."""
    vocabulary, ordinary = tokenizer.vocabulary, tokenizer.vocabulary.ordinary_ids
    absent = np.setdiff1d(np.arange(vocabulary.highest_id), vocabulary.ids, assume_unique=True)
    missing = [byte for byte in range(256) if byte not in _NEVER_IN_UTF8 and vocabulary.find(bytes([byte])) is None]
    is_partial = vocabulary.kinds[ordinary] == Kind.PARTIAL
    impossible = [
        each for each in ordinary[is_partial].tolist() if not _can_stand_in_text(vocabulary.token_bytes[each])
    ]
    return Audit(
        gaps=[(first, end - 1) for first, end in merged_ranges(np.column_stack([absent, absent + 1])).tolist()],
        duplicates=sorted(set(ordinary.tolist()).difference(vocabulary.id_by_bytes.values())),
        missing_bytes=missing if is_partial.any() else None,
        partial=ordinary[is_partial & (vocabulary.lengths[ordinary] > 1)].tolist(),
        unreachable=sorted(impossible + _never_produced(tokenizer, ordinary[~is_partial].tolist())),
        numbers=number_grouping(tokenizer),
    )


def _can_stand_in_text(piece: bytes) -> bool:
    heads = [lead + b"\x80" * more for lead in _LEADS for more in range(3 if lead else 1)]
    candidates = (head + piece + tail for head in heads for tail in [b"", *_TAILS])
    return any(len(each.decode(errors="ignore").encode()) == len(each) for each in candidates)


def _never_produced(tokenizer: Tokenizer, ids: list[int]) -> list[int]:
    """The tokens that their own text does not give: alone, or beside neighbours chosen to stay apart from it."""
    texts = {token_id: tokenizer.vocabulary.token_bytes[token_id].decode() for token_id in ids}
    rare_letters = [text.strip() for text in texts.values() if len(text.strip()) == 1 and text.strip().islower()]
    neighbours = dict.fromkeys(["\U0010fffd", *rare_letters[-3:], "q", "1", ".", "\n"])
    contexts = [("", ""), *((each, "") for each in neighbours), *(("", each) for each in neighbours)]
    contexts += [(each, each) for each in neighbours]
    encoder = BulkEncoder(tokenizer, fast=False, threads=1)
    for before, after in contexts:
        encoded = encoder.encode([before + text + after for text in texts.values()])
        for token_id in np.unique(encoded.ids).tolist():
            texts.pop(token_id, None)
    return list(texts)


def number_grouping(tokenizer: Tokenizer) -> str:
    """How the tokenizer cuts long numbers, in words and with an example."""
    numbers = ["1234567", "9081726354", "20261225", "50000", "31415926"]
    splits = [tokenizer.split(number) for number in numbers]
    if any(split.lost_bytes for split in splits):
        return "some digits are lost"
    sizes = [[size for size in (split.ends - split.starts).tolist() if size] for split in splits]
    longest = max(map(max, sizes))
    example = " ".join(filter(None, map(str.strip, splits[0].pieces)))
    if longest == 1:
        return f"one digit at a time: {example}"
    for side, inner in (("left", slice(None, -1)), ("right", slice(1, None))):
        if all(size == longest for each in sizes for size in each[inner]):
            return f"in groups of {longest} from the {side}: {example}"
    return f"in irregular groups: {example}"
