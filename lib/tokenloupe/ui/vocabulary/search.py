"""One search through all the vocabularies, as you type."""

from typing import Any

import streamlit as st

from tokenloupe.analysis.characters import SCRIPTS
from tokenloupe.analysis.vocabularies.table import KINDS, SearchBy
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import listing, messages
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
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        query = st.text_input("Search", "token", key="search", type="search", live="60ms", persist_state="session")
        by: Any = st.segmented_control(
            "By", list(_HINTS), default="text", required=True, key="search-by", persist_state="session"
        )
        scripts = st.multiselect("Scripts", SCRIPTS, placeholder="All", select_all=False, width=170)
        kinds = st.multiselect("Kinds", KINDS, placeholder="All", select_all=False, width=170)
        with st.popover("Length and case"):
            least = st.number_input("At least, in bytes", 0, 10**6)
            most = st.number_input("At most, in bytes", 1, 10**6, None, placeholder="Any")
            ignore_case = st.toggle("Ignore case")
    messages.note(_HINTS[by])
    try:
        found = {
            each.spec: table.search(
                query, by, ignore_case=ignore_case, scripts=scripts, kinds=kinds, lengths=(least, most or 2**62)
            )
            for each, table in zip(chosen, tables, strict=True)
        }
    except InputError as error:
        messages.error(str(error))
        return
    for each, column in listing.side_by_side(chosen):
        with column:
            listing.heading(each, counted(len(found[each.spec]), "token"))
            listing.show(each, found[each.spec], key=each.spec, columns=("id", "token"))

    options = [("--search-by", by != "text" and by), ("--min-length", least), ("--max-length", most)]
    options += [("--script", name) for name in scripts] + [("--kind", name) for name in kinds]
    flags = [word for flag, value in options if value for word in (flag, str(value))]
    if ignore_case:
        flags.append("--ignore-case")
    messages.command_line(["vocab", *tokenizers.arguments(), "--search", query, *flags])
