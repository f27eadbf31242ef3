"""The frame around every page: navigation, styles, the sidebar and the off-loopback warning."""

from collections.abc import Sequence

import streamlit as st
from streamlit.navigation.page import Page

from tokenloupe.ui.inputs import shared_text, tokenizers
from tokenloupe.ui.parts import assets, exposure, memory, messages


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
    page.run()
