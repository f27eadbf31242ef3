"""From the records of JSON, tables and Parquet to documents."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents import limits
from tokenloupe.documents.document import BLANK, UNIT, Bad, Document
from tokenloupe.documents.example_records import ExampleFinder
from tokenloupe.documents.example_shapes import EXAMPLE, are_turns, has_more_than_messages, hints_at_examples
from tokenloupe.documents.fields import choose_text_field, field_names, folded, holds_only_references, lookup
from tokenloupe.documents.source import OpenFile

SAMPLE_RECORDS = 50
BESIDE_MESSAGES = ("tools", "chat_template_kwargs")  # the other fields of a conversation
_CHAT_HINT = "If it holds conversations or other fine-tuning data, `count` and `export` read them whole with --chat."

Records = Iterator[tuple[int, Any]]  # each with its line; a record is a dict, a bare string or `Bad`


def as_text(value: Any) -> str:
    """An id or a label as text. A spreadsheet's 7.0 is 7."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return msgspec.json.encode(value, enc_hook=str).decode() if isinstance(value, dict | list | bool) else str(value)


def are_messages(value: Any) -> bool:
    """A chat's turns. Rows of a table of messages have other fields too, such as an id."""
    first = value[0] if isinstance(value, list) and value else None
    if not isinstance(first, dict):
        return False
    filled = {name for name, each in first.items() if each is not None}  # Arrow gives it every later message's fields
    return {"role", "content"} <= first.keys() and filled <= {"role", "content", "name"}


def choose_fields(sample: list[dict[str, Any]], source: OpenFile) -> tuple[str, str]:
    """The text field and the id field."""
    options = source.options
    source.report.saw_fields(sample)
    id_field = options.id_field or next((key for record in sample for key in record if folded(key) == "id"), "id")
    if options.chat:
        _check_id_field(sample, id_field, source)
        return EXAMPLE, id_field
    is_chat = options.conversations and isinstance(sample[0].get("messages"), list)
    wanted = field_names(options.text_field)
    first_present = next((name for name in wanted if lookup(sample[0], name) is not None), None)
    if is_chat and (first_present == "messages" or not (wanted or "text" in sample[0])):
        if has_more_than_messages(sample):
            source.note("only its messages and tools were read, as they are. --chat reads all of a fine-tuning record.")
        return "messages", id_field
    hint = _CHAT_HINT if hints_at_examples(sample) else ""
    text_field = choose_text_field(sample, options.text_field, id_field, source.name, hint)
    if hint:
        source.note(f"only {quoted(text_field)} was read, as plain text. {hint}")
    if not options.text_field and folded(text_field) != "text":
        source.note(f"the text was taken from {quoted(text_field)}. --text-field chooses another field.")
    elif not options.text_field and holds_only_references(sample, text_field):
        source.note("its first texts are only numbers, links or file names. --text-field chooses another field.")
    if len(wanted) > 1:
        source.note(f"the text was taken from {quoted(text_field)}.")
    _check_id_field(sample, id_field, source)
    return text_field, id_field


def _check_id_field(sample: list[dict[str, Any]], id_field: str, source: OpenFile) -> None:
    if folded(id_field) != "id" and all(lookup(record, id_field) is None for record in sample):
        names = ", ".join(map(quoted, list(sample[0])[:20]))
        raise InputError(f"{source.name} has no id field {quoted(id_field)}. Its fields are {names}.")


def to_documents(
    records: Records,
    source: OpenFile,
    *,
    unit: str = "line",
    chosen: tuple[str, str] | None = None,
    labels: Mapping[int, str] | None = None,
) -> Iterator[Document]:
    """The loop that every record passes through, so the usual case makes no calls. `labels` is a pandas index."""
    name, keep, limit = source.name, source.options.keep_fields, limits.MAX_DOCUMENT_BYTES
    keep += (BLANK,) if source.options.keep_blank else ()
    previous_line = repeats = 0
    finder = ExampleFinder(source) if source.options.chat else None
    sample, records = _take_sample(records)
    for line, record in records:
        text: Any
        given_id = None
        if type(record) is dict:
            chosen = chosen or choose_fields(sample or [record], source)
            text_field, id_field = chosen
            if (text := record.get(text_field)) is None and not finder:
                text = lookup(record, text_field)
            if (given_id := record.get(id_field)) is None and id_field != "id":
                given_id = lookup(record, id_field)
        else:
            text = record
        chat: dict[str, Any] | None = None
        if finder:
            if isinstance(parts := finder.parts(record, line), Bad):
                text = record = parts
            else:
                chat, text = {EXAMPLE: parts, UNIT: unit}, as_text(parts)
        elif type(text) is list and source.options.conversations and (type(record) is dict or are_messages(text)):
            chat = {"messages": text} | {name: lookup(record, name) or None for name in BESIDE_MESSAGES}
            text = as_text(text)
        if type(text) is not str:
            label = f"at index {labels[line]}, " if labels and line in labels else ""
            source.bad(line, label + _fault(record, text, chosen), unit)
            continue
        if not text:
            source.report.empty(f"{name}, {unit} {line}")
        elif len(text) > limit:
            limits.check_document_size(len(text), f"{name}, {unit} {line}")
        if given_id is None or given_id == "":
            # A JSON array may have all its records on one line.
            repeats, previous_line = (repeats + 1 if line == previous_line else 1), line
            given_id = f"{name}:{line}" if repeats == 1 else f"{name}:{line}#{repeats}"
        fields = {path: lookup(record, path) for path in keep} if keep else {}
        yield Document(
            given_id if type(given_id) is str else as_text(given_id),
            text,
            name,
            line,
            fields | chat if chat else fields,
        )


def _take_sample(records: Records) -> tuple[list[dict[str, Any]], Records]:
    """The first few records that have fields, and all the records again."""
    first, sample, size, blanks = [], [], 0, 0
    for line, record in records:
        first.append((line, record))
        if isinstance(record, dict) and BLANK in record:
            blanks += 1
        elif isinstance(record, dict):
            sample.append(record)
            size += sum(len(value) for value in record.values() if isinstance(value, str))
        if len(first) - blanks == SAMPLE_RECORDS or size > 1 << 22:
            break
    return sample, chain(first, records)


def _fault(record: Any, text: Any, chosen: tuple[str, str] | None) -> str:
    if isinstance(record, Bad):
        return record.cause
    if are_turns(text):
        return f"it holds a list of messages, and not a text. {_CHAT_HINT}"
    found = "missing or null" if text is None else f"{quoted(as_text(text), 40)}, which is not a string"
    return (
        f"the field {quoted(chosen[0])} is {found}." if chosen and type(record) is dict else f"the record is {found}."
    )
