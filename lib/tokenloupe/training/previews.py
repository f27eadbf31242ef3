"""Real runs of which nothing is kept, so that a page can show a small result before it is asked for."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.reading import Reading
from tokenloupe.training.options import TrainOptions, TrainRunOptions
from tokenloupe.training.pattern_cost import choose_pattern
from tokenloupe.training.prune.options import PruneDestination, PruneOptions
from tokenloupe.training.prune.outcome import PruneOutcome
from tokenloupe.training.prune.run import prune_as_asked
from tokenloupe.training.request import TrainingOutcome, train_as_asked

MOST_BYTES, MOST_TOKENS = 200_000, 60_000  # of text and of a vocabulary; beyond them a run takes many seconds
_FILES_LOOKED_AT, _CHARACTERS_LOOKED_AT, _DOCUMENTS_LOOKED_AT = 40, 1_000_000, 5_000


def is_small(reading: Reading) -> bool:
    """The text itself is measured too, since a small file may be compressed."""
    if reading.size > MOST_BYTES:
        return False
    size = 0
    for document in Reading(reading.files, reading.options).documents():
        if (size := size + len(document.text) + 1) > MOST_BYTES:
            return False
    return True


def preview_training(
    reading: Reading, options: TrainOptions, sweep: Sequence[int] = (), base: Tokenizer | None = None
) -> TrainingOutcome:
    with tempfile.TemporaryDirectory() as folder:
        outcome = train_as_asked(
            reading, options, TrainRunOptions(out=f"{folder}/preview", sweep=tuple(sweep)), None, base
        )
    outcome.notes += reading.notes
    outcome.warnings += reading.warnings
    return outcome


def preview_pruning(tokenizer: Tokenizer, reading: Reading, options: PruneOptions) -> PruneOutcome:
    with tempfile.TemporaryDirectory() as folder:
        outcome = prune_as_asked(tokenizer, reading, options, PruneDestination(out=f"{folder}/preview"))
    outcome.notes += reading.notes
    outcome.warnings += reading.warnings
    return outcome


def pattern_for(reading: Reading) -> str:
    """The split pattern that suits the openings of these files. A corpus may be too large to read through."""
    files = reading.files[:: -(-len(reading.files) // _FILES_LOOKED_AT)]
    share = _CHARACTERS_LOOKED_AT // len(files)
    return choose_pattern([text for file in files for text in _opening(Reading([file], reading.options), share)])


def _opening(reading: Reading, characters: int) -> Iterator[str]:
    for document in islice(reading.documents(), _DOCUMENTS_LOOKED_AT):
        yield document.text[:characters]
        if (characters := characters - len(document.text)) <= 0:
            return
