"""A split as runs of whole characters, for a terminal or a notebook."""

import html
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import counted

if TYPE_CHECKING:
    from tokenloupe.core.split import Split

NOTEBOOK_RUNS = 5_000
# See-through, so that they suit a light and a dark notebook.
_TINTS = ["#4e9af144", "#f2a93b44", "#3fbf8744", "#b07cf044", "#e873a844"]
NOT_MATHS = "tex2jax_ignore mathjax_ignore"  # or a notebook would typeset what stands between two dollar signs
_TOKENS_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;font-family:monospace;line-height:1.7"
_TEMPLATE_STYLE = "opacity:.65"
_TRAINED_STYLE = "border-bottom:3px solid #1fae7f;opacity:1"
_LOST_STYLE = "background:#e5484d55;text-decoration:underline wavy #e5484d"


class Run(NamedTuple):
    text: str
    ids: list[int]  # several where tokens share a character, none where text has no token
    lost: bool
    start: int  # in bytes of the text
    end: int


def runs(split: "Split") -> Iterator[Run]:
    """All of the text, in order, never cut inside a character."""
    data, ids = split.data, split.ids.tolist()
    starts, ends = split.starts.tolist(), split.ends.tolist()
    lost = np.zeros(len(data), bool)
    for start, end in split.lost.tolist():
        lost[start:end] = True

    def inside_character(offset: int) -> bool:
        return offset < len(data) and data[offset] & 0xC0 == 0x80

    def run(start: int, end: int, members: list[int]) -> Run:
        return Run(data[start:end].decode(), members, bool(len(split.lost) and lost[start:end].any()), start, end)

    position = first = 0
    while first < len(ids):
        start, end, last = starts[first], ends[first], first + 1
        while inside_character(start):
            start -= 1
        if start > position:
            yield run(position, start, [])
        if split.kinds[first] == Kind.ADDED:
            yield Run(split.pieces[first], [ids[first]], False, start, start)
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


class Splits(list["Split"]):
    """Several splits of one text, which a notebook draws side by side."""

    def _repr_html_(self) -> str:
        return side_by_side([split_html(split) for split in self])


def split_html(split: "Split") -> str:
    return tokens_html(split, f"{split.tokenizer.name}: {counted(len(split), 'token')}", split.warnings)


def tokens_html(
    split: "Split",
    title: str,
    remarks: Sequence[str],
    turns: Sequence[tuple[str, int, int]] = (),
    trained: NDArray[np.bool_] | None = None,
) -> str:
    """Tinted token by token, or, with `turns`, by the role whose text it is. `trained` tokens get a bar."""
    shown = list(islice(runs(split), NOTEBOOK_RUNS + 1))
    roles = {role: _tint(place) for place, role in enumerate(dict.fromkeys(role for role, _, _ in turns))}
    spans, seen = [], 0
    for place, run in enumerate(shown[:NOTEBOOK_RUNS]):
        style = _tint(place) if run.ids else ""
        if turns:
            role = role_at(run, turns)
            style = f"{roles[role] if role else _TEMPLATE_STYLE};box-shadow:inset -1px 0 #8888"
        if trained is not None:
            style += f";{_TRAINED_STYLE if trained[seen : seen + len(run.ids)].any() else _TEMPLATE_STYLE}"
            seen += len(run.ids)
        count = f"<sup dir=ltr>×{len(run.ids)}</sup>" if len(run.ids) > 1 else ""
        ids = " ".join(map(str, run.ids)) or "no token"
        spans.append(
            f'<span title="{ids}" style="{_LOST_STYLE if run.lost else style}">{html.escape(run.text)}{count}</span>'
        )
    if trained is not None:
        remarks = ["Trained tokens have a bar below them.", *remarks]
    if len(shown) > NOTEBOOK_RUNS:
        remarks = [*remarks, "Only the start is shown."]
    legend = "".join(f' <span style="{tint};padding:0 .4em">{html.escape(role)}</span>' for role, tint in roles.items())
    return (
        f'<div class="{NOT_MATHS}"><div><b>{html.escape(title)}</b>{legend}</div>'
        f'<div style="{_TOKENS_STYLE}">{"".join(spans)}</div>'
        f'<div style="opacity:.7">{html.escape(" ".join(remarks))}</div></div>'
    )


def side_by_side(panels: Sequence[str]) -> str:
    style = "display:grid;grid-template-columns:repeat(auto-fit,minmax(18em,1fr));gap:1em 2em"
    return f'<div style="{style}">{"".join(panels)}</div>'


def role_at(run: Run, turns: Sequence[tuple[str, int, int]]) -> str | None:
    """The role whose own text the run holds some of. Each turn is a role, a start and an end."""
    return next((role for role, start, end in turns if start < run.end and run.start < end), None)


def bracketed_ids(ids: NDArray[np.integer], trained: NDArray[np.bool_] | None) -> str:
    """Bare ids, for when there is no tokenizer. With a loss mask, the trained ones stand in brackets."""
    if trained is None:
        return " ".join(map(str, ids.tolist()))
    stretches = groupby(zip(ids.tolist(), trained.tolist(), strict=True), lambda token: token[1])
    texts = ((" ".join(str(token_id) for token_id, _ in tokens), is_trained) for is_trained, tokens in stretches)
    return " ".join(f"⟦{text}⟧" if is_trained else text for text, is_trained in texts) + "\n⟦In brackets⟧: trained on."


def _tint(place: int) -> str:
    return f"background:{_TINTS[place % len(_TINTS)]}"
