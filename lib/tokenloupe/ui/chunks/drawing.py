"""One document's chunks, drawn on its text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import streamlit as st

from tokenloupe.chunking.chunker import Chunk
from tokenloupe.chunking.options import TEXT_MODES
from tokenloupe.core.errors import InputError
from tokenloupe.core.split import Split
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.ui.chunks.settings import ChunkForm, Group
from tokenloupe.ui.parts import charts, facts, messages, page
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.viewer.payload import Mark, Panel
from tokenloupe.ui.viewer.token_view import token_view

MOST_CHARACTERS = 200_000
_MOST_CHUNKS = 5_000
_INSIDE_A_CHARACTER = ("byte", "code point")
_SECOND_COLOUR = charts.NEUTRAL
_TAG = "padding: 0 4px; border-radius: 3px; font-weight: 700; color: #fff; background: #3b4259"
_HATCH = (
    f"background: repeating-linear-gradient(135deg, transparent 0 3px, {charts.faded(_SECOND_COLOUR, 0.6)} 3px 6px)"
)
_STRUCK = "text-decoration: line-through"

# Panels, a card for each set of chunks, errors, and the chunks of each set by its name.
Drawing = tuple[list[Panel], list[str], list[str], dict[str, list[Chunk]]]


def show(document: Document, settings: ChunkForm) -> None:
    """Draws the start of a document in the token view, with its chunks marked."""
    if len(document.text) > MOST_CHARACTERS:
        messages.warning(
            f"Drawn as if the document ended after {MOST_CHARACTERS:,} characters. The download covers all of it."
        )
        document = replace(document, text=document.text[:MOST_CHARACTERS])
    with st.spinner("Cutting…"):
        panels, findings, errors, sets = page.remembered(
            "drawing", (document, settings), lambda: draw(document, settings)
        )
    for error in errors:
        messages.error(error)
    if not panels:
        return
    facts.row(findings, "loupe-findings")
    _legend(panels, settings)
    token_view(panels, key="chunks", height=520 if len(panels) <= 4 else 760)  # more panels take two rows
    if settings.options.with_headings:
        _contexts(sets)


def _contexts(sets: dict[str, list[Chunk]]) -> None:
    """What is put in front of a chunk is no part of the document, so the view cannot show it."""
    fold = page.kept_fold("What stands in front of each chunk", "chunk-contexts", expanded=True)
    if not fold.open:
        return
    with fold:
        name = next(iter(sets))
        if len(sets) > 1:
            name = st.selectbox("Cut for", list(sets), **page.kept("chunk-contexts-of", 240, among=sets))
        rows = [(each.index + 1, len(each.ids), each.context.strip(), each.text[:200].strip()) for each in sets[name]]
        table = pd.DataFrame(rows, columns=["Chunk", "Tokens", "In front", "Its text starts"])
        st.dataframe(table, hide_index=True, height=min(280, 38 + 35 * len(rows)))


def _legend(panels: Sequence[Panel], settings: ChunkForm) -> None:
    """Only the marks that can occur."""
    trims = settings.options.mode == "trim"
    cuts_a_character = any("✂" in mark.tag for panel in panels for mark in panel.marks)
    adds_eos = any(settings.added(each)[1] for each in settings.tokenizers)
    keys = (
        (not trims, _TAG, "2", "chunk 2 starts"),
        (settings.options.overlap, _HATCH, "abc", "overlap: in two chunks"),
        (cuts_a_character, _TAG, "3 ✂", "starts or ends inside a character"),
        (trims, f"{_STRUCK}; opacity: 0.7", "abc", "thrown away"),
        (trims and adds_eos, f"{_STRUCK}; border: 1px dashed; border-radius: 3px", "EOS", "lost EOS"),
    )
    shown = "".join(
        f'<span><span style="{look}">{mark}</span> {text}</span>' for used, look, mark, text in keys if used
    )
    st.html(f'<div style="display: flex; flex-wrap: wrap; gap: 4px 22px; font-size: 0.85rem">{shown}</div>')


def draw(document: Document, settings: ChunkForm) -> Drawing:
    """Cuts the document for each group of tokenizers, and gives the panels with what there is to say of them."""
    panels, findings, errors, sets = [], [], [], {}
    for group in settings.groups:
        try:
            chunks = list(islice(settings.chunker(group).chunks(document), _MOST_CHUNKS + 1))
            splits = [
                each.tokenizer.split(document.text, parse_special=settings.options.parse_special) for each in group
            ]
        except InputError as error:
            errors.append(str(error) if group[0].spec in str(error) else f"{group_name(group)}: {error}")
            continue
        sets[group_name(group)] = chunks
        for each, split in zip(group, splits, strict=True):
            if settings.options.mode not in TEXT_MODES:
                split = _framed(split, *settings.added(each))
            ids_of = short(group[0].spec) if len(group) > 1 else ""
            marked = list(marks(chunks, len(split.data), each.colour, ids_of))
            panels.append(Panel(split, each.colour, each.spec, marked))
        headline, details = finding(chunks, settings, group)
        colour = group[0].colour if len(group) == 1 else charts.NEUTRAL
        unbroken = f'<span style="white-space: nowrap">{headline}</span>'
        findings.append(facts.card(colour, f"<b>{messages.escaped(group_name(group))}: {unbroken}</b>", details))
    return panels, findings, errors, sets


def group_name(group: Group) -> str:
    return " + ".join(short(each.spec) for each in group)


def marks(chunks: Sequence[Chunk], size: int, colour: str, ids_of: str = "") -> Iterator[Mark]:
    """The chunks as coloured, labelled ranges. Where panels share them, `ids_of` says whose tokens are counted."""
    for chunk in chunks:
        number = chunk.index + 1
        tokens = counted(len(chunk.ids), "token") + (f" on {ids_of}" if ids_of else "")
        words = [f"Chunk {number}", tokens, f"boundary: {chunk.boundary}"]
        label = " · ".join(
            filter(None, [*words, f"page {chunk.page}" if chunk.page else "", " › ".join(chunk.headings)])
        )
        tag = f"{number} ✂" if _breaks_a_character(chunk) else str(number)
        yield Mark(chunk.start, chunk.end, _SECOND_COLOUR if chunk.index % 2 else colour, label, tag)
        if chunk.trimmed:
            label = f"Thrown away: {counted(chunk.trimmed, 'token')}"
            yield Mark(chunk.end, size, charts.NEUTRAL, label, struck=True)


def finding(chunks: Sequence[Chunk], settings: ChunkForm, group: Group) -> tuple[str, str]:
    """A headline, and the details under it."""
    sizes = [len(chunk.ids) for chunk in chunks]
    if not any(sizes):
        return "no tokens", ""
    headline, details = counted(len(chunks), "chunk"), []
    if len(chunks) > _MOST_CHUNKS:
        headline, details = f"over {_MOST_CHUNKS:,} chunks", ["only the first are drawn"]
    if settings.options.mode == "trim":
        trimmed = chunks[0].trimmed
        headline = f"{trimmed / (trimmed + sizes[0]):.0%} thrown away" if trimmed else "fits"
        details.append(f"keeps {sizes[0]:,} of {counted(sizes[0] + trimmed, 'token')}")
        if settings.added(group[0])[1]:
            details.append("⚠ EOS lost" if trimmed else "EOS kept")
    else:
        spread = counted(max(sizes), "token")
        if min(sizes) < max(sizes):
            spread = f"{min(sizes):,} to {spread}"
        details.append(f"{spread} on {short(group[0].spec)}" if len(group) > 1 else spread)
    if shortened := sum(chunk.context_shortened for chunk in chunks):
        details.append(f"⚠ {shortened:,} with headings shortened to fit")
    if broken := sum(map(_breaks_a_character, chunks)):
        details.append(f"✂ {broken:,} cut inside a character")
    return headline, "\n".join(details)


def _breaks_a_character(chunk: Chunk) -> bool:
    # `text` holds whole characters, so it is longer than the span when either end is inside one.
    return chunk.boundary in _INSIDE_A_CHARACTER or len(chunk.text.encode()) != chunk.end - chunk.start


def _framed(split: Split, before: Sequence[int], after: Sequence[int]) -> Split:
    """With the tokens that are added before the cut, so that a lost EOS can be seen."""
    padding, edges = (len(before), len(after)), (0, len(split.data))
    return replace(
        split,
        ids=np.array([*before, *split.ids.tolist(), *after], np.int32),
        kinds=np.pad(split.kinds, padding, constant_values=Kind.SPECIAL),
        starts=np.pad(split.starts, padding, constant_values=edges),
        ends=np.pad(split.ends, padding, constant_values=edges),
    )
