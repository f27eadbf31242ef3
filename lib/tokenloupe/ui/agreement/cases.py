"""Real tokenizers whose two files differ, each a click away."""

from itertools import combinations

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.inputs import extra_tokenizers, tokenizers
from tokenloupe.ui.parts.palette import Chosen

_RELATED_GAP = 0.01  # two files of one model differ by little more than their special tokens
_OPENING = "T5's two files"
_CASES = {
    _OPENING: ("t5", "google-t5/t5-small"),
    "XLM-R's two files": ("xlm-r", "FacebookAI/xlm-roberta-base:sentencepiece.bpe.model"),
}


def buttons() -> None:
    """A button for each case that can be loaded here."""
    for label, specs in _CASES.items():
        if extra_tokenizers.can_be_had(specs[0]):
            about = f"Choose `{specs[0]}` and `{specs[1]}`, in place of the tokenizers in the sidebar."
            st.button(label, icon=":material/lightbulb:", help=about, on_click=_take, args=specs)


def related_first(chosen: list[Chosen]) -> list[Chosen]:
    """The latest two that may be one vocabulary, by their sizes, lead: unrelated ones differ everywhere."""
    pair = _related(chosen)
    return [*pair, *(each for each in chosen if each not in pair)]


def example(chosen: list[Chosen]) -> list[Chosen]:
    """T5's two files, for a user who has not chosen tokenizers yet, if they can be had."""
    specs = _CASES[_OPENING]
    if not tokenizers.untouched() or _related(chosen) or not extra_tokenizers.can_be_had(specs[0]):
        return []
    try:
        first = extra_tokenizers.load(specs[0], chosen)
        return [first, extra_tokenizers.load(specs[1], [*chosen, first])]
    except InputError:
        return []


def _related(chosen: list[Chosen]) -> tuple[Chosen, ...]:
    def related(pair: tuple[Chosen, Chosen]) -> bool:
        small, large = sorted(len(each.tokenizer.vocabulary) for each in pair)
        return 1 - small / large < _RELATED_GAP

    return next(filter(related, combinations(reversed(chosen), 2)), ())[::-1]


def choose_only(*specs: str) -> None:
    """Call it from a widget's callback."""
    st.session_state.specs = list(specs)
    tokenizers.add(specs[-1])


def _take(*specs: str) -> None:
    choose_only(*specs)
    st.session_state.agreement_cases = st.session_state.get("agreement_cases", 0) + 1
