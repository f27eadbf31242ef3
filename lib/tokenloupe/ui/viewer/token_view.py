"""The one token view that every page uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from tokenloupe.ui.parts import assets
from tokenloupe.ui.viewer import view_state
from tokenloupe.ui.viewer.payload import Panel, Payload, ViewMode, pack

WEB_FOLDER = Path(__file__).with_name("web")
FILL_WINDOW = "max(330px, 100vh - 326px)"
_component = st.components.v2.component(
    "tokenloupe_token_view",
    js=assets.joined_script(WEB_FOLDER / "view_component.js"),
    css=assets.read(WEB_FOLDER / "view.css"),
)


class Click(NamedTuple):
    """The selected token: which panel, and which of its tokens."""

    panel: int
    token: int


def token_view(
    panels: Sequence[Panel],
    *,
    key: str,
    mode: ViewMode = "side",
    height: int | None = None,
    report_clicks: bool = False,
) -> Click | None:
    """Draw the panels, starting in `mode`, `height` pixels tall or else down to the foot of the window.

    With `report_clicks`, a click reruns the page or fragment, and the selected token is returned.
    """
    if not panels:
        return None
    return draw(
        pack(panels, mode=mode, height=f"{height}px" if height else FILL_WINDOW, report_clicks=report_clicks), key
    )


def draw(payload: Payload, key: str) -> Click | None:
    """`token_view`, for panels that are already packed."""
    data = view_state.keeper(key).enclose(payload.data)
    clicked = _component(key=key, data=data, on_clicked_change=lambda: None).get("clicked")
    # A click on an earlier text names a token that is no longer there.
    return Click(clicked["panel"], clicked["token"]) if clicked and clicked["digest"] == payload.digest else None
