"""How each tokenizer cuts a text, as you type."""

import streamlit as st

from tokenloupe.core.options import EncodeOptions
from tokenloupe.ui.inputs import shared_text, tokenizers
from tokenloupe.ui.parts import page
from tokenloupe.ui.parts.controls import special_switches
from tokenloupe.ui.splits import as_you_type, ids_to_text, splitting
from tokenloupe.ui.splits.chat import draft as chat_draft
from tokenloupe.ui.splits.chat import form, results
from tokenloupe.ui.viewer import downloads

chosen = tokenizers.chosen()
latest = splitting.latest()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Splits", anchor=False, width="content")
    modes = ["Text to tokens", "Ids to text", "Chat"]
    mode = st.segmented_control(
        "Mode",
        modes,
        default=modes[0],
        required=True,
        label_visibility="collapsed",
        **page.kept("splits-mode", among=modes),
    )
    from_text = mode == modes[0]
    st.space("stretch")
    parse_special = add_special = False
    if from_text:
        shared_text.source_menu()
        with st.popover("Special tokens"):
            parse_special, add_special = special_switches("splits")
    if mode == "Chat":
        form.source_menu(chat_draft.current())
        menu = st.container(width="content")
    else:
        downloads.splits_menu(lambda: latest.panels, "splits" if from_text else "decoded")


@st.fragment
def text_to_tokens() -> None:
    as_you_type.show(chosen, parse_special=parse_special, add_special=add_special)
    switches = EncodeOptions(parse_special=parse_special, add_special=add_special).arguments()
    shared_text.command_line(["split", *tokenizers.arguments(), *switches])


if not chosen:
    st.info(page.NO_TOKENIZER)
elif from_text:
    text_to_tokens()
elif mode == "Chat":
    left, right = st.columns([1, 2])
    with left:
        form.edit(chat_draft.current())
    with right:
        results.show(chat_draft.current(), chosen, menu)
else:
    ids_to_text.show(chosen, lambda panels: setattr(latest, "panels", panels))
