"""Parallel text as one table, with a column for each language."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.fields import UnclearTextFieldError, folded
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.reading import Reading
from tokenloupe.documents.records import SAMPLE_RECORDS, as_text

COLUMN = "column"  # the field in which a cell's document has the name of its column


def text_columns(file: InputFile, options: ReadOptions) -> list[str]:
    """The columns whose first rows hold words, without the id, in order of name. A plain text has none."""
    names: Sequence[str] = ()
    try:  # the reader names a file's fields when it is asked for one that the file lacks
        next(read_inputs([file], msgspec.structs.replace(options, text_field="\0", keep_fields=())), None)
    except UnclearTextFieldError as error:
        names = [name for name in error.candidates if folded(name) != folded(options.id_field or "id")]
    if not names:
        return []
    lenient = msgspec.structs.replace(reading_of(names, options), skip_bad=True)
    rows = list(islice(read_inputs([file], lenient), SAMPLE_RECORDS))
    return sorted(name for name in names if any(any(map(str.isalpha, _cell(row, name))) for row in rows))


def find_columns(wanted: Sequence[str], file: InputFile, options: ReadOptions) -> list[str]:
    """The names, where a `*` in one stands for any characters."""
    if not any("*" in name for name in wanted):
        return list(dict.fromkeys(wanted))
    present, found = text_columns(file, options), []
    for pattern in wanted:
        if not (matches := [name for name in present if name == pattern or fnmatchcase(name, pattern)]):
            choices = f"Its columns of text are {', '.join(map(quoted, present[:20]))}." if present else "Give a table."
            raise InputError(f"--column {quoted(pattern)} fits no column of {file.name}. {choices}")
        found += matches
    return list(dict.fromkeys(found))


def prepare(wanted: Sequence[str], reading: Reading) -> list[str]:
    """Finds the columns, and sets `reading` to give the rows that `cells` takes."""
    if not reading.files:
        raise InputError("There are no documents to compare on.")
    first = reading.files[0]
    if not first.fingerprint and any("*" in name for name in wanted):  # a pipe or an object can be read only once
        with first.open() as stream:
            data = stream.read()
        first = reading.files[0] = InputFile(first.name, len(data), "", "bytes", data=data)
    columns = find_columns(wanted, first, reading.options)
    reading.options = reading_of(columns, reading.options)
    return columns


def reading_of(columns: Sequence[str], options: ReadOptions) -> ReadOptions:
    """How to read the rows that `cells` takes."""
    return msgspec.structs.replace(options, text_field=columns[0], keep_fields=tuple(columns))


def cells(rows: Iterable[Document], columns: Sequence[str], note: Callable[[str], None]) -> Iterator[Document]:
    """A document for each cell. A row that lacks a translation is left out whole, so that the rest stay parallel."""
    unseen, left_out, first_gap = dict.fromkeys(columns), 0, ""
    try:
        for row in rows:
            texts = {name: _cell(row, name) for name in columns}
            unseen = {name: None for name in unseen if not texts[name]}
            if all(texts.values()):
                yield from (
                    Document(row.id, text, row.source, row.line, {COLUMN: name}) for name, text in texts.items()
                )
                continue
            left_out += 1
            empty = next(name for name in columns if not texts[name])
            first_gap = first_gap or f"{row.source}, line {row.line}, column {quoted(empty)}"
    except UnclearTextFieldError as error:
        raise InputError(str(error).replace("--text-field", "--column")) from None
    if unseen and left_out:
        raise InputError(f"No row has text in the column {quoted(next(iter(unseen)))}. Check the spelling of --column.")
    if left_out:
        note(f"Left out of every column: {counted(left_out, 'row')} with an empty cell. The first is {first_gap}.")


def _cell(row: Document, name: str) -> str:
    value = row.fields.get(name)
    text = "" if value is None or value != value else as_text(value)
    return "" if text.isspace() else text  # in a spreadsheet it looks empty, and it is no translation
