"""From an engine's rough offsets to exact byte spans, and the ranges of input that did not survive.

Engines trim spaces from offsets, leave holes where characters were composed, and give every byte of
a character the whole character. So tokens are gathered into clusters that share input, and each
cluster's bytes are compared with that input: equal ones are tiled, the rest share its span.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import joined, lengths_of
from tokenloupe.core.differences import first_difference
from tokenloupe.core.spans import Alignment, Offsets, Range, as_spans, joined_alignments, merged_ranges

_BLOCK_TOKENS = 100_000
_FOLDED = np.frombuffer(bytes(range(256)).lower().translate(bytes.maketrans(b"\t\n\r", b"   ")), np.uint8)
_IS_BLANK = np.equal(_FOLDED, ord(" "))


def align_in_blocks(data: bytes, pieces: Sequence[bytes], spans: Offsets, normalize: Callable[[str], str]) -> Alignment:
    """As `align`, in bounded memory, for spans that are in order."""

    def parts() -> Iterator[Alignment]:
        first = low = 0
        while first < len(pieces):
            last = min(first + _BLOCK_TOKENS, len(pieces))
            while last < len(pieces) and not spans[last - 1, 0] < spans[last - 1, 1] == spans[last, 0]:
                last += 1  # to the end of a cluster
            high = int(spans[last, 0]) if last < len(pieces) else len(data)
            yield align(data[low:high], pieces[first:last], spans[first:last] - low, normalize).moved(low)
            first, low = last, high

    return joined_alignments(parts()) if len(pieces) > _BLOCK_TOKENS else align(data, pieces, spans, normalize)


def align(data: bytes, pieces: Sequence[bytes], spans: Offsets, normalize: Callable[[str], str]) -> Alignment:
    """Correct the engine's byte `spans`. `pieces` are the tokens' bytes, empty for an unknown one."""
    vanishes = cache(lambda char: normalize(f"a{char}a") == normalize("aa"))
    settled, found = _settle_plain_tokens(data, pieces, spans, keeps_blanks=not any(map(vanishes, "\t\n\r")))
    # These read and write plain ints in place, much faster than indexing the arrays.
    starts, ends = found.starts.data, found.ends.data
    unknown: list[Range] = []
    dropped: list[Range] = []
    changed: list[Range] = []
    differences = cache(lambda source, output: _differences(source, output, vanishes))

    count, last = len(pieces), 0
    for first in np.flatnonzero(~settled).tolist():
        if first < last:
            continue
        covered = ends[first - 1] if first else 0
        start, end, last = max(starts[first], covered), max(ends[first], covered), first + 1
        while last < count and (starts[last] < end or start == end):
            end, last = max(end, ends[last]), last + 1
        cluster = pieces[first:last]
        output = b"".join(cluster)

        if start > covered and output[:1] == b" " and data[start : start + 1] != b" ":
            start -= _trailing_space(data[covered:start])
        following = starts[last] if last < count else len(data)
        if following > end and data[end] >= 0x80:
            end += _composed_length(data[start:end], data[end:following], output)

        source = data[start:end]
        if all(cluster) and (output == source or output == b" " + source):
            position = end - len(output)  # one before `start` where the engine added a word mark
            for index, piece in enumerate(cluster, first):
                starts[index] = max(position, start)
                ends[index] = position = position + len(piece)
            continue
        rest, shared_start = first, start
        if len(cluster) > 1 and cluster[0] == b" ":
            shared_start = end - len(source.decode().lstrip().encode() or source)
            starts[first], ends[first], rest = start, shared_start, first + 1
        for index in range(rest, last):
            starts[index], ends[index] = shared_start, end
        if all(cluster):
            for is_dropped, left, right in differences(source, output):
                (dropped if is_dropped else changed).append((start + left, start + right))
        else:
            unknown.append((shared_start, end))
            if data[start:shared_start].strip(b" "):
                changed.append((start, shared_start))

    gap_starts, gap_ends = np.append(0, found.ends), np.append(found.starts, len(data))
    is_gap = gap_starts < gap_ends
    gaps = np.column_stack([gap_starts[is_gap], gap_ends[is_gap]])
    return Alignment(
        found.starts,
        found.ends,
        merged_ranges(np.concatenate([found.unknown, as_spans(unknown)])),
        merged_ranges(np.concatenate([gaps, found.dropped, as_spans(dropped)])),
        merged_ranges(np.concatenate([found.changed, as_spans(changed)])),
    )


def _settle_plain_tokens(
    data: bytes, pieces: Sequence[bytes], spans: Offsets, *, keeps_blanks: bool
) -> tuple[NDArray[np.bool_], Alignment]:
    """A shortcut in array operations for most tokens: those that stand alone, and are unknown or spell their input
    but for ASCII case and the kind or amount of whitespace."""
    starts, ends = spans.T.copy()
    raw = np.frombuffer(data + b" ", np.uint8)
    lengths = lengths_of(pieces)
    output, output_ends = np.frombuffer(joined(pieces), np.uint8), np.cumsum(lengths)
    places = np.repeat(ends - output_ends, lengths)  # of each byte of the output, counting back from its token's end
    places += np.arange(len(output))
    differing = np.flatnonzero(raw.take(places, mode="clip") != output)
    places, output_bytes = places[differing].clip(0, len(data)), output[differing]
    owner = output_ends.searchsorted(differing, "right")

    wanted = np.where(lengths > 0, ends - lengths, starts)
    covered = np.append(0, np.maximum.accumulate(ends))[:-1]
    following = np.append(starts, len(data))[1:]
    alone = (starts < ends) & np.append(True, starts < ends)[:-1] & (wanted >= covered)
    alone &= (ends == following) | ((ends < following) & (raw[ends] < 0x80))
    alone[owner[_FOLDED[raw[places]] != _FOLDED[output_bytes]]] = False
    settled = alone & ((wanted == starts) | ((wanted == starts - 1) & _IS_BLANK[raw.take(wanted, mode="clip")]))
    changed = places[settled[owner]]
    found = Alignment(
        np.where(settled, wanted, starts),
        ends,
        unknown=spans[settled & (lengths == 0)],
        changed=np.column_stack([changed, changed + 1]),
    )
    if not keeps_blanks:
        return settled, found

    # A word mark that stands for several blanks, as at an indented line, with the rest of its token unchanged.
    alone[owner[places != wanted[owner]]] = False
    marked = np.flatnonzero(alone & (starts == covered) & (starts < wanted))
    marked = marked[output[output_ends[marked] - lengths[marked]] == ord(" ")]
    # The mark's place is the last blank of the run, and the token goes on with something else.
    marked = marked[(lengths[marked] == 1) | ~_IS_BLANK[raw[wanted[marked] + 1]]]
    runs = np.column_stack([starts[marked], wanted[marked] + 1])
    all_blank = np.logical_and.reduceat(_IS_BLANK[raw], runs.ravel())[::2]
    settled[marked[all_blank]] = True
    found.dropped, collapsed = _collapsed_blanks(raw, runs[all_blank])
    found.changed = np.concatenate([found.changed, collapsed])
    return settled, found


def _collapsed_blanks(raw: NDArray[np.uint8], runs: Offsets) -> tuple[Offsets, Offsets]:
    """What is dropped and what is changed, when each run becomes one space. A space at either end survives."""
    first_stays = raw[runs[:, 0]] == ord(" ")
    last_stays = ~first_stays & (raw[runs[:, 1] - 1] == ord(" "))
    dropped = np.column_stack([runs[:, 0] + first_stays, runs[:, 1] - last_stays])
    return dropped[first_stays | last_stays], runs[~(first_stays | last_stays)]


def _trailing_space(gap: bytes) -> int:
    """The size of the whitespace character that ends `gap`, which a word mark after it stands for."""
    char = gap[-4:].decode(errors="ignore")[-1:]
    return len(char.encode()) if char.isspace() else 0


def _composed_length(source: bytes, gap: bytes, output: bytes) -> int:
    """How many bytes of `gap` the normalizer folded into the character before it (e, U+0301 → é)."""
    base, length = unicodedata.normalize("NFKC", source.decode()[-4:])[-1:], 0
    produced = output.decode(errors="ignore").lower()
    accepted = 0
    for char in gap[:16].decode(errors="ignore"):
        base = unicodedata.normalize("NFKC", base + char)
        length += len(char.encode())
        if len(base) > 1 and not unicodedata.combining(base[-1]):
            break
        if base.lower() in produced:
            accepted = length
    return accepted


def _differences(source: bytes, output: bytes, vanishes: Callable[[str], bool]) -> list[tuple[bool, int, int]]:
    """The ranges of `source` that are not in `output`: (dropped rather than changed, start, end)."""
    before, after = source.decode(), output.decode(errors="replace")
    edges = range(len(source) + 1) if source.isascii() else [0, *accumulate(len(char.encode()) for char in before)]
    kept: Sequence[int] = range(len(before))
    found = []
    if gone := set(filter(vanishes, set(before).difference(after))):
        found = [(True, edges[place], edges[place + 1]) for place in kept if before[place] in gone]
        kept = [place for place in kept if before[place] not in gone]
        before = "".join(before[place] for place in kept)

    if not before[:1].isspace():
        after = after.removeprefix(" ")
    if len(before) == len(after):
        changed = [place for place, old, new in zip(kept, before, after, strict=True) if old != new]
        return found + [(False, edges[place], edges[place + 1]) for place in changed]
    head = first_difference(before, after)
    tail = first_difference(before[head:][::-1], after[head:][::-1])
    nothing_instead = head + tail == len(after)
    if not gone:
        return [(nothing_instead, edges[head], edges[len(before) - tail])]
    return found + [(nothing_instead, edges[place], edges[place + 1]) for place in kept[head : len(kept) - tail]]
