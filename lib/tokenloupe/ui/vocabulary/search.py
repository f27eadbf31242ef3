"""One search through all the vocabularies, as you type."""

from typing import Any

import streamlit as st

from tokenloupe.analysis.characters import SCRIPTS
from tokenloupe.analysis.options import SearchBy, VocabOptions
from tokenloupe.analysis.vocabularies.table import KINDS, search_all
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import listing, messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.palette import Chosen

_HINTS: dict[SearchBy, str] = {
    "text": "Tokens that hold this text, shortest first. A space, shown as ·, starts a word. "
    "A file's own spelling works too: ▁the, Ġthe, ##ing, <0x0A>.",
    "literal": "Tokens that hold exactly these characters, shortest first. ▁, Ġ and ## stand for themselves.",
    "regex": r"RE2 syntax, such as ^ ?\d{4}$. A space, shown as ·, starts a word.",
    "bytes": "Pairs of hex digits, such as f0 9f.",
    "id": "Ids and ranges, such as 13, 100-120.",
}


@st.fragment
def show(chosen: list[Chosen]) -> None:
    """Draws the search box and its filters, and each tokenizer's matches."""
    with st.spinner("Indexing the vocabularies…"):
        tables = [listing.table_of(each.tokenizer) for each in chosen]
    asked = Form(VocabOptions, "vocabulary")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        query = asked.ask("search", start="token", key="search", type="search", live="60ms", help=None)
        by: Any = st.segmented_control(
            "By", list(_HINTS), default="text", required=True, **page.kept("search-by", among=_HINTS)
        )
        asked.ask("script", among=SCRIPTS, help=None, width=170)
        asked.ask("kind", among=KINDS, help=None, width=170)
        with st.popover("Length and case"):
            for name in ("min_length", "max_length", "ignore_case"):
                asked.ask(name)
    try:
        options = asked.options(search=query or "", search_by=by)
        found, how_it_was_read = search_all(tables, options)
    except InputError as error:
        messages.error(str(error))
        return
    messages.note(how_it_was_read or _HINTS[by])
    has_room = len(chosen) <= 3
    columns = ("id", "token", "spelling") if how_it_was_read and has_room else ("id", "token")
    for (each, column), places in zip(listing.side_by_side(chosen), found, strict=True):
        with column:
            listing.heading(each, counted(len(places), "token"))
            listing.show(each, places, key=each.spec, columns=columns)

    messages.command_line(["vocab", *tokenizers.arguments(), *options.arguments()])
