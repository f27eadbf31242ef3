"""What the token view shows, and its form on the way to the browser.

A payload is a 4-byte length, that much JSON, then binary columns. In the JSON a column is
`{"column": dtype, "offset": bytes, "length": items, "steps": bool}`, of the narrowest type that holds it. With `steps`
it holds the differences between neighbours, which for offsets mostly fit a byte. web/columns.js reads it,
and web/types.d.ts lists its fields.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokenloupe.core.split import Split
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import counted
from tokenloupe.ui.parts.live import Edition
from tokenloupe.ui.parts.short_names import endings
from tokenloupe.ui.viewer import entries

ViewMode = Literal["side", "aligned", "table"]


class Mark(NamedTuple):
    """A coloured byte range, such as a chunk or a chat role. Where two overlap, the view hatches them."""

    start: int
    end: int
    colour: str
    label: str = ""
    tag: str = ""  # a few characters, drawn at its start
    struck: bool = False  # struck through, with any added token at its end


class Summary(NamedTuple):
    """What a card says in place of its split's own count and density."""

    total: str
    facts: Sequence[str]


@dataclass(frozen=True)
class Panel:
    """One column of the view. Panels may hold different texts; only those of one text can be aligned."""

    split: Split
    colour: str
    title: str = ""  # the tokenizer's name by default
    marks: Sequence[Mark] = ()
    summary: Summary | None = None
    whole: bool = True  # False while the split covers only the start of the text, or none of it
    count: int | None = None  # the whole text's exact count, where it is known before the spans
    trained: NDArray[np.bool_] | None = None  # a loss mask: for each token, whether it is trained on
    stored: bool = False  # the ids are a shard's, so what the tokenizer would do to a text is beside the point

    def __post_init__(self) -> None:
        if self.trained is not None and len(self.trained) != len(self.split.ids):
            raise ValueError(f"A mask of {len(self.trained)} values cannot shade {len(self.split.ids)} tokens.")


class Payload(NamedTuple):
    """Packed panels. The digest is the same whenever they would be drawn the same."""

    data: bytes
    digest: str


class _Columns:
    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self._size = 0

    def add(self, values: ArrayLike, *, steps: bool = False) -> dict[str, Any]:
        array = np.ravel(values)
        if steps:
            array = np.diff(array, prepend=0)
        low, high = (array.min(), array.max()) if array.size else (0, 0)
        if low < 0 or high > 0xFFFF:
            name, dtype = "int32", "<i4"
        elif high > 0xFF:
            name, dtype = "uint16", "<u2"
        else:
            name, dtype = "uint8", "u1"
        array = array.astype(dtype, copy=False)
        place = {"column": name, "offset": self._size, "length": array.size, "steps": steps}
        self.parts += [array.tobytes(), bytes(-array.nbytes % 4)]
        self._size += array.nbytes + len(self.parts[-1])
        return place


def pack(
    panels: Sequence[Panel], *, mode: ViewMode, height: str, report_clicks: bool = False, edition: Edition | None = None
) -> Payload:
    """The panels in the form that the browser reads. `height` is a CSS length."""
    columns = _Columns()
    shown = [_text_of(panel, panels) for panel in panels]
    texts = list(dict.fromkeys(shown))
    titles = [panel.title or panel.split.tokenizer.name for panel in panels]
    short = endings(titles)
    header = {
        "kinds": [kind.name for kind in Kind],
        "texts": [columns.add(np.frombuffer(text, np.uint8)) for text in texts],
        "panels": [
            {"text": texts.index(text), "title": short[title], **_describe(panel, panels, columns)}
            for panel, text, title in zip(panels, shown, titles, strict=True)
        ],
        "mode": mode,
        "height": height,
        "reportClicks": report_clicks,
    }
    encoded = json.dumps(header).encode()
    checksum = hashlib.sha256(encoded)
    for part in columns.parts:
        checksum.update(part)
    digest = checksum.hexdigest()[:16]
    outside_digest = json.dumps({"digest": digest, "edition": edition and edition._asdict()})
    encoded = encoded[:-1] + b", " + outside_digest[1:].encode()
    encoded += b" " * (-len(encoded) % 4)
    return Payload(b"".join([len(encoded).to_bytes(4, "little"), encoded, *columns.parts]), digest)


def _text_of(panel: Panel, panels: Sequence[Panel]) -> bytes:
    """An incomplete panel is drawn on as much of its text as any panel has, so that their rows stay level."""
    own = panel.split.data
    if panel.whole:
        return own
    return max((other.split.data for other in panels if other.split.data.startswith(own)), key=len)


def _describe(panel: Panel, panels: Sequence[Panel], columns: _Columns) -> dict[str, Any]:
    split, vocabulary = panel.split, panel.split.tokenizer.vocabulary
    used = _distinct(split.ids)
    # Where spans tile the text, each token's end is the next one's start, and need not travel.
    tiled = np.array_equal(split.starts[1:], split.ends[:-1])
    warnings = split.warnings
    return {
        "colour": panel.colour,
        "about": f"{split.tokenizer.algorithm} on {split.tokenizer.engine}",
        "summary": panel.summary and panel.summary._asdict(),
        "whole": panel.whole,
        "covered": len(split.data),
        "total": len(split.ids) if panel.whole else panel.count,
        "flag": _flag(split, warned=bool(warnings)),
        "warnings": warnings,
        "notes": [] if panel.stored else split.notes,
        "marks": [{**mark._asdict(), "start": int(mark.start), "end": int(mark.end)} for mark in panel.marks],
        "ids": columns.add(split.ids),
        "kinds": columns.add(split.kinds),
        "starts": columns.add(np.append(split.starts, split.ends[-1:]), steps=True),
        "ends": None if tiled else columns.add(split.ends, steps=True),
        "trained": None if panel.trained is None else columns.add(panel.trained),
        "lost": columns.add(split.lost),
        "changed": columns.add(split.changed, steps=True),
        "used": columns.add(used),
        # As a column, so that the browser parses them only when a token is pointed at, and not on each keystroke.
        "words": columns.add(np.frombuffer(msgspec.json.encode(entries.words(vocabulary, used)), np.uint8)),
        "twins": [
            columns.add(used if other is panel else entries.twins(vocabulary, used, other.split.tokenizer.vocabulary))
            for other in panels
        ],
    }


def _distinct(ids: NDArray[np.int32]) -> NDArray[np.int32]:
    ordered = np.sort(ids)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _flag(split: Split, *, warned: bool) -> str:
    if split.lost_bytes:
        return f"⚠ {counted(split.lost_bytes, 'byte')} lost"
    if warned:
        return "⚠ warning"
    return "text changed" if len(split.changed) else ""
