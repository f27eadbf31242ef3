"""How far a task has come. The manifest's figures come from here, so a checkpoint that has changed is not believed."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tokenloupe.documents.first_release import reads_as_first_released
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.export.mix import MixTally
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.risks import ExampleTally
from tokenloupe.shards.manifest import Skipped
from tokenloupe.shards.writer import Written

# The first release wrote these fields, with no checksum around them.
_FIRST_FIELDS = {"shards", "next_document", "tokens_done", "skipped", "done", "engine", "notes"}


class Checkpoint(msgspec.Struct):
    """Saved after each shard. The next one starts `tokens_done` tokens into the sequences of `next_document`."""

    shards: list[Written] = []
    next_document: int = 0
    tokens_done: int = 0
    skipped: Skipped = msgspec.field(default_factory=Skipped)
    done: bool = False
    engine: str = ""
    notes: list[str] = []
    losses: Losses = msgspec.field(default_factory=Losses)
    has_all_losses: bool = False  # the first release counted none
    has_first_readers: bool = True  # whether the first release, which does not write this field, began the task
    tally: ExampleTally = msgspec.field(default_factory=ExampleTally)  # of fine-tuning examples
    mix: MixTally = msgspec.field(default_factory=MixTally)
    sources_used: set[str] = set()  # only by a test shard under --shuffle
    has_read_all: bool = False  # likewise
    cap_notes: list[str] = []  # if it ended far below --max-tokens


def write_checkpoint(task: Task, checkpoint: Checkpoint) -> None:
    state = msgspec.Raw(msgspec.json.encode(checkpoint))
    task.folder.write("checkpoint", msgspec.json.encode({"checksum": _checksum(task, state), "state": state}))


def read_checkpoint(task: Task) -> Checkpoint:
    """A task starts over if its checkpoint is missing, damaged or another task's."""
    data = task.folder.read("checkpoint") or b""
    with suppress(ValueError, KeyError, RecursionError):
        fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        if fields.keys() == _FIRST_FIELDS:
            return msgspec.json.decode(data, type=Checkpoint)
        if msgspec.json.decode(fields["checksum"]) == _checksum(task, fields["state"]):
            return msgspec.json.decode(fields["state"], type=Checkpoint)
    return Checkpoint(has_all_losses=True, has_first_readers=False)


def _checksum(task: Task, state: msgspec.Raw) -> str:
    return hashlib.sha256(task.name.encode() + bytes(state)).hexdigest()


def drop_outdated_work(tasks: Sequence[Task]) -> None:
    """A task that the first release began starts over if its files may read differently now, or the two would mix."""
    states = [read_checkpoint(task) for task in tasks]
    if all(state.done for state in states):  # nothing will be added, and some shards may be in place already
        return
    for task, state in zip(tasks, states, strict=True):
        if state.has_first_readers and not all(reads_as_first_released(file, task.reading) for file in task.files):
            task.folder.remove("checkpoint")
