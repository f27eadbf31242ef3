"""What is inside the chosen vocabularies, and what they share."""

import streamlit as st

from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import page
from tokenloupe.ui.vocabulary import changes, contents, overlap, search

page.heading("Vocabulary", "Every token as the bytes that it stands for, whatever its engine's spelling.")
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    st.stop()

views = {
    "Overlap": overlap.show,
    "Search": search.show,
    "Changes": changes.show,
    "Composition": contents.composition,
    "Facts and audit": contents.facts_and_audit,
}
first = "Overlap" if len(chosen) > 1 else "Search"
tabs = page.kept_tabs(list(views), "vocabulary-tab", first)
for tab, show in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            show(chosen)
