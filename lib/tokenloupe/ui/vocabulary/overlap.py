"""Who has which tokens: the answer, its two charts, and the tokens behind the mark that was picked."""

from functools import lru_cache

import streamlit as st

from tokenloupe.analysis.options import VocabOptions
from tokenloupe.analysis.vocabularies.sets import HOW_TOKENS_ARE_MATCHED, VocabularySets
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import listing, messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short, shortener
from tokenloupe.ui.vocabulary import set_charts


@lru_cache(maxsize=2)
def _sets_of(*chosen: Chosen) -> VocabularySets:
    return VocabularySets([each.tokenizer for each in chosen], [each.spec for each in chosen])


@st.fragment
def show(chosen: list[Chosen]) -> None:
    """Draws the sentence, the charts and the list."""
    if len(chosen) < 2:
        st.info("Choose another tokenizer in the sidebar to see what they share.")
        return
    with st.spinner("Matching tokens…"):
        sets = _sets_of(*chosen)
    st.html(f'<div class="loupe-answer">{messages.escaped(short(sets.summary()))}</div>')
    charts = st.container()
    kept_names = page.kept("vocabulary-set", holds=list[str], among=sets.names, scope=sets.names)
    kept_exactly = page.kept("vocabulary-set-exactly", holds=bool, scope=sets.names)
    title = st.container()
    with page.toolbar(vertical_alignment="center", gap="small"):
        names = st.multiselect(
            "Tokens in",
            sets.names,
            sets.names,
            format_func=shortener(),
            select_all=False,
            wrap=True,
            label_visibility="collapsed",
            **kept_names,
        )
        exactly = st.toggle("And in no other", True, **kept_exactly)

    def pick(names: list[str], exactly: bool) -> None:
        st.session_state.update({kept_names["key"]: names, kept_exactly["key"]: exactly})

    with charts:
        set_charts.show(sets, [each.colour for each in chosen], names, exactly, pick)
    if names:
        tokens = sets.only_in(names) if exactly else sets.shared_by(names)
        with title, st.container(gap="xxsmall"):
            words = f"{short(tokens.title)}: {counted(len(tokens), 'token')}"
            st.html(f'<b class="loupe-set" role="status">{messages.escaped(words)}</b>')
            messages.note("Click a column or a cell above to list its tokens, or choose tokenizers here.")
        listing.show_set(tokens, key="set")
    else:
        messages.note("Click a column or a cell above, or choose a tokenizer here, to list tokens.")
    messages.note(f"Special tokens are left out. {HOW_TOKENS_ARE_MATCHED}")
    _downloads(sets)
    asked = VocabOptions(only_in=tuple(names)) if exactly else VocabOptions(shared_by=tuple(names))
    messages.command_line(["vocab", *tokenizers.arguments(), *asked.arguments()])


def _downloads(sets: VocabularySets) -> None:
    def intersections() -> bytes:
        rows = ([size, *(int(name in names) for name in sets.names)] for names, size in sets.intersections())
        return safe_csv(["tokens", *sets.names], rows)

    def overlaps() -> bytes:
        rows = [
            (a, b, count)
            for a, counts in zip(sets.names, sets.shared_counts(), strict=True)
            for b, count in zip(sets.names, counts, strict=True)
        ]
        return safe_csv(["a", "b", "shared"], rows)

    with page.toolbar():
        page.download("The intersections as CSV", "intersections.csv", intersections)
        page.download("The heat map as CSV", "overlaps.csv", overlaps)
