"""The documents that follow the user from page to page.

documents = corpus.choose(default="languages")
if documents and (total := documents.compute("total", (), lambda stream: sum(len(d.text) for d in stream))):
    messages.command_line(["count", *tokenizers.arguments(), *documents.arguments])
"""

import os
import re
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar, get_args

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import with_labels
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.documents.fields import UnclearTextFieldError, names_text
from tokenloupe.documents.inputs import InputFile, find_inputs, text_input
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.ui.inputs import kept_uploads, read_options, shared_text, uploaded_documents
from tokenloupe.ui.parts import exposure, messages, page, saved
from tokenloupe.ui.parts.page_wording import sample_folder
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.workspace import paths, uploads

CorpusKind = Literal["text", "samples", "languages", "uploads", "path"]
_Outcome = TypeVar("_Outcome")

_LABELS = {
    "text": "The text from Splits",
    "samples": "All samples",
    "languages": "Parallel languages",
    "uploads": "Uploaded files",
    "path": "A path or glob",
}
_FORMATS = "Text, code, JSON(L), CSV, xlsx, Parquet, Arrow, PDF, docx, EPUB, HTML or RTF; also compressed, zip or tar."
_SECONDS_BETWEEN_UPDATES = 0.3


@dataclass(frozen=True)
class Corpus:
    """The files that the user chose, and how to read them."""

    origin: CorpusKind
    files: list[InputFile]
    options: ReadOptions
    named: list[str]  # the paths as the user gave them; none for the shared text

    @property
    def size(self) -> int:
        """In bytes, as stored."""
        return sum(file.size for file in self.files)

    @property
    def title(self) -> str:
        """A few words that name it in a sentence, with its size."""
        what = self.label(self.files[0].name) if len(self.files) == 1 else counted(len(self.files), "file")
        return f"{what if self.named else 'the text from Splits'} ({show_size(self.size)})"

    @cached_property
    def key(self) -> Hashable:
        """Changes when a file or an option does."""
        return tuple((file.name, file.fingerprint, file.input_number) for file in self.files), self.options

    @cached_property
    def specs(self) -> list[str]:
        """For `find_inputs` in another process. The shared text is saved in the workspace when this is asked for."""
        if self.named:
            return self.named
        folder = Path(self.planned_specs[0]).parent
        if not folder.exists():
            folder = uploads.save_files(folder.parent, folder.name, [("text.txt", self.files[0].data)])
        return [str(folder / "text.txt")]

    @property
    def planned_specs(self) -> list[str]:
        """What `specs` will be, with nothing saved yet."""
        if self.named:
            return self.named
        return [str(paths.workspace() / "uploads" / f"text-{self.files[0].fingerprint[:16]}" / "text.txt")]

    @property
    def arguments(self) -> list[str]:
        """The inputs and reading options, as a command takes them."""
        inputs = self.named or shared_text.arguments()
        if not self.named and inputs[0] != "--text":
            inputs = self.specs
        return [*inputs, *self.options.arguments()]

    def label(self, source: str) -> str:
        """A file's name without the folder that all the files share."""
        return source.removeprefix(self._shared_folder)

    @cached_property
    def _shared_folder(self) -> str:
        start = os.path.commonprefix([file.name for file in self.files])  # noqa: RUF071 - cut back to a folder below
        return re.sub(r"[^/\\]*\Z", "", start)

    def other_fields(self) -> list[str]:
        """The first file's fields that hold strings, shortest first, without its text."""
        # The reader names a file's fields when it is asked for one that the file lacks.
        probe = msgspec.structs.replace(self.options, text_field="\0")
        try:
            next(read_inputs(self.files[:1], probe, ReadReport()), None)
        except UnclearTextFieldError as error:
            return [name for name in reversed(error.candidates) if not names_text(name, self.options.text_field)]
        except InputError:
            pass  # `compute` meets the same error, and shows it
        return []

    def compute(self, name: str, key: Hashable, work: Callable[[Iterator[Document]], _Outcome]) -> _Outcome | None:
        """Run `work` on the documents under a progress bar, and show the reader's notes. None after an error.

        The session keeps one result for each `name`, until `key` or the corpus changes.
        """
        found = self.compute_with_report(name, key, work)
        return found[0] if found else None

    def compute_with_report(
        self, name: str, key: Hashable, work: Callable[[Iterator[Document]], _Outcome]
    ) -> tuple[_Outcome, ReadReport] | None:
        """The same, with what the reader skipped or guessed."""

        def run() -> tuple[_Outcome, ReadReport]:
            report, bar = ReadReport(), st.empty()
            try:
                return work(self.watched(report, bar.progress)), report
            finally:
                bar.empty()

        with st.container(gap="xsmall"):
            try:
                result, report = page.remembered(f"corpus-result-{name}", (self.key, key), run)
            except InputError as error:
                read_options.show_error(error, key=name, several_files=len(self.files) > 1)
                return None
            show_report(report)
        return result, report

    def watched(self, report: ReadReport, show: Callable[[float, str], object]) -> Iterator[Document]:
        """The documents. `show` gets the share that is read, and a few words."""
        size, shown = self.size, time.monotonic()
        for count, document in enumerate(read_inputs(self.files, self.options, report), 1):
            if time.monotonic() - shown > _SECONDS_BETWEEN_UPDATES:
                show(min(1.0, report.bytes_read / (size or 1)), f"Reading… {counted(count, 'document')}")
                shown = time.monotonic()
            yield document


def show_report(report: ReadReport) -> None:
    """Says what the reader guessed or skipped."""
    for note in report.notes:
        messages.note(with_labels(note))
    if report.skipped_summary:
        messages.warning(report.skipped_summary)


def choose(default: CorpusKind = "samples", *, row: Container | None = None) -> Corpus | None:
    """Draw the choice, which is `default` until the user makes one. None, with the reason shown, if it has no files.

    `row` is a horizontal container that the controls share with the page's own.
    """
    state = st.session_state
    saved.keep("corpus_origin", CorpusKind)
    state["corpus-origin"] = state.get("corpus_origin", default)
    with row or page.toolbar():
        origin = st.selectbox(
            "Documents",
            get_args(CorpusKind),
            format_func=_LABELS.__getitem__,
            key="corpus-origin",
            on_change=lambda: state.update(corpus_origin=state["corpus-origin"]),
            width=170,
        )
        answers = read_options.answers_for(origin, _identity(origin))
        given = read_options.form(own_files=origin in ("uploads", "path"))
    if origin == "path":
        hint = "corpus/**/*.jsonl.gz"
        st.text_input("File, folder or glob", placeholder=hint, **page.kept("corpus-path"))
        saved.needs_server("a path")
    if origin == "uploads":
        _uploader()
    try:
        if origin == "text":
            answers.found = True
            return Corpus(origin, [text_input(shared_text.draft().text)], given.options(), [])
        if named := _named(origin):
            files = find_inputs(named, guard=exposure.guard if origin == "path" else None)
            answers.found = True
            if pipes := [file.name for file in files if not file.fingerprint]:
                raise InputError(f"{pipes[0]} is a pipe or a device. Save its content as a file.")
            return Corpus(origin, files, given.options(), named)
        if origin == "path":
            messages.note(_FORMATS)
    except InputError as error:
        messages.error(str(error))
    return None


def _identity(origin: CorpusKind) -> Hashable:
    """Tells one set of files from another. It restores them first, or a reload would look like a change of files."""
    state = st.session_state
    if origin == "path":
        page.kept("corpus-path")
        return origin, state.get("corpus-path", "").strip()
    if origin == "uploads":
        kept_uploads.keep("corpus_uploads")
        # Not their names: a file may be renamed, and the next upload may have the same name.
        return origin, state.get("corpus_upload_number", 0), bool(state.get("corpus_uploads"))
    return state.get("corpus_origin")  # the pages' own defaults count as one


def _named(origin: CorpusKind) -> list[str]:
    if origin == "uploads":
        return [str(file) for file in st.session_state.get("corpus_uploads", [])]
    if origin == "path":
        # File managers put quotes round a copied path.
        typed = st.session_state["corpus-path"].strip().strip('"')
        if typed == "-" or "://" in typed:
            raise InputError("A page reads only files on this machine. The command line also takes URLs and pipes.")
        return [f"./{typed}" if typed.startswith("-") else typed] if typed else []
    folder = sample_folder()
    others = ["prose.md", "code.py", "numbers.txt", "unicode.txt", "welcome.txt"] if origin == "samples" else []
    return [str(folder / name) for name in [*others, "languages"]]


def _uploader() -> None:
    def save(files: page.Files) -> None:
        folder = uploads.save_files(paths.workspace() / "uploads", "documents", files)
        st.session_state.corpus_uploads = [folder / uploads.safe_name(name) for name, _ in files]
        st.session_state.corpus_upload_number = st.session_state.get("corpus_upload_number", 0) + 1

    with page.toolbar(vertical_alignment="center"):
        problem = page.upload_button("corpus-files", save, several=True)
        uploaded_documents.menu()
        if files := st.session_state.get("corpus_uploads"):
            names = ", ".join(file.name for file in files[:5])
            if len(files) > 5:
                names += ", …"
            messages.note(f"{counted(len(files), 'file')} in use: {names}. A new upload replaces what is in use.")
        else:
            messages.note(f"{_FORMATS} Up to {st.get_option('server.maxUploadSize'):,} MB a file.")
    if problem:
        messages.error(problem)
