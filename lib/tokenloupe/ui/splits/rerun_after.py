"""Runs a fragment again when work in the background has news, with no script kept waiting meanwhile."""

import secrets
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from tokenloupe.ui.parts import assets, live

_component = st.components.v2.component("tokenloupe_rerun_after", js=assets.read(Path(__file__).with_suffix(".js")))


def rerun_after(name: str, wait: Callable[[], None]) -> None:
    """Once the browser has drawn the page, `wait` is called outside Streamlit. Its return causes the rerun."""

    def answer(_: bytes) -> bytes:
        wait()
        return b""

    # The turn is new in each run, because the script is called only when its data changes.
    data = {"address": live.channel(name, answer).address, "turn": secrets.token_hex(8)}
    _component(key=f"rerun-after-{name}", data=data, on_turn_change=lambda: None)
