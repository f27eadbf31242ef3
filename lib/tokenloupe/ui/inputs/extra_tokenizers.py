"""Tokenizers that a page loads beside the user's own: an example, or a model to fit."""

from collections.abc import Sequence

import streamlit as st

from tokenloupe.loading import catalog, hub_requests, network
from tokenloupe.ui.inputs import loading
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.palette import COLOURS, Chosen


def can_be_had(name: str) -> bool:
    """Whether a catalog tokenizer is on disk, or the Hub answers."""
    return catalog.entries()[name].on_disk() or _hub_answers()


def load(spec: str, beside: Sequence[Chosen]) -> Chosen:
    """The user's own if it is among them. Raises InputError."""
    if own := next((each for each in beside if each.spec == spec), None):
        return own
    with st.spinner(f"Loading {messages.literal(spec)}"):
        return Chosen(spec, loading.start(spec).future.result(), spare_colour(beside))


def spare_colour(beside: Sequence[Chosen]) -> str:
    """The colour that these tokenizers use least."""
    return min(COLOURS, key=[each.colour for each in beside].count)


@st.cache_data(ttl=300, show_spinner=False)
def _hub_answers() -> bool:
    return network.answers(hub_requests.endpoint())
