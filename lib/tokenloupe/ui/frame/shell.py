"""The frame around every page: navigation, styles, the sidebar and the off-loopback warning."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from tokenloupe.ui.inputs import shared_text, tokenizers
from tokenloupe.ui.parts import assets, exposure, memory, messages

_HERE = Path(__file__).parent


def run(pages: Sequence[st.Page]) -> None:
    """Draws the frame, then the page that the address names."""
    icon = assets.read(_HERE / "icon.svg")  # an emoji would have Streamlit compile its list of them all
    st.set_page_config(page_title="tokenloupe", page_icon=icon, layout="wide", initial_sidebar_state=260)
    page = st.navigation(list(pages), position="top")
    st.logo(assets.read(_HERE / "logo.svg"), size="large")
    styles = assets.read(_HERE / "streamlit_internals.css") + assets.read(_HERE / "app.css")
    st.html(f"<style>{styles}</style>")
    if exposure.exposed():
        messages.warning(exposure.WARNING)
    shared_text.draft()  # takes the text from the URL before a change of page clears it
    tokenizers.picker()
    memory.collect_when_idle()
    page.run()
