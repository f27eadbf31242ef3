"""The frame around every page: navigation, styles, the sidebar and the off-loopback warning."""

import runpy
from collections.abc import Sequence
from contextvars import ContextVar

import streamlit as st
from streamlit.navigation.page import Page

from tokenloupe.paths import APP_FOLDER
from tokenloupe.ui import assets, exposure, memory, messages, shared_text, tokenizers

_framed = ContextVar("framed", default=False)


def run(pages: Sequence[Page]) -> None:
    st.set_page_config(page_title="tokenloupe", page_icon="🔍", layout="wide", initial_sidebar_state=260)
    page = st.navigation(list(pages), position="top")
    st.logo(assets.read("logo.svg"), size="large")
    st.html(f"<style>{assets.read('app.css')}</style>")
    if exposure.exposed():
        messages.warning(exposure.WARNING)
    shared_text.draft()  # takes the text from the URL before a change of page clears it
    tokenizers.picker()
    memory.collect_when_idle()
    token = _framed.set(True)
    try:
        page.run()
    finally:
        _framed.reset(token)


def require() -> None:
    """Every page calls this first. On a cold server Streamlit runs a file in pages/ directly, without app.py."""
    if not _framed.get():
        runpy.run_path(str(APP_FOLDER / "app.py"))
        st.stop()
