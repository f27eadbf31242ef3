"""Where two encoders differ, why, and the smallest text that shows it."""

import streamlit as st

from tokenloupe.ui import shell, tokenizers
from tokenloupe.ui.agreement import cases, examples, question, verdict

shell.require()
examples.leave_if_asked(tokenizers.specs())

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Agreement", anchor=False, width="content")
    st.space("stretch")
    cases.buttons()
if not (chosen := tokenizers.chosen()):
    st.info("Choose a tokenizer in the sidebar.")
    st.stop()

top = st.container()
asked, documents = question.form(chosen)
if result := asked.answer(documents):
    with top:
        verdict.show(result, asked)
    verdict.take_along(result, asked, documents)
    examples.show(result, asked)
