"""The Ids to text mode of the Splits page."""

from collections.abc import Callable, Sequence

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.inputs.editor import Draft, editor
from tokenloupe.ui.inputs.kept_draft import kept_draft
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.viewer.payload import Panel
from tokenloupe.ui.viewer.token_view import token_view


def ids_draft(chosen: Sequence[Chosen]) -> Draft:
    """The ids under edit; at first, an example from the smallest vocabulary, whose ids the others have too."""
    smallest = min((each.tokenizer for each in chosen), key=lambda tokenizer: len(tokenizer.vocabulary))
    return kept_draft("ids_draft", lambda: str(smallest.encode("The same ids spell something else elsewhere.")))


@st.fragment
def show(chosen: Sequence[Chosen], on_panels: Callable[[list[Panel]], object]) -> None:
    """`on_panels` gets what is drawn, for the page's downloads."""
    draft = ids_draft(chosen)
    editor(draft, key="ids", label="Ids", placeholder="Paste ids: 15496 995, [15496, 995] or tensor([[15496, 995]])")
    panels = []
    with st.container():
        try:
            ids = parse_ids(draft.text) if draft.text.strip() else []
        except InputError as error:
            messages.error(str(error))
            ids = []
        for spec, tokenizer, colour in chosen:
            try:
                panels.append(Panel(tokenizer.split_ids(ids), colour))
            except InputError as error:
                messages.error(str(error) if spec in str(error) else f"{spec}: {error}")
    on_panels(panels)
    token_view(panels, key="decoded")
    if len(draft.text) <= shared_text.LONGEST_ARGUMENT:
        messages.command_line(["decode", "-t", chosen[0].spec, draft.text])
