"""Both sides' tokens around a difference, as two splits of one text, so that they can be aligned."""

from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from tokenloupe.analysis.agreement.sides import IdList
from tokenloupe.core.spans import Offsets, merged_ranges
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer

_BYTES_BEFORE, _BYTES_AFTER = 40, 200
_MOST_MATCHED = 1_000  # bytes; matching is quadratic


def excerpt(
    text: str, offset: int, a: Tokenizer, b: Tokenizer | None, theirs: IdList, **switches: bool
) -> tuple[Split, Split]:
    """The tokens are those of the whole text: splitting only the excerpt could give others.

    With no `b`, `theirs` are read in `a`'s vocabulary, less any that it lacks, and match `a`'s up to `offset`.
    """
    whole = a.split(text, **switches)
    data = np.frombuffer(whole.data + b" ", np.uint8)
    size, is_cut = len(whole.data), data[whole.starts] & 0xC0 != 0x80
    low = int(whole.starts.max(where=is_cut & (whole.starts <= offset - _BYTES_BEFORE), initial=0))
    high = int(whole.starts.min(where=is_cut & (whole.starts >= offset + _BYTES_AFTER), initial=size))
    ours, skipped = _cropped(whole, low, high), int(np.count_nonzero(whole.ends <= low)) if low else 0
    del whole, data  # a long text has room for one split at a time
    if b:
        return ours, _cropped(b.split(text, **switches), low, high)
    known = [each for each in theirs[skipped : skipped + _MOST_MATCHED] if each in a.vocabulary]
    return ours, _laid_over(ours, known, to_the_end=high == size)


def _cropped(split: Split, low: int, high: int) -> Split:
    def inside(offsets: Offsets) -> Offsets:
        return np.clip(offsets, low, high) - low

    kept = ((split.ends > low) | (low == 0)) & ((split.starts < high) | (high == len(split.data)))
    data = split.data[low:high]
    ranges = (merged_ranges(inside(each)) for each in (split.unknown, split.dropped, split.changed))
    columns = split.ids[kept], split.kinds[kept], inside(split.starts[kept]), inside(split.ends[kept])
    return Split(split.tokenizer, data.decode(), data, *columns, *ranges)


def _laid_over(ours: Split, ids: IdList, *, to_the_end: bool) -> Split:
    """Spans for bare ids, found by matching the bytes that they spell against the text."""
    vocabulary, data = ours.tokenizer.vocabulary, ours.data[:_MOST_MATCHED]
    # A control token that the text does not spell was added, and stands for none of it.
    controls = set(ours.tokenizer.special_tokens.values())
    pieces = [
        b"" if i in controls and vocabulary.token_bytes[i] not in data else vocabulary.token_bytes[i] for i in ids
    ]
    edges = np.cumsum([0, *map(len, pieces)])
    spelled = b"".join(pieces)[: len(data) + _BYTES_AFTER]
    places = np.full(edges[-1] + 1, len(data))  # in the text, of each spelled byte
    changed, dropped = [], []
    for verb, start, end, left, right in SequenceMatcher(None, spelled, data, autojunk=False).get_opcodes():
        places[start:end] = np.minimum(np.arange(left, left + end - start), right)
        if verb == "replace":
            changed.append((left, right))
        elif verb == "insert":
            dropped.append((left, right))
    starts, ends = places[edges[:-1]], places[edges[1:]]
    for left, right in dropped:
        ends[(ends == right) & (starts <= left)] = left
    kept = (starts < len(data)) | to_the_end
    shown = np.array(ids, np.int32)[kept]
    return replace(
        ours,
        ids=shown,
        kinds=vocabulary.kinds[shown],
        starts=starts[kept],
        ends=ends[kept],
        unknown=merged_ranges(),
        dropped=merged_ranges(dropped),
        changed=merged_ranges(changed),
    )
