"""Rows of Python objects, as they are or from an export's stored copy."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents import spool
from tokenloupe.documents.document import Bad, Document
from tokenloupe.documents.fields import field_names, lookup
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.objects import GivenRow, Simplifier
from tokenloupe.documents.records import SAMPLE_RECORDS, Records, as_text, to_documents
from tokenloupe.documents.source import OpenFile


def read(source: OpenFile) -> Iterator[Document]:
    simplifier = Simplifier(source.without_surrogates, lambda value: value)
    rows = (GivenRow(simplifier.row(value), label) for value, label in _given_rows(source))
    if (first := next(rows, None)) is None:
        return iter(())
    if isinstance(first.value, Document):
        if source.options.chat:
            raise InputError("A Document is plain text, and --chat needs records of conversations.")
        return _checked_documents(chain([first], rows), source)
    labels: dict[int, str] = {}
    return to_documents(_records(chain([first], rows), labels), source, unit="row", labels=labels)


def _given_rows(source: OpenFile) -> Iterator[GivenRow]:
    if source.file.kind == "objects":
        yield from source.file.take_rows()
        return
    with source.seekable() as stream:
        for row in spool.read_rows(stream, source.name):
            source.progress(stream.tell() / source.file.size if source.file.size else 0)
            yield row


def _records(rows: Iterable[GivenRow], labels: dict[int, str]) -> Records:
    """`labels` keeps those of the rows that an error could still name."""
    for number, (value, label) in enumerate(rows, 1):
        if label:
            labels[number] = label
            labels.pop(number - SAMPLE_RECORDS, None)
        yield number, Bad("it is a Document among records. Give them apart.") if isinstance(value, Document) else value


def _checked_documents(rows: Iterable[GivenRow], source: OpenFile) -> Iterator[Document]:
    for number, (value, _) in enumerate(rows, 1):
        if not isinstance(value, Document):
            source.bad(number, "it is not a Document, as the first row is. Give them apart.", "row")
            continue
        document = _with_chosen_fields(value, source)
        if type(document.text) is not str:
            source.bad(number, "the Document's text is not a string.", "row")
            continue
        if not document.text:
            source.report.empty(f"{source.name}, row {number}")
        check_document_size(len(document.text), f"{source.name}, row {number}")
        yield document


def _with_chosen_fields(document: Document, source: OpenFile) -> Document:
    """A Document keeps its own text and id, unless the options name one of its fields."""
    options, record = source.options, {**document.fields, "id": document.id, "text": document.text}
    wanted = field_names(options.text_field) or ("text",)
    text_field = next((name for name in wanted if lookup(record, name) is not None), wanted[0])
    for name in filter(None, (text_field, options.id_field)):
        if lookup(record, name) is None:
            source.note(f"a Document without the field {quoted(name)} keeps its own text and id.")
    if text_field not in ("text", "messages") and (text := lookup(record, text_field)) is not None:
        document = replace(document, text=text, page_starts=(), headings=(), blocks=())
    given_id = lookup(record, options.id_field or "id")
    kept = {path: lookup(record, path) for path in options.keep_fields}
    return replace(
        document, id=as_text(document.id if given_id is None else given_id), fields={**document.fields, **kept}
    )
