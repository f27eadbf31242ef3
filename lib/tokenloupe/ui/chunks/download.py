"""All the chunks as JSON Lines. They go through a temporary file, so that memory does not grow while they are cut."""

import re
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import msgspec
import streamlit as st

from tokenloupe.chunking.chunker import Chunker
from tokenloupe.chunking.run import ChunkingRun
from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.ui.chunks.drawing import group_name
from tokenloupe.ui.chunks.settings import ChunkForm
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page

MOST_BYTES = 300_000_000  # Streamlit holds a download in memory
_LIMIT = f"A page stops at {MOST_BYTES / 1e6:g} MB of chunks, ids included. The command has no limit."
_TOO_LARGE = f"The chunks take over {MOST_BYTES / 1e6:g} MB, which is too much for a page. Use the command below."


@st.fragment
def menu(corpus: Corpus, settings: ChunkForm, *, large: bool) -> None:
    """A `large` corpus is cut only when the user asks."""
    fold = st.popover("Download", key="chunk-download", on_change="rerun")
    if not fold.open:
        return
    with fold, st.container(width=340):
        groups = {group_name(group): group for group in settings.groups}
        group = settings.groups[0]
        if len(groups) > 1:
            group = groups[st.selectbox("The chunks of", list(groups), **page.kept("chunk-group", among=groups))]
        if corpus.size > MOST_BYTES and settings.options.mode != "trim":
            messages.error(_TOO_LARGE)
        elif not large or _asked_for(([file.name for file in corpus.files], settings, group)):
            made = corpus.compute("chunks", (settings, group), lambda stream: _write(settings.chunker(group), stream))
            if made:
                file, count, size, warnings = made
                messages.note(f"{counted(count, 'chunk')} from all the documents, {show_size(size)}.")
                messages.note(f"The ids are those of {group[0].spec}.")
                for warning in warnings:
                    messages.warning(warning)
                # The name tells the downloads of several panels apart.
                name = re.sub(r"[^\w.-]+", "-", f"chunks-{group[0].spec[-60:]}") if len(groups) > 1 else "chunks"
                page.menu_download("JSON Lines", f"{name}.jsonl", lambda: _read(file))
        command = ["tokenloupe", "chunk", *settings.arguments(group), *corpus.arguments]
        st.code(shlex.join(command), language="bash", wrap_lines=True)


def _asked_for(cutting: object) -> bool:
    """The request stands while the user answers the reader's questions, such as whether to skip bad records."""
    state = st.session_state
    if state.get("chunks_asked_for") == cutting:
        return True
    st.button(
        "Cut all documents", width="stretch", help=_LIMIT, on_click=lambda: state.update(chunks_asked_for=cutting)
    )
    return False


def _write(chunker: Chunker, documents: Iterator[Document]) -> tuple[IO[bytes], int, int, list[str]]:
    """The file, which goes when the session lets go of it, its chunks, its bytes and any warnings."""
    run, size = ChunkingRun(chunker), 0
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        for chunk in run.chunks(documents):
            size += file.write(msgspec.json.encode(chunk) + b"\n")
            if size > MOST_BYTES:
                raise InputError(_TOO_LARGE)
        on_failure.pop_all()
    return file, run.given, size, run.warnings


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
