"""Documents in, token shards out, as a job in the background."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.export import Request
from tokenloupe.ui.export import preview, result, settings
from tokenloupe.ui.inputs import corpus, tokenizers
from tokenloupe.ui.parts import jobs, messages, page

page.heading(
    "Export", "Token shards for a trainer. An export runs in the background, and goes on if you close the app."
)
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    jobs.show("export", result.draw)
    st.stop()

toolbar = page.toolbar()
documents = corpus.choose(default="samples", row=toolbar)
figures, job_list, view = st.container(gap="xsmall"), st.container(gap="xsmall"), st.container()
with toolbar:
    each, shard_format = settings.pick_tokenizer(chosen), settings.pick_format()
expected = None
try:
    given = settings.form(shard_format)
    with figures:
        expected = documents and preview.expect(documents, each, given)
except InputError as error:
    with figures:
        messages.error(str(error))

pressed = toolbar.button("Start export", type="primary", icon=":material/play_arrow:", disabled=not expected)
if documents and expected:
    if pressed:
        title = f"{documents.title} to {shard_format} with {each.spec}"
        request = Request(each.spec, documents.specs, documents.options, given.options, given.out, given.processes)
        jobs.start("export", title, request)
    with view:
        preview.first_sequences(expected, each, given)
    messages.command_line(["export", "-t", each.spec, *given.arguments, *documents.arguments])
with job_list:
    jobs.show("export", result.draw)
