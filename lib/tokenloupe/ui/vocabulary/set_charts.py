"""The chart of intersections and the heat map, which the browser draws."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from tokenloupe.analysis.vocabularies.sets import VocabularySets
from tokenloupe.ui.parts import assets
from tokenloupe.ui.parts.short_names import shortener

_KEY = "vocabulary-charts"
_HERE = Path(__file__)
_component = st.components.v2.component(
    "tokenloupe_set_charts",
    html=assets.read(_HERE.with_suffix(".html")),
    css=assets.read(_HERE.with_suffix(".css")),
    js=assets.read(_HERE.with_suffix(".js")),
)


def show(
    sets: VocabularySets,
    colours: Sequence[str],
    names: Sequence[str],
    exactly: bool,
    on_pick: Callable[[list[str], bool], None],
) -> None:
    """Outlines the mark for `names`: an intersection if `exactly`, or else a cell. `on_pick` gets the same two."""

    short = shortener()

    def picked() -> None:
        if choice := st.session_state[_KEY].get("picked"):
            on_pick([name for name in sets.names if short(name) in choice["names"]], bool(choice["exactly"]))

    data = {
        "names": list(map(short, sets.names)),
        "colours": colours,
        "intersections": [
            each._asdict() | {"tokenizers": list(map(short, each.tokenizers))} for each in sets.intersections()
        ],
        "shared": sets.shared_counts(),
        "choice": {"names": list(map(short, names)), "exactly": exactly},
    }
    _component(key=_KEY, data=data, on_picked_change=picked)
