"""A token view in which a clicked token also shows how it came about."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import streamlit as st

from tokenloupe.analysis.explain.token import explain
from tokenloupe.ui.parts import assets
from tokenloupe.ui.viewer.payload import Panel
from tokenloupe.ui.viewer.token_view import WEB_FOLDER, Click, token_view

# The explanation travels on its own, so that a click leaves the view's large payload as it is.
_courier = st.components.v2.component("tokenloupe_why", js=assets.read(WEB_FOLDER / "why_component.js"))


def explaining_view(panels: Sequence[Panel], *, key: str, height: int | None = None) -> None:
    """A token view that explains the token that is clicked."""
    send_explanation(panels, token_view(panels, key=key, height=height, report_clicks=True))


def send_explanation(panels: Sequence[Panel], click: Click | None) -> None:
    """Explains the clicked token, if any, to the view on the page."""
    if click:
        found = explain(panels[click.panel].split, click.token)
        _courier(key="why", data=json.dumps({"panel": click.panel, **asdict(found)}))
