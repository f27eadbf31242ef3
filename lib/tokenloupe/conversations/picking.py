"""The one example that Chat shows: from a record of any shape, or from among a data set's records."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from tokenloupe.conversations.conversation import as_conversation
from tokenloupe.conversations.examples import TrainingExample, as_example, example_in
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.documents.example_shapes import is_one_example
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport


def one_example(value: Any, name: str, *, training: bool) -> TrainingExample:
    """For `training` it is read as an export reads it. Otherwise plain messages are taken just as they are."""
    if not training:
        try:
            return TrainingExample(as_conversation(value, name))
        except InputError:
            if not _has_another_shape(value):
                raise
    return as_example(value, name)


def _has_another_shape(value: Any) -> bool:
    if isinstance(value, list) and value:
        return isinstance(value[0], dict) and ("from" in value[0] or _has_another_shape(value[0]))
    if isinstance(value, dict) and "messages" in value:
        return _has_another_shape(value["messages"])
    return isinstance(value, dict) and "role" not in value and is_one_example(value)


def numbered_example(files: Sequence[InputFile], number: int) -> TrainingExample:
    """Counting from 0."""
    count = 0
    for count, document in enumerate(read_inputs(files, ReadOptions(chat=True)), 1):
        if count > number:
            return example_at(document)
    raise InputError(f"--document is {number}, but the input holds {counted(count, 'record')}, counted from 0.")


def first_records(files: Sequence[InputFile], most: int, report: ReadReport) -> list[Document]:
    """Those that cannot be read go into the report."""
    return list(islice(read_inputs(files, ReadOptions(chat=True, skip_bad=True), report), most))


def example_at(document: Document) -> TrainingExample:
    """As `example_in`, with the file and the line in an error."""
    try:
        return example_in(document)
    except InputError as error:
        raise InputError(f"{document.place}: {error}") from None
