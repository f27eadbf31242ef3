"""Real tokenizers whose two files differ, each a click away."""

from itertools import combinations

import streamlit as st

from tokenloupe.engines import catalog, hub, network
from tokenloupe.ui import loading, tokenizers
from tokenloupe.ui.tokenizers import Chosen

_RELATED_GAP = 0.01  # two files of one model differ by little more than their special tokens
_OPENING = "T5's two files"
_CASES = {
    _OPENING: ("t5", "google-t5/t5-small"),
    "XLM-R's two files": ("xlm-r", "FacebookAI/xlm-roberta-base:sentencepiece.bpe.model"),
}


def buttons() -> None:
    for label, specs in _CASES.items():
        if _can_be_had(specs):
            about = f"Choose `{specs[0]}` and `{specs[1]}`, in place of the tokenizers in the sidebar."
            st.button(label, icon=":material/lightbulb:", help=about, on_click=_take, args=specs)


def related_first(chosen: list[Chosen]) -> list[Chosen]:
    """The two closest in size lead, if they may be one vocabulary: unrelated tokenizers differ everywhere."""
    pair = _related(chosen)
    return [*pair, *(each for each in chosen if each not in pair)]


def example(chosen: list[Chosen]) -> list[Chosen]:
    """T5's two files, for a user who has not chosen tokenizers yet, if they can be had."""
    specs = _CASES[_OPENING]
    if not tokenizers.untouched() or _related(chosen) or not _can_be_had(specs):
        return []
    with st.spinner(f"Loading {_OPENING}…"):
        loads = [loading.start(spec).future for spec in specs]
        if any(load.exception() for load in loads):
            return []
    colours = tokenizers.colours_for([*tokenizers.specs(), *specs], {each.spec: each.colour for each in chosen})
    return [Chosen(spec, load.result(), colours[spec]) for spec, load in zip(specs, loads, strict=True)]


def _related(chosen: list[Chosen]) -> tuple[Chosen, ...]:
    def gap(pair: tuple[Chosen, Chosen]) -> float:
        small, large = sorted(len(each.tokenizer.vocabulary) for each in pair)
        return 1 - small / large

    return min((pair for pair in combinations(chosen, 2) if gap(pair) < _RELATED_GAP), key=gap, default=())


def _can_be_had(specs: tuple[str, str]) -> bool:
    return catalog.entries()[specs[0]].on_disk() or _hub_answers()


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
