"""Which models the Chat mode shows. Most tokenizers have no chat template, and it must still open on an example."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from tokenloupe.analysis.chat.cost import can_chat
from tokenloupe.analysis.chat.templates import CHATML, has_template
from tokenloupe.engines import catalog, hub, network
from tokenloupe.ui import loading
from tokenloupe.ui.tokenizers import COLOURS, Chosen

EXAMPLE = "smollm2"


class Lineup(NamedTuple):
    models: list[Chosen]
    template: str | None  # for all of them, in place of their own
    remark: str


def lineup(chosen: Sequence[Chosen], pasted: str) -> Lineup:
    if pasted.strip():
        return Lineup(list(chosen), pasted, "Every tokenizer uses your own template.")
    able = [each for each in chosen if can_chat(each.tokenizer)]
    left_out = ", ".join(each.spec for each in chosen if each not in able)
    remark = f"No chat template: {left_out}." if left_out else ""
    if not any(has_template(each.tokenizer) for each in able) and (example := _example(chosen)):
        return Lineup([example, *able], None, f"{remark} {EXAMPLE} is added as an example of a real template.".strip())
    if able:
        return Lineup(able, None, remark)
    return Lineup(list(chosen), CHATML, f"{remark} Plain ChatML stands in, so these are no real model's counts.")


def _example(chosen: Sequence[Chosen]) -> Chosen | None:
    if "chat_example_found" not in st.session_state:
        st.session_state.chat_example_found = catalog.entries()[EXAMPLE].on_disk() or network.answers(hub.endpoint())
    if not st.session_state.chat_example_found:
        return None
    with st.spinner(f"Loading {EXAMPLE}…"):
        if (future := loading.start(EXAMPLE).future).exception():
            return None
    taken = {each.colour for each in chosen}
    return Chosen(EXAMPLE, future.result(), next((each for each in COLOURS if each not in taken), COLOURS[-1]))
