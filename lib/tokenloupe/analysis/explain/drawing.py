"""An explanation as HTML, for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from tokenloupe.analysis.characters import visible
from tokenloupe.core.display import NOT_MATHS
from tokenloupe.core.spelling import WORD_MARK

if TYPE_CHECKING:
    from tokenloupe.analysis.explain.methods import Merge
    from tokenloupe.analysis.explain.token import Explanation

_CHIP = "font-family:monospace;white-space:pre;padding:1px 5px;border:1px solid #8886;border-radius:4px"
_OWN = "background:#4e9af144;font-weight:bold"
_ROW = "display:flex;flex-wrap:wrap;gap:.5em;align-items:flex-start;margin:.5em 0"


def explanation_html(found: "Explanation") -> str:
    parts = [
        f"<p><b>Token {found.index}</b> is {_chip(found.piece, own=True)}, id {found.id}. {escape(found.reason)}</p>"
    ]
    if found.words:
        words = "".join(_chip(word, own=place == found.word) for place, word in enumerate(found.words))
        parts.append(f'<div style="{_ROW}"><span>Words</span>{words}</div>')
    if found.merges:
        trees = "".join(_tree(merge, own=place == found.place) for place, merge in enumerate(found.merges))
        parts.append(f'<div style="{_ROW};gap:1.5em">{trees}</div>')
    if found.segmentations:
        rows = [
            (
                "chosen" if each.chosen else "",
                f"{each.total:.2f}",
                " ".join(_chip(piece, f"{score:.2f}") for piece, score in zip(each.pieces, each.scores, strict=True)),
            )
            for each in found.segmentations
        ]
        parts.append(_table(["", "Total", "Pieces and scores"], rows))
    if found.matches:
        rows = [
            (_chip(each.rest), _chip(each.piece, own=place == found.place), " ".join(map(_chip, each.shorter)))
            for place, each in enumerate(found.matches)
        ]
        parts.append(_table(["Rest of the word", "Taken", "Shorter ones passed over"], rows))
    return f'<div class="{NOT_MATHS}">{"".join(parts)}</div>'


def _chip(piece: str, aside: str = "", *, own: bool = False) -> str:
    small = f'<small style="opacity:.65"> {aside}</small>' if aside else ""
    return f'<span style="{_CHIP};{_OWN if own else ""}">{escape(visible(piece.replace(WORD_MARK, " ")))}{small}</span>'


def _tree(merge: "Merge", *, own: bool = False) -> str:
    top = _chip(merge.piece, "" if merge.rank is None else f"rank {merge.rank}", own=own)
    if merge.parts:
        style = (
            "display:flex;gap:.4em;justify-content:center;border-top:1px solid #8888;margin-top:.3em;padding-top:.4em"
        )
        top += f'<div style="{style}">{"".join(map(_tree, merge.parts))}</div>'
    return f'<div style="text-align:center">{top}</div>'


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:left;padding:.3em .6em">{cell}</{tag}>' for cell in cells)
            + "</tr>"
        )

    return f"<table>{line('th', headers)}{''.join(line('td', row) for row in rows)}</table>"
