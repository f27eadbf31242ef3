"""The conversion job. One whose ids differ is still done: its result is the evidence."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from tokenloupe.analysis.conversion.options import ConvertOptions, Target
from tokenloupe.analysis.conversion.outcome import ConversionOutcome, ReaderCheck
from tokenloupe.analysis.conversion.run import convert_as_asked
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.record import JobProgress
from tokenloupe.jobs.running import as_progress, saved_folder
from tokenloupe.loading.spec import load_watched
from tokenloupe.training.token_lists import ListedToken
from tokenloupe.workspace.digests import digests_of, first_changed
from tokenloupe.workspace.guards import Guard


class Request(msgspec.Struct, frozen=True):
    name: str  # of its folder among the saved tokenizers
    tokenizer: str  # a SPEC
    to: Target
    force: bool
    inputs: list[str]  # checked after the built-in texts; there may be none
    reading: ReadOptions


class Result(msgspec.Struct):
    name: str
    files: dict[str, str]  # with their hashes; none if nothing was written
    checks: list[ReaderCheck]
    # Those of the first smallest input. None if there is no such input, or that side cannot encode it.
    source_tokens: list[ListedToken] | None
    result_tokens: list[ListedToken] | None
    not_carried: list[str]
    notes: list[str]
    warnings: list[str]


def run(request: Request, folder: Path, report: Callable[[JobProgress], object], guard: Guard | None = None) -> Result:
    saved_folder(request.name, guard)  # refuses before anything is read
    progress = as_progress(report)
    tokenizer = load_watched(request.tokenizer, progress=progress, guard=guard)
    reading = Reading(find_inputs(request.inputs, guard=guard), request.reading, progress)
    options = ConvertOptions(to=request.to, name=request.name, force=request.force)
    outcome = convert_as_asked(tokenizer, options, reading.documents() if reading.files else (), progress)
    print(outcome.verdict)
    return result_of(request.name, tokenizer, outcome, reading)


def result_of(name: str, source: Tokenizer, outcome: ConversionOutcome, reading: Reading) -> Result:
    written, smallest = outcome.files if outcome.folder else {}, outcome.smallest
    return Result(
        name,
        digests_of(written),
        outcome.checks,
        _tokens(source, smallest.source_ids if smallest else None),
        _tokens(outcome.tokenizer, smallest.result_ids if smallest else None),
        outcome.not_carried,
        reading.notes,
        [*source.named_warnings(), *reading.warnings, *outcome.warnings],
    )


def is_intact(result: Result, folder: Path) -> bool:
    """Whether the folder still holds what the job wrote."""
    return first_changed(folder, result.files) is None


def _tokens(tokenizer: Tokenizer, ids: list[int] | None) -> list[ListedToken] | None:
    if ids is None:
        return None
    vocabulary = tokenizer.vocabulary
    return [ListedToken(each, show_bytes(vocabulary.token_bytes[each]) if each in vocabulary else "") for each in ids]
