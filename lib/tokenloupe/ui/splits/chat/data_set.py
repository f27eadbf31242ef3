"""What was uploaded or pasted into Chat: one example, or records to step through."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from tokenloupe.conversations.conversation import parse_json
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.picking import example_at, first_records, one_example
from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.encoding import decode_text
from tokenloupe.documents.inputs import bytes_inputs
from tokenloupe.documents.report import ReadReport

MOST_BYTES = 2_000_000
_MOST_RECORDS = 1_000


@dataclass
class DataSet:
    """The first records of a file, and which one is shown."""

    records: list[Document]
    has_more: bool
    skipped: str  # about the records that could not be read
    number: int = 1
    problem: str = ""  # with the record of that number
    key: str = field(default_factory=secrets.token_hex)

    @property
    def place(self) -> str:
        record = self.records[self.number - 1]
        return f"{record.source}, {record.unit} {record.line:,}"

    def example(self) -> TrainingExample:
        record = self.records[self.number - 1]
        _check_size(self.place, len(record.text))
        return example_at(record)


def example_or_data_set(name: str, data: bytes) -> TrainingExample | DataSet:
    """If it is neither, the error is the one for a single conversation."""
    try:
        return _single(name, data)
    except InputError:
        report, records = ReadReport(), list[Document]()
        with suppress(InputError):
            records = first_records(bytes_inputs(data, name), _MOST_RECORDS + 1, report)
        is_json = data.lstrip()[:1] in (b"[", b"{")
        if not records or (is_json and len(records) == 1 and not report.skipped_summary):
            raise
        return DataSet(records[:_MOST_RECORDS], len(records) > _MOST_RECORDS, report.skipped_summary or "")


def _single(name: str, data: bytes) -> TrainingExample:
    _check_size(name, len(data))
    value = parse_json(decode_text(data, name).text, name)
    try:
        return one_example(value, name, training=True)
    except InputError:  # what is unfit for training can often still be counted
        return one_example(value, name, training=False)


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} is over {MOST_BYTES / 1e6:g} MB. Upload a shorter conversation.")
