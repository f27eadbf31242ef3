"""Ending a split at its share of --max-tokens, which never cuts a sequence."""

from collections.abc import Iterable, Iterator

from tokenloupe.core.wording import counted
from tokenloupe.engines.bulk import place_of
from tokenloupe.shards.columns import TokenSequence
from tokenloupe.shards.export.plan import Task

_NEAR_ENOUGH = 0.9  # of the cap


def within_cap(stream: Iterable[TokenSequence], task: Task, notes: list[str]) -> Iterator[TokenSequence]:
    """Adds to `notes` if a long document ends the split far below its cap."""
    written, cap = 0, task.token_cap
    for sequence in stream:
        if written + len(sequence.ids) > cap:
            if written < _NEAR_ENOUGH * cap and not task.options.sequence_length:
                notes.append(_shortfall(task, written, sequence))
            return
        written += len(sequence.ids)
        yield sequence


def _shortfall(task: Task, written: int, left_out: TokenSequence) -> str:
    what = f"The {task.split} split" if task.options.validation else "The export"
    return (
        f"{what} stopped at {counted(written, 'token')}, though --max-tokens allows it {task.token_cap:,}, because "
        f"the next {counted(len(left_out.ids), 'token')} would not fit: {place_of(left_out.parts[0][0])}."
    )
