"""What an export took from each of its inputs, for the manifest."""

from collections.abc import Mapping, Sequence

from tokenloupe.core.wording import counted
from tokenloupe.documents.inputs import InputFile
from tokenloupe.shards.export.mix import MixTally
from tokenloupe.shards.export.mix_input import InputUse
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.weights import by_input, input_name, shares_of, some_of
from tokenloupe.shards.manifest import MixtureRecord

_TOLERANCE = 0.01


def mixture(files: Sequence[InputFile], options: ExportOptions, splits: Mapping[str, MixTally]) -> list[MixtureRecord]:
    return [
        MixtureRecord(
            input_name(own),
            share,
            tokens=sum(tally.inputs[number].tokens for tally in splits.values()),
            epochs=float(f"{_epochs(splits['train'].inputs[number]):.6g}"),
        )
        for number, (own, share) in enumerate(zip(by_input(files), shares_of(options), strict=True))
    ]


def _epochs(use: InputUse) -> float:
    return use.tokens / (use.available or 1)


def mix_notes(records: Sequence[MixtureRecord], options: ExportOptions, splits: Mapping[str, MixTally]) -> list[str]:
    train, notes = splits["train"], []
    if repeated := [f"{each.input} ({each.epochs:,.2f} epochs)" for each in records if each.epochs > 1]:
        notes.append(f"Repeated to fill its share: {some_of(repeated)}.")
    if train.ended_by is not None:
        left = [_left(record, use) for record, use in zip(records, train.inputs, strict=True) if record.epochs < 1]
        if left:
            notes.append(
                f"The mix ended when {records[train.ended_by].input} ran out. Left unused: {some_of(left)}. "
                "With --max-tokens, a short input is repeated instead."
            )
    total = sum(use.tokens for use in train.inputs) or 1
    if missed := [
        f"{record.input} has {use.tokens / total:.1%} for {record.share:.1%}"
        for record, use in zip(records, train.inputs, strict=True)
        if abs(use.tokens / total - record.share) > _TOLERANCE
    ]:
        notes.append(
            f"The documents are too large against the total for the shares to hold: {some_of(missed)}. "
            "A mix takes each document whole, even with --sequence-length, so it needs shorter or more documents."
        )
    if val := splits.get("val"):
        if absent := [record.input for record, use in zip(records, val.inputs, strict=True) if not use.tokens]:
            notes.append(f"The validation split has nothing of {some_of(absent)}. A larger --validation would help.")
        if val.ended_by is not None and options.max_tokens:
            tokens, short = counted(sum(use.tokens for use in val.inputs), "token"), records[val.ended_by].input
            notes.append(f"Validation is never repeated, so it ended at {tokens}, when {short} ran out.")
    return notes


def _left(record: MixtureRecord, use: InputUse) -> str:
    tokens = round(use.available - use.tokens)
    amount = counted(tokens, "token") if use.is_exact else f"about {float(f'{tokens:.2g}'):,.0f} tokens"
    return f"{1 - record.epochs:.1%} of {record.input} ({amount})"


def unsampled_warning(files: Sequence[InputFile], sources_used: set[str]) -> list[str]:
    """For a test shard under plain --shuffle, which takes its documents from the first files that it opens."""
    names = list(dict.fromkeys(file.name for file in files if file.size and not file.left_out))
    if not (unused := [name for name in names if name not in sources_used]):
        return []
    return [
        f"This test shard leaves out {len(unused):,} of the {counted(len(names), 'input file')}: {some_of(unused)}. "
        "--shuffle only mixes the documents within a window. For a fair sample of them all, give --global-shuffle."
    ]
