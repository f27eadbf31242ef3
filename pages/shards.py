"""Inside any token shard: its documents, where they came from, and whether it is sound."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.shards import browse, figures, source, sources
from tokenloupe.ui.shards.opened import open_shards

page.heading("Shards", "Look inside token shards, from this tool or another, and check that they are sound.")

toolbar = page.toolbar()
try:
    if not (path := source.choose(toolbar)):
        st.stop()
    with st.container(gap="xsmall"):
        opened = open_shards(path, toolbar)
        if toolbar.button(
            "Verify",
            help="Read every token, and check it against the indexes and the hashes.",
            icon=":material/fact_check:",
            type="secondary" if opened.verdict else "primary",
        ):
            opened.verify()
        offer = toolbar.container(width="content").empty()
        if not opened.searched and offer.button("Find the documents"):
            offer.empty()
            opened.find_documents()
        opened.show_facts()
        figures.verdict(opened)
except InputError as error:
    messages.error(str(error))
    st.stop()

if opened.dataset.tokens:
    browse.show(opened)
    sources.show(opened)
    figures.show(opened)
messages.command_line(["shards", *opened.arguments, "--verify"])
