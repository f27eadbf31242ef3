"""Whether groups can be translations of one text.

Bytes cannot tell: Thai takes three times those of English. Compressed by bzip2, translations are within about a
quarter of each other, whatever their script.

So a group is doubted if its number of documents is not the baseline's, if its bytes are far from the baseline's or its
lines from those of most groups, or if the start of it compresses to a size far from the others'.
"""

import bz2
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tokenloupe.core.wording import counted

SAMPLE_BYTES = 30_000
_BYTES_APART = 5  # no translation takes this many times the bytes of another
_CONTENT_APART = 1.55
_LINES_APART, _CONTENT_APART_WITH_LINES = 1.3, 1.2
_LEAST_SAMPLE = 500  # bytes; less than this does not compress


@dataclass(slots=True)
class Extent:
    """How much text a group has, and the start of it."""

    documents: int = 0
    bytes: int = 0
    lines: int = 0
    sample: bytearray | None = None


def doubt(extents: Sequence[Extent], names: Sequence[str], baseline: int) -> str | None:
    """A note, if the groups are plainly not parallel."""
    reason = _against_baseline(extents, names, extents[baseline]) or _odd_one_out(extents, names)
    effect = "So premiums and the Gini reflect how much text there is."
    return reason and f"This does not look like parallel text: {reason}. {effect}"


def _against_baseline(extents: Sequence[Extent], names: Sequence[str], base: Extent) -> str | None:
    for name, own in zip(names, extents, strict=True):
        if own.documents != base.documents:
            return f"{name} has {counted(own.documents, 'document')} and the baseline {base.documents:,}"
        if _apart(own.bytes, base.bytes) > _BYTES_APART:
            return f"{name} has {counted(own.bytes, 'byte')} and the baseline {base.bytes:,}"
    return None


def _odd_one_out(extents: Sequence[Extent], names: Sequence[str]) -> str | None:
    [(usual_lines, agreeing)] = Counter(each.lines for each in extents).most_common(1)
    if agreeing > len(extents) / 2 and usual_lines > extents[0].documents:  # a line is a sentence or a paragraph
        for name, own in zip(names, extents, strict=True):
            if _apart(own.lines, usual_lines) > _LINES_APART:
                return f"{name} has {counted(own.lines, 'line')} where most have {usual_lines:,}"

    sampled = [(name, own, own.sample) for name, own in zip(names, extents, strict=True) if own.sample and own.bytes]
    if len(sampled) < 2 or max(len(sample) for *_, sample in sampled) < _LEAST_SAMPLE:
        return None
    # The same share of each, since more text compresses better.
    share = min(len(sample) / own.bytes for _, own, sample in sampled)
    sizes = [len(bz2.compress(sample[: round(share * own.bytes)])) for _, own, sample in sampled]
    for at in sorted(range(len(sizes)), key=lambda at: (-abs(sizes[at] - median(sizes)), sizes[at]))[:2]:
        name, own, _ = sampled[at]
        usual = median(sizes[:at] + sizes[at + 1 :])
        lines = median(other.lines for _, other, _ in sampled if other is not own)
        lines_agree = _apart(own.lines, lines) > _LINES_APART and (own.lines < lines) == (sizes[at] < usual)
        if _apart(sizes[at], usual) > (_CONTENT_APART_WITH_LINES if lines_agree else _CONTENT_APART):
            others = "the others" if len(sampled) > 2 else sampled[1 - at][0]
            return f"{name} holds about {sizes[at] / usual:.1f} times as much text as {others}"
    return None


def _apart(one: float, other: float) -> float:
    return max(one, other, 1) / max(min(one, other), 1)
