"""A split as runs of whole characters, for a terminal or a notebook."""

import html
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from tokenloupe.core.split import Split
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import counted

NOTEBOOK_RUNS = 5_000
# See-through, so that they suit a light and a dark notebook.
_TINTS = ["#4e9af144", "#f2a93b44", "#3fbf8744", "#b07cf044", "#e873a844"]
_LOST_STYLE = "background:#e5484d55;text-decoration:underline wavy #e5484d"


class Run(NamedTuple):
    text: str
    ids: list[int]  # several where tokens share a character, none where text has no token
    lost: bool


def runs(split: Split) -> Iterator[Run]:
    """All of the text, in order, never cut inside a character."""
    data, ids = split.data, split.ids.tolist()
    starts, ends = split.starts.tolist(), split.ends.tolist()
    lost = np.zeros(len(data), bool)
    for start, end in split.lost.tolist():
        lost[start:end] = True

    def inside_character(offset: int) -> bool:
        return offset < len(data) and data[offset] & 0xC0 == 0x80

    def run(start: int, end: int, members: list[int]) -> Run:
        return Run(data[start:end].decode(), members, bool(len(split.lost) and lost[start:end].any()))

    position = first = 0
    while first < len(ids):
        start, end, last = starts[first], ends[first], first + 1
        while inside_character(start):
            start -= 1
        if start > position:
            yield run(position, start, [])
        if split.kinds[first] == Kind.ADDED:
            yield Run(split.pieces[first], [ids[first]], False)
        else:
            while True:
                while inside_character(end):
                    end += 1
                if last == len(ids) or split.kinds[last] == Kind.ADDED or (start < end <= starts[last]):
                    break
                end, last = max(end, ends[last]), last + 1
            yield run(start, end, ids[first:last])
        position, first = end, last
    if position < len(data):
        yield run(position, len(data), [])


def notebook_html(split: Split) -> str:
    shown = list(islice(runs(split), NOTEBOOK_RUNS + 1))
    spans = []
    for place, (text, ids, lost) in enumerate(shown[:NOTEBOOK_RUNS]):
        style = _LOST_STYLE if lost else f"background:{_TINTS[place % len(_TINTS)]}" if ids else ""
        count = f"<sup>×{len(ids)}</sup>" if len(ids) > 1 else ""
        title = " ".join(map(str, ids)) or "no token"
        spans.append(f'<span title="{title}" style="{style}">{html.escape(text)}{count}</span>')
    cut = ["Only the start is shown."] if len(shown) > NOTEBOOK_RUNS else []
    heading = " ".join([f"{split.tokenizer.name}: {counted(len(split), 'token')}.", *split.warnings, *cut])
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><div style="opacity:.7">{html.escape(heading)}</div>'
        f'<div style="white-space:pre-wrap;font-family:monospace;line-height:1.7">{"".join(spans)}</div></div>'
    )
