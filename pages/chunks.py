"""What a size limit does to documents: their chunks, and what training rows drop or pad."""

import shlex

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.chunks import download, drawing, figures, settings
from tokenloupe.ui.chunks.sample import HeldDocuments
from tokenloupe.ui.inputs import corpus, read_options, tokenizers
from tokenloupe.ui.parts import messages, page

with (heading := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Chunks", anchor=False, width="content")
    mode = settings.mode_switch()
    messages.note(settings.MODE_MEANINGS[mode])
if not (chosen := tokenizers.chosen()):
    st.info(page.NO_TOKENIZER)
    st.stop()

toolbar = page.toolbar()
documents = corpus.choose(default="samples", row=toolbar)
if not documents or not (read := documents.compute_with_report("sample", (), HeldDocuments.take)):
    st.stop()
sample, report = read
read_options.offer_html(report)
if not sample.documents:
    st.info("There is no text to cut. Choose other documents.")
    st.stop()
try:
    with toolbar:
        document = sample.pick(documents)
        cutting = settings.form(mode, chosen, heading)
except InputError as error:
    messages.error(str(error))
    st.stop()

with heading, st.container(width="content"):
    download.menu(documents, cutting, list(report.field_names), large=bool(sample.caveat))
if cutting.fit:
    name = messages.escaped(cutting.fit.spec)
    st.html(f"<b>{name}</b> reads <b>{cutting.size:,} tokens</b>, its special tokens included. That is the size.")
drawing.show(document, cutting)
figures.show(sample, documents, cutting)
first, *others = (["chunk", *cutting.arguments(group), *documents.arguments] for group in cutting.groups)
if fold := messages.command_line(first):
    for command in others:
        fold.code(shlex.join(["tokenloupe", *command]), language="bash", wrap_lines=True)
