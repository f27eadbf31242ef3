"""What is inside the chosen vocabularies, and what they share."""

import streamlit as st

from tokenloupe.ui import messages, shell, tokenizers
from tokenloupe.ui.vocabulary import contents, overlap, search

shell.require()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Vocabulary", anchor=False, width="content")
    messages.note("Every token as the bytes that it stands for, whatever its engine's spelling.")
if not (chosen := tokenizers.chosen()):
    st.info("Choose a tokenizer in the sidebar.")
    st.stop()

views = {
    "Overlap": overlap.show,
    "Search": search.show,
    "Composition": contents.composition,
    "Facts and audit": contents.facts_and_audit,
}
first = "Overlap" if len(chosen) > 1 else "Search"
tabs = st.tabs(list(views), default=first, key="vocabulary-tab", on_change="rerun")
for tab, show in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            show(chosen)
