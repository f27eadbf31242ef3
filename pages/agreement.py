"""Where two encoders differ, why, and the smallest text that shows it."""

import streamlit as st

from tokenloupe.ui.agreement import cases, checklist, examples, question, verdict
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import messages, page

examples.leave_if_asked()

with page.heading("Agreement", "Do two encoders give the same ids, and if not, why?"):
    cases.buttons()
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    st.stop()

top = st.container()
example = cases.example(chosen)
others = [each for each in cases.related_first(chosen) if each not in example]
asked, documents = question.form([*example, *others])
if result := asked.answer(documents):
    with top, st.container(gap="xsmall"):
        verdict.show(result, asked)
        verdict.offer_lines(result, asked, documents)
        if [asked.first, asked.second] == example:
            messages.note("An example: T5 ships a SentencePiece model and a tokenizer.json, which should agree.")
    examples.show(result, asked)
    if asked.strict:
        checklist.show(result, asked)
    verdict.take_along(result, asked, documents)
