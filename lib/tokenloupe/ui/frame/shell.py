"""The frame around every page: navigation, styles, the sidebar and the off-loopback warning."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from tokenloupe.ui.frame import opening, work_bar
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import assets, exposure, memory, messages, saved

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
    keeping = opening.keeping()
    work_bar.draw(keeping)
    keeping.begin_page()
    saved.entry("view_states", dict[str, dict[str, object]], dict)
    tokenizers.picker()
    memory.collect_when_idle()
    page.run()
