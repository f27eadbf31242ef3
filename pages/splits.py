"""How each tokenizer cuts a text, as you type."""

import streamlit as st

from tokenloupe.ui import downloads, messages, shared_text, shell, splitting, tokenizers
from tokenloupe.ui.editor import editor
from tokenloupe.ui.token_view import token_view

shell.require()
chosen = tokenizers.chosen()
latest = splitting.latest()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Splits", anchor=False, width="content")
    directions = ["Text to tokens", "Ids to text"]
    direction = st.segmented_control(
        "Direction", directions, default=directions[0], required=True, label_visibility="collapsed"
    )
    from_text = direction == directions[0]
    st.space("stretch")
    parse_special = add_special = False
    if from_text:
        shared_text.source_menu()
        with st.popover("Special tokens"):
            parse_special = st.toggle("Parse special", help="Text such as `<|endoftext|>` becomes its control id.")
            add_special = st.toggle("Add special", help="Add the model's own BOS, EOS, `[CLS]` and `[SEP]`.")
    downloads.splits_menu(lambda: latest.panels)


@st.fragment
def text_to_tokens() -> None:
    draft = shared_text.edit()
    token_view(latest.split(chosen, draft.text, parse_special=parse_special, add_special=add_special), key="splits")
    switches = ["--parse-special"] * parse_special + ["--add-special"] * add_special
    messages.command_line(["split", *tokenizers.arguments(), *switches, *shared_text.arguments()])


@st.fragment
def ids_to_text() -> None:
    draft = latest.ids_draft(chosen)
    editor(draft, key="ids", label="Ids", placeholder="Paste ids: 15496 995, [15496, 995] or tensor([[15496, 995]])")
    token_view(latest.decode(chosen, draft.text), key="decoded")
    if len(draft.text) <= shared_text.LONGEST_ARGUMENT:
        messages.command_line(["decode", "-t", chosen[0].spec, draft.text])


if not chosen:
    st.info("Choose a tokenizer in the sidebar.")
elif from_text:
    text_to_tokens()
else:
    ids_to_text()
