"""What the public functions share: inputs, progress, and notes for the caller."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import with_keywords
from tokenloupe.core.options import fields_of
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.inputs import Inputs, named_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.loading.several import Tokenizers, load_each

if TYPE_CHECKING:
    import pandas as pd

READING = ReadOptions()


def read_options(*values: object) -> ReadOptions:
    """From the keywords of every function that reads documents, in the order of the record."""
    return ReadOptions.of(**dict(zip(fields_of(ReadOptions), values, strict=True)))


def tokenizers_of(given: Tokenizers) -> list[Tokenizer]:
    if not (tokenizers := load_each(given)):
        raise InputError('Give at least one tokenizer, such as "gpt2".')
    return tokenizers


def inputs_of(
    inputs: Inputs | None,
    texts: str | Iterable[str] | None,
    options: ReadOptions,
    progress: bool | Progress = False,
    *,
    required: bool = True,
) -> AbstractContextManager[Reading]:
    is_given = inputs is not None or texts is not None
    return watched(Reading(named_inputs(inputs, texts=texts) if required or is_given else [], options), progress)


@contextmanager
def watched(reading: Reading, progress: bool | Progress) -> Iterator[Reading]:
    """Shows progress, and logs guesses and skipped records at the end."""
    try:
        with progress_of(progress) as reading.progress:
            yield reading
    finally:
        log(*reading.notes, *reading.warnings)


@contextmanager
def progress_of(wanted: bool | Progress) -> Iterator[Progress]:
    """True gives a bar that works in a terminal and in a notebook."""
    if callable(wanted) or not wanted:
        yield wanted or no_progress
        return
    from tqdm import tqdm

    with tqdm(unit="B", unit_scale=True) as bar:

        def show(label: str, done: int, total: int) -> None:
            bar.set_description(label, refresh=not done)
            if done:
                bar.total = total or None
                bar.update(done - bar.n)

        yield show
        if bar.total:
            bar.update(bar.total - bar.n)


def log(*notes: str | None) -> None:
    for note in filter(None, notes):
        logging.getLogger("tokenloupe").warning("%s", with_keywords(note))


def table_of(
    rows: Sequence[Mapping[str, object]], notes: Iterable[str | None], columns: Sequence[str] = ()
) -> "pd.DataFrame":
    """The notes stay with the table, in `attrs["notes"]`."""
    from tokenloupe.core.frames import as_frame

    frame = as_frame(rows, columns)
    frame.attrs["notes"] = [with_keywords(note) for note in notes if note]
    return frame
