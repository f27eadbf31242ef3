"""Real tokenizers whose two files differ, each a click away."""

import streamlit as st

from tokenloupe.engines import catalog, hub, network
from tokenloupe.ui import tokenizers

_CASES = {
    "T5's two files": ("t5", "google-t5/t5-small"),
    "XLM-R's two files": ("xlm-r", "FacebookAI/xlm-roberta-base:sentencepiece.bpe.model"),
}


def buttons() -> None:
    for label, specs in _CASES.items():
        if catalog.entries()[specs[0]].on_disk() or _hub_answers():
            about = f"Choose `{specs[0]}` and `{specs[1]}`, in place of the tokenizers in the sidebar."
            st.button(label, icon=":material/lightbulb:", help=about, on_click=_take, args=specs)


def choose_only(*specs: str) -> None:
    """Call it from a widget's callback."""
    st.session_state.specs = list(specs)
    tokenizers.add(specs[-1])  # which also writes the address


def _take(*specs: str) -> None:
    choose_only(*specs)
    st.session_state.agreement_cases = st.session_state.get("agreement_cases", 0) + 1


@st.cache_data(ttl=300, show_spinner=False)
def _hub_answers() -> bool:
    return network.answers(hub.endpoint())
