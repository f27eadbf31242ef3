"""The shared text in its editor, over a token view that follows every keystroke."""

import json
from collections.abc import Sequence

import streamlit as st

from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.parts import memory
from tokenloupe.ui.parts.live import Channel, Edition
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits import splitting
from tokenloupe.ui.viewer.payload import Panel, Payload, pack
from tokenloupe.ui.viewer.token_view import FILL_WINDOW, draw
from tokenloupe.ui.viewer.why import send_explanation


def show(chosen: Sequence[Chosen], **switches: bool) -> None:
    """Call it in a fragment. `switches` are those of `Tokenizer.split`."""
    draft, latest = shared_text.draft(), splitting.latest()

    def answer(edit: bytes) -> bytes:
        """The editor's status line, then the view's payload. This runs outside Streamlit, with no session state."""
        draft.accept(json.loads(edit))
        text, edition = draft.snapshot()
        text = splitting.drawable(text)
        panels = latest.panels = [Panel(each.tokenizer.split(text, **switches), each.colour) for each in chosen]
        memory.collect_when_idle()
        return draft.status.replace("\n", " ").encode() + b"\n" + _packed(panels, edition).data

    channel = st.session_state.setdefault("live_channel", Channel(answer))
    channel.answer = answer
    shared_text.edit(channel)
    text, edition = draft.snapshot()
    if panels := latest.split(chosen, text, **switches):
        send_explanation(panels, draw(_packed(panels, edition), "splits"))


def _packed(panels: Sequence[Panel], edition: Edition) -> Payload:
    return pack(panels, mode="side", height=FILL_WINDOW, report_clicks=True, edition=edition)
