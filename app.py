"""The tokenloupe app: its pages, and the server that they run in."""

import streamlit as st

from tokenloupe.ui.frame import server
from tokenloupe.ui.parts import live


def main() -> None:
    from tokenloupe.ui.frame import shell

    shell.run(
        [
            st.Page("pages/splits.py", title="Splits", icon=":material/content_cut:", url_path="start", default=True),
            # Streamlit serves the default page only at /, so /splits needs an entry of its own.
            st.Page("pages/splits.py", title="Splits", visibility="hidden"),
            st.Page("pages/chunks.py", title="Chunks", icon=":material/view_agenda:"),
            st.Page("pages/vocabulary.py", title="Vocabulary", icon=":material/dictionary:"),
            st.Page("pages/compare.py", title="Compare", icon=":material/balance:"),
            st.Page("pages/agreement.py", title="Agreement", icon=":material/rule:"),
            st.Page("pages/train.py", title="Train", icon=":material/model_training:"),
            st.Page("pages/export.py", title="Export", icon=":material/output:"),
            st.Page("pages/shards.py", title="Shards", icon=":material/database:"),
        ]
    )


app = st.App(main, routes=[live.ROUTE], lifespan=server.lifespan)
