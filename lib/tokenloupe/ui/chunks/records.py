"""The documents behind a bar of the histogram of lengths."""

import shlex

import streamlit as st

from tokenloupe.chunking.waste import Lengths
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import Document
from tokenloupe.ui.chunks.sample import HeldDocuments
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import bins, messages, page, sources
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short

_COLUMNS = ("tokenizer", "source", "id", "line", "tokens")


def show(found: bins.Bin, lengths: dict[Chosen, Lengths], sample: HeldDocuments, corpus: Corpus) -> None:
    """Opens the list in a dialog."""
    if found.series >= len(lengths):
        bins.close()
        return
    each, counts = list(lengths.items())[found.series]
    numbers, documents = found.members(counts), sample.documents

    def describe(number: int) -> tuple[str, str]:
        return _place(documents[number], corpus), " ".join(documents[number].text[:300].split())

    def as_csv() -> bytes:
        listed = ((documents[number], int(counts[number])) for number in numbers)
        return safe_csv(_COLUMNS, ((each.spec, one.source, one.id, one.line, tokens) for one, tokens in listed))

    def draw() -> None:
        messages.note(f"Longest first, among {sample.caveat}." if sample.caveat else "Longest first.")
        if (number := bins.pick(numbers, counts, describe, "Open on Splits")) is not None:
            # As a file, it stays out of the URL.
            name = _place(documents[number], corpus)
            shared_text.draft().replace(documents[number].text, file_name=name, note="From Chunks.")
            page.switch_to("splits")
        page.download("Download the list", "records.csv", as_csv)
        messages.note("This command lists every record's own tokens, with no BOS or EOS:")
        command = ["tokenloupe", "count", "-t", each.spec, "--each", *corpus.arguments]
        st.code(shlex.join(command), language="bash", wrap_lines=True)

    bins.dialog(f"{short(each.spec)}: {counted(len(numbers), 'document')} of {found.span}", draw)


def _place(document: Document, corpus: Corpus) -> str:
    place = sources.place(corpus.label(document.source), document.line, corpus.options.format)
    return place if document.id == f"{document.source}:{document.line}" else f"{place}, id {quoted(document.id)}"
