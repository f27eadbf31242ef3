"""The pruning job."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.record import JobProgress
from tokenloupe.jobs.running import as_progress, saved_folder
from tokenloupe.loading.spec import load_watched
from tokenloupe.training.gain import Gain
from tokenloupe.training.prune.options import PruneDestination, PruneOptions
from tokenloupe.training.prune.outcome import RemovedToken, SizeCost
from tokenloupe.training.prune.run import prune_as_asked
from tokenloupe.training.token_lists import ListedToken, removed_tokens
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.guards import Guard

_MOST_REMOVED = 1000
_REMOVED = "removed.json"  # in the job's folder, since its record is read whenever jobs are listed


class Request(msgspec.Struct, frozen=True):
    name: str  # of its folder among the saved tokenizers
    tokenizer: str  # a SPEC
    inputs: list[str]
    reading: ReadOptions
    options: PruneOptions


class Result(msgspec.Struct):
    name: str
    files: dict[str, str]  # with their hashes, which tell it from a later tokenizer of that name
    summary: str
    vocab_size: int
    base_vocab_size: int
    minimum: int
    gains: list[Gain]
    curve: list[SizeCost]
    removed: list[RemovedToken]  # only the most used
    notes: list[str]
    warnings: list[str]
    reference_changed_share: float


def run(request: Request, folder: Path, report: Callable[[JobProgress], object], guard: Guard | None = None) -> Result:
    saved_folder(request.name, guard)  # refuses before anything is read
    progress = as_progress(report)
    tokenizer = load_watched(request.tokenizer, progress=progress, guard=guard)
    reading = Reading(find_inputs(request.inputs, guard=guard), request.reading, progress)
    outcome = prune_as_asked(tokenizer, reading, request.options, PruneDestination(name=request.name))
    record = outcome.record
    print(f"{record.summary}, saved in {outcome.folder}")
    write_atomically(folder / _REMOVED, msgspec.json.encode(removed_tokens(tokenizer, outcome.removed)))
    return Result(
        request.name,
        record.files,
        record.summary,
        record.vocab_size,
        record.base_vocab_size,
        outcome.minimum,
        outcome.gains,
        outcome.curve,
        outcome.removed[:_MOST_REMOVED],
        [*reading.notes, *outcome.notes],
        [*tokenizer.named_warnings(), *reading.warnings, *outcome.warnings],
        outcome.reference_changed_share,
    )


def all_removed(folder: Path) -> list[ListedToken]:
    return msgspec.json.decode((folder / _REMOVED).read_bytes(), type=list[ListedToken])
