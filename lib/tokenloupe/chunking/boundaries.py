"""Where a text may be cut, from best to worst. A cut is the offset at which the next chunk starts."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import regex

_CLOSERS = r"""["'”’»)\]」』）]{0,3}"""
# The full stops of other scripts, which need no space after them. Unicode lacks Tibetan's, and lists two commas.
_STOP = r"(?:[^\P{Sentence_Terminal}.!?।؟۔。！？၊\u2024]|[།༎])"
# Not inside a run of them, a number, or the Khmer for "etc."
_OTHER_STOP = rf"{_STOP}{_CLOSERS}(?! ?{_STOP}|[\p{{M}}\u200d”’»)\]」』）]|(?<=[։．﹒])\d|ល។|(?<=។ល។))(?:\r?\n)?"
# Each pattern ends at its cut. A chunk keeps its line end; a space goes with the next word, as in most tokens.
_LEVELS = {
    "paragraph": r"\n[ \t\r]{0,80}\n(?![\r\n])|[\f\u2029]",
    "sentence": rf"(?:[.!?…](?<!\b(?:\p{{Lu}}|Mrs?|Ms|Dr|St|Prof|vs|Fig|No|e\.g|i\.e)\.)|[।؟۔]){_CLOSERS}"
    rf"(?:\r?\n|(?= ++[^\p{{Ll}}]))|[。！？]{_CLOSERS}(?![。！？」』）\p{{M}}])(?:\r?\n)?|{_OTHER_STOP}",
    "line": r"\n",
    "word": r"\S(?<!\p{Prepended_Concatenation_Mark})(?=[ \t\u3000])|[，、；：](?![\p{M}\u200d])",
}
IN_PROSE = tuple(_LEVELS)
IN_CODE = ("paragraph", "line", "word")
_FORWARD = {name: regex.compile(pattern) for name, pattern in _LEVELS.items()}
_BACKWARD = {name: regex.compile(pattern, regex.REVERSE) for name, pattern in _LEVELS.items()}
_GRAPHEME = regex.compile(r"\X")
_CONTEXT = 100  # characters beyond a range that a pattern may need to see


def last_cut(kind: str, text: str, start: int, low: int, high: int) -> int | None:
    """The last cut of one kind in (low, high]. `start` is a known cut before them."""
    for match in _BACKWARD[kind].finditer(text, max(low - 8, start), high + _CONTEXT):
        if match.end() <= high:
            return match.end() if match.end() > low else None
    return None


def last_cuts(
    text: str, start: int, high: int, headings: Sequence[int], kinds: Sequence[str] = IN_PROSE
) -> Iterator[tuple[int, str]]:
    """Cuts in (start, high], each with its kind: the last of each kind, best kind first.

    The earlier a cut, the emptier the chunk, so a heading must lie past a quarter of the range and the others past
    half of it, unless no word ends there.
    """
    heading = bisect_right(headings, high) - 1
    if heading >= 0 and headings[heading] > start + (high - start) // 4:
        yield headings[heading], "heading"
    for low in (start + (high - start) // 2, start):
        for kind in kinds:
            if cut := last_cut(kind, text, start, low, high):
                yield cut, kind
    if ends := [end for end in _grapheme_ends(text, start, high) if end <= high]:
        yield ends[-1], "grapheme"


def first_cut(text: str, start: int, low: int, high: int, headings: Sequence[int]) -> int:
    """The earliest cut of the best kind in [low, high), or `high`. `start` is a known cut before them."""
    heading = bisect_left(headings, low)
    if heading < len(headings) and headings[heading] < high:
        return headings[heading]
    for last in (low + (high - low) // 2, high - 1):
        for pattern in _FORWARD.values():
            for match in pattern.finditer(text, max(low - 8, start), high + _CONTEXT):
                if match.end() >= low:
                    if match.end() <= last:
                        return match.end()
                    break
    return next((end for end in _grapheme_ends(text, start, high) if low <= end < high), high)


def grapheme_end(text: str, start: int, high: int) -> int:
    """The end of the grapheme at `start`, looking no further than just past `high`."""
    return next(_grapheme_ends(text, start, high))


def _grapheme_ends(text: str, start: int, high: int) -> Iterator[int]:
    # A slice, because the matcher would otherwise look back through a whole run of flags for each one.
    return (start + match.end() for match in _GRAPHEME.finditer(text[start : high + 1]))
