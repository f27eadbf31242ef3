"""One search through all the vocabularies, as you type."""

from typing import Any

import streamlit as st

from tokenloupe.analysis.characters import SCRIPTS
from tokenloupe.analysis.options import SearchBy, VocabOptions
from tokenloupe.analysis.vocabularies.table import KINDS
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import listing, messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.palette import Chosen

_HINTS: dict[SearchBy, str] = {
    "text": "Tokens that hold this text, shortest first. Type a space for the start of a word, shown as ·.",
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
    messages.note(_HINTS[by])
    try:
        options = asked.options(search=query or "", search_by=by)
        found = {each.spec: table.find(options) for each, table in zip(chosen, tables, strict=True)}
    except InputError as error:
        messages.error(str(error))
        return
    for each, column in listing.side_by_side(chosen):
        with column:
            listing.heading(each, counted(len(found[each.spec]), "token"))
            listing.show(each, found[each.spec], key=each.spec, columns=("id", "token"))

    messages.command_line(["vocab", *tokenizers.arguments(), *options.arguments()])
