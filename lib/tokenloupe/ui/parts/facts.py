"""Rows of headline figures, and of records."""

from collections.abc import Iterable, Mapping

import streamlit as st

from tokenloupe.ui.parts.messages import escaped


def card(colour: str, headline: str, about: str = "") -> str:
    """HTML for words beside a coloured bar. `headline` is HTML already."""
    words = f"{headline}<small>{escaped(about)}</small>"
    return f'<div class="loupe-legend loupe-card" style="border-color: {colour}">{words}</div>'


def row(cards: Iterable[str], name: str) -> None:
    """Lays out cards side by side. `name` becomes the row's CSS class."""
    st.html(f'<div class="loupe-cards {name}">{"".join(cards)}</div>')


def show(facts: Mapping[str, str]) -> None:
    """Each value stands over its label."""
    cards = (card("#8a93a855", f"<strong>{escaped(value)}</strong>", label) for label, value in facts.items())
    row(cards, "loupe-facts")


def record(lead: str, rest: str, aside: str, action: str, key: str) -> bool:
    """One of a list: `lead` in bold, the `rest`, and one line under them. Gives whether its button was pressed."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.html(
            f'<div class="loupe-record"><b>{escaped(lead)}</b> {escaped(rest)}</div>'
            f'<div class="loupe-note loupe-one-line">{escaped(aside)}</div>'
        )
        return st.button(action, key=key)
