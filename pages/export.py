"""Documents in, token shards out, as a job in the background."""

from functools import partial

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.export import Request
from tokenloupe.ui.export import fine_tuning, kind, mix, preview, result, risks, settings
from tokenloupe.ui.inputs import corpus, tokenizers
from tokenloupe.ui.parts import jobs, messages, page

heading = page.heading("Export", "Token shards for a trainer. An export runs in the background, and outlasts the app.")
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    jobs.show("export", result.draw)
    st.stop()

toolbar = page.toolbar()
documents = corpus.choose(default="samples", row=toolbar)
data = kind.choose(documents, heading)
documents, main_options = data.documents, page.toolbar() if data.chat else None
weighing = st.container(gap="xsmall")
figures, job_list, view = st.container(gap="xsmall"), st.container(gap="xsmall"), st.container()
with toolbar:
    each = fine_tuning.pick_tokenizer(chosen) if data.chat else settings.pick_tokenizer(chosen)
    shard_format = fine_tuning.pick_format(data) if data.chat else settings.pick_format()
expected = None
try:
    given = fine_tuning.form(shard_format, each, data, main_options) if main_options else settings.form(shard_format)
    if documents:
        with weighing:
            documents, weights = mix.ask(documents)
        given = given.with_weights(weights)
    with figures:
        if documents and data.chat:
            expected = risks.expect(documents, each, given, view)
        elif documents and (sample := preview.sample_of(documents)):
            expected = preview.expect(documents, sample, each, given)
except InputError as error:
    with figures:
        messages.error(str(error))
        if data.chat:
            fine_tuning.offer_ways_out(error)

pressed = jobs.start_button(toolbar, "Start export", disabled=not expected)
request, below = None, st.container(gap="xsmall")
if documents and expected:
    ask = partial(
        Request, each.spec, reading=documents.options, options=given.options, out=given.out, processes=given.processes
    )
    request = ask(documents.planned_specs)
    if pressed:
        jobs.start("export", f"{documents.title} to {shard_format} with {each.spec}", ask(documents.specs))
    if not data.chat:  # examples are drawn beside their risks
        with view:
            preview.first_sequences(expected, each, given)
    messages.command_line(["export", "-t", each.spec, *given.arguments, *documents.arguments])
# An earlier export's figures, right under those of the next, would pass for its own.
listed = jobs.listed("export")
is_current = any(job.active for job in listed) or (request and listed and jobs.asks_the_same(listed[0], request))
with job_list if is_current else below:
    jobs.show("export", result.draw)
