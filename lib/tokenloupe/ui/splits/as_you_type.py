"""The shared text in its editor, over a token view that follows every keystroke."""

import json
from collections.abc import Sequence

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.inputs.text_upload import MOST_BYTES
from tokenloupe.ui.parts import live, messages, page
from tokenloupe.ui.parts.live import Edition
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits import splitting
from tokenloupe.ui.splits.rerun_after import rerun_after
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
        outcome = latest.split(chosen, splitting.drawable(text), **switches)
        if outcome.problems:
            raise InputError(outcome.problems[0])
        return draft.status.replace("\n", " ").encode() + b"\n" + _packed(outcome.panels, edition).data

    shared_text.edit(live.channel("typing", answer))
    text, edition = draft.snapshot()
    shown = splitting.drawable(text)
    panels, problems, steps_done = latest.split(chosen, shown, **switches)
    with st.container():
        if len(shown) < len(text):
            messages.warning(
                f"Showing the first {MOST_BYTES / 1e6:g} MB of {len(text.encode()) / 1e6:,.2f} MB. "
                "The counts and downloads cover only that part; the command line takes it all."
            )
        for problem in problems:
            messages.error(problem)
    if panels:
        payload = page.remembered("splits_payload", (panels, edition), lambda: _packed(panels, edition))
        send_explanation(panels, draw(payload, "splits"))
    if not all(panel.whole for panel in panels):
        rerun_after("splitting", lambda: latest.wait_for_more(steps_done))


def _packed(panels: Sequence[Panel], edition: Edition) -> Payload:
    return pack(panels, mode="side", height=FILL_WINDOW, report_clicks=True, edition=edition)
