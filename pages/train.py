"""Documents in, a tokenizer out, as a job in the background."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.train import Request
from tokenloupe.ui.inputs import corpus
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.train import cuts, result, settings

page.heading(
    "Train", "A tokenizer of your own, made in the background. The same documents and options give the same files."
)

toolbar = page.toolbar()
documents = corpus.choose(default="samples", row=toolbar)
start = documents.compute("opening", (), cuts.opening) if documents else None
with toolbar:
    model, vocab_size = settings.pick_model(), settings.pick_size()
    name = settings.pick_name(model)
boundaries, preview = cuts.form(model), st.container(gap="xsmall")
given = None
try:
    checked = settings.form(name, model, vocab_size, boundaries)
    with preview:
        cuts.preview(checked.options, start or "")
    given = checked
except InputError as error:
    with preview:
        messages.error(str(error))

ready = given is not None and start is not None
pressed = toolbar.button("Train", type="primary", icon=":material/play_arrow:", disabled=not ready)
if pressed and documents and given:
    title = f"{name}, from {documents.title}"
    jobs.start("train", title, Request(name, documents.specs, documents.options, given.options, given.sweep))
with st.container(gap="xsmall"):
    jobs.show("train", result.draw)
if documents and given:
    messages.command_line(["train", *given.arguments, *documents.arguments])
