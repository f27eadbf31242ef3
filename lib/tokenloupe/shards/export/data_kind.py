"""Whether files hold text or fine-tuning examples, going by their first records."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from tokenloupe.conversations.examples import example_in
from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs

_FILES_TRIED, _RECORDS_TRIED = 5, 20


class DataKind(NamedTuple):
    """A file can be both, as Alpaca records with a field `text` are."""

    examples: bool = False
    pairs: bool = False
    text: bool = True


def kind_of(files: Sequence[InputFile], reading: ReadOptions) -> DataKind:
    """Whatever holds no examples counts as text, whose reader then says what is wrong with it."""
    first = files[:_FILES_TRIED]
    with suppress(InputError):
        # Skipping bad records here would search the whole of a corpus of text.
        for document in islice(read_inputs(first, replace(reading, chat=True, skip_bad=False)), _RECORDS_TRIED):
            with suppress(InputError):
                return DataKind(True, example_in(document).rejected is not None, _is_text(first, reading))
    return DataKind()


def _is_text(files: Sequence[InputFile], reading: ReadOptions) -> bool:
    try:
        return next(read_inputs(files, replace(reading, skip_bad=False)), None) is not None
    except InputError:
        return False
