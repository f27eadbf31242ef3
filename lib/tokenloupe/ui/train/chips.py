"""Tokens as coloured chips, and the searchable list of those that a run learned or removed."""

from collections.abc import Sequence

import streamlit as st

from tokenloupe.analysis.characters import visible
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.wording import counted
from tokenloupe.training.token_lists import ListedToken, matching, readable_first
from tokenloupe.ui.parts import messages, page

_SHOWN = 300


def as_html(tokens: Sequence[ListedToken], colour: str, *, detail: str = "", with_ids: bool = False) -> str:
    """`detail` names what each token's own detail is, for its tooltip."""
    drawn = []
    for each in tokens[:_SHOWN]:
        tip = f"id {each.id}, {detail}: {each.detail}" if detail else f"id {each.id}"
        below = f"<small>{each.id}</small>" if with_ids else ""
        text = messages.escaped(visible(each.token))
        drawn.append(f'<span title="{messages.escaped(tip)}"><bdi dir="ltr">{text}</bdi>{below}</span>')
    more = "…" if len(tokens) > _SHOWN else ""
    return f'<div class="train-chips" style="--tint: {colour}">{"".join(drawn)}{more}</div>'


@st.fragment
def listed(title: str, tokens: Sequence[ListedToken], colour: str, *, key: str, detail: str = "") -> None:
    """The download holds all that the search finds."""
    with st.container(gap="xxsmall"):
        st.html(f"<b>{title}</b>")
        query = st.text_input(
            f"Search the {title.lower()}",
            type="search",
            placeholder="Search",
            live=True,
            label_visibility="collapsed",
            key=f"tokens-{key}",
        )
        found = readable_first(matching(tokens, query) if query else tokens)
        st.html(f'<div class="train-token-list">{as_html(found, colour, detail=detail)}</div>')
        columns = ["id", "token", *([detail.replace(" ", "_")] if detail else [])]
        count = counted(len(found), "token")
        page.download(
            f"First {_SHOWN} shown · CSV of {count}" if len(found) > _SHOWN else f"CSV of {count}",
            "tokens.csv",
            lambda: safe_csv(columns, (each[: len(columns)] for each in found)),
            key=f"csv-{key}",
            type="tertiary",
        )
