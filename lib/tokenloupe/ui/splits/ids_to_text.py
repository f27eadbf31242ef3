"""The Ids to text mode of the Splits page."""

from collections.abc import Callable, Sequence

import streamlit as st

from tokenloupe.analysis.decoding import decode_rows, notes_on, rows_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.pasted_ids.rows import PastedIds
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.inputs.editor import Draft, editor
from tokenloupe.ui.inputs.kept_draft import kept_draft
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits import ids_view
from tokenloupe.ui.viewer.payload import Panel
from tokenloupe.ui.viewer.token_view import token_view

_LONGEST_SHOWN = 200_000  # characters; a browser stalls on more


def ids_draft(chosen: Sequence[Chosen]) -> Draft:
    """The ids under edit; at first, an example from the smallest vocabulary, whose ids the others have too."""
    smallest = min((each.tokenizer for each in chosen), key=lambda tokenizer: len(tokenizer.vocabulary))
    return kept_draft("ids_draft", lambda: str(smallest.encode("The same ids spell something else elsewhere.")))


@st.fragment
def show(chosen: Sequence[Chosen], on_panels: Callable[[list[Panel]], object]) -> None:
    """`on_panels` gets what is drawn, for the page's downloads."""
    draft = ids_draft(chosen)
    editor(draft, key="ids", label="Ids", placeholder="Paste ids: a list, a printed tensor or batch, or log lines")
    with st.container(gap="xsmall"):
        try:
            pasted = rows_of(draft.text)
        except InputError as error:
            messages.error(str(error))
            pasted = PastedIds()
        texts, panels = _decode(chosen, pasted)
        with st.container(horizontal=True, vertical_alignment="center"):
            messages.note(" ".join(notes_on(pasted)))
            _copy_menu(texts)
    on_panels(panels)
    token_view(panels, key="decoded")
    if len(draft.text) <= shared_text.LONGEST_ARGUMENT:
        after_flags = ["--"] if draft.text.startswith("-") else []
        messages.command_line(["decode", "-t", chosen[0].spec, *after_flags, draft.text])


def _decode(chosen: Sequence[Chosen], pasted: PastedIds) -> tuple[dict[str, str], list[Panel]]:
    """The text and the panel of each tokenizer that has all the ids. For the others, an error is shown."""
    texts, panels = {}, []
    for each in chosen:
        try:
            texts[each.spec] = str(decode_rows(each.tokenizer, pasted))
            panels.append(ids_view.panel(each, pasted))
        except InputError as error:
            messages.error(str(error) if each.spec in str(error) else f"{each.spec}: {error}")
    return texts, panels


def _copy_menu(texts: dict[str, str]) -> None:
    with st.popover("Copy the text", icon=":material/content_copy:", disabled=not any(texts.values())):
        for spec, text in texts.items():
            with st.container(gap="xxsmall", width=480):
                messages.note(spec)
                if len(text) <= _LONGEST_SHOWN:
                    # Streamlit drops one line end from each side of a block.
                    st.code(f"\n{text}\n", language=None, wrap_lines=True, height=200 if len(text) > 400 else "content")
                else:
                    page.download("Download it: too long to show", "decoded.txt", text.encode, key=f"decoded-{spec}")
