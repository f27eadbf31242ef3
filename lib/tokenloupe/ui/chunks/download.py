"""All the chunks as one file. They go through a temporary file, so that memory does not grow while they are cut."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO

import msgspec
import streamlit as st

from tokenloupe.chunking.output.file import write_rows
from tokenloupe.chunking.output.options import RowOptions
from tokenloupe.chunking.output.rows import ChunkRows
from tokenloupe.chunking.run import ChunkingRun
from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.ui.chunks.drawing import group_name
from tokenloupe.ui.chunks.settings import ChunkForm, Group
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.controls import Form

MOST_BYTES = 300_000_000  # Streamlit holds a download in memory
_SUFFIXES = {"JSON Lines": ".jsonl", "Parquet": ".parquet"}
_LIMIT = f"A page stops at {MOST_BYTES / 1e6:g} MB of chunks, ids included. The command has no limit."
_TOO_LARGE = f"The chunks take over {MOST_BYTES / 1e6:g} MB, which is too much for a page. Use the command below."


@st.fragment
def menu(corpus: Corpus, settings: ChunkForm, fields: Sequence[str], *, large: bool) -> None:
    """`fields` are those that the records have. A `large` corpus is cut only when the user asks."""
    fold = st.popover("Download", key="chunk-download", on_change="rerun")
    if not fold.open:
        return
    with fold, st.container(width=340):
        groups = {group_name(group): group for group in settings.groups}
        group, name = settings.groups[0], "chunks"
        if len(groups) > 1:
            group = groups[st.selectbox("The chunks of", list(groups), **page.kept("chunk-group", among=groups))]
            name = re.sub(r"[^\w.-]+", "-", f"chunks-{group[0].spec[-60:]}")  # tells the panels' downloads apart
        format = st.selectbox("File format", list(_SUFFIXES), **page.kept("chunk-format", among=_SUFFIXES))
        name += _SUFFIXES[format]
        asked = Form(RowOptions, "chunk")
        if fields:
            asked.ask("keep_field", among=fields, accept_new_options=True, placeholder="Such as a URL or a title")
        kept = asked.options()
        if corpus.size > MOST_BYTES and settings.options.mode != "trim":
            messages.error(_TOO_LARGE)
        elif not large or _asked_for(([file.name for file in corpus.files], settings, group, format, kept)):
            file = _cut(corpus, settings, group, kept, _SUFFIXES[format])
            if file:
                page.menu_download(format, name, lambda: _read(file))
        out = ["--out", name] if format == "Parquet" else []
        command = ["tokenloupe", "chunk", *settings.arguments(group), *kept.arguments(), *out, *corpus.arguments]
        st.code(shlex.join(command), language="bash", wrap_lines=True)


def _cut(corpus: Corpus, settings: ChunkForm, group: Group, kept: RowOptions, suffix: str) -> IO[bytes] | None:
    """Cuts every document into a file, and says what it holds. None after an error."""

    def work(documents: Iterator[Document]) -> tuple[IO[bytes], ChunkRows, list[str]]:
        rows = ChunkRows(ChunkingRun(settings.chunker(group)), kept, with_headings=settings.options.with_headings)
        file, warnings = _write(rows, documents, suffix)
        return file, rows, warnings

    with_fields = replace(corpus, options=msgspec.structs.replace(corpus.options, keep_fields=kept.keep_field))
    if not (made := with_fields.compute_with_report("chunks", (settings, group, suffix), work)):
        return None
    (file, rows, warnings), report = made
    messages.note(f"{counted(rows.run.given, 'chunk')} from all the documents, {show_size(file.seek(0, os.SEEK_END))}.")
    messages.note(f"The ids are those of {group[0].spec}.")
    for warning in [*rows.warnings(report), *warnings]:
        messages.warning(warning)
    return file


def _asked_for(cutting: object) -> bool:
    """The request stands while the user answers the reader's questions, such as whether to skip bad records."""
    state = st.session_state
    if state.get("chunks_asked_for") == cutting:
        return True
    st.button(
        "Cut all documents", width="stretch", help=_LIMIT, on_click=lambda: state.update(chunks_asked_for=cutting)
    )
    return False


def _write(rows: ChunkRows, documents: Iterator[Document], suffix: str) -> tuple[IO[bytes], list[str]]:
    """The file, which goes when the session lets go of it, and its format's warnings."""

    def check_size() -> None:
        if file.tell() > MOST_BYTES:
            raise InputError(_TOO_LARGE)

    def while_there_is_room() -> Iterator[Document]:
        for document in documents:
            yield document
            check_size()

    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        warnings = write_rows(file, suffix, rows, while_there_is_room())
        check_size()
        on_failure.pop_all()
    return file, warnings


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
