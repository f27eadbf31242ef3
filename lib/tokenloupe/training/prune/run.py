"""A pruning run from start to finish."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.reading import Reading
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.formats import build, rank_file_writer, tokenizer_json_writer
from tokenloupe.loading import catalog
from tokenloupe.training.gain import Gain, changed_share, reference_text
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.prune import record
from tokenloupe.training.prune.choice import best_order
from tokenloupe.training.prune.corpus import SpooledCorpus
from tokenloupe.training.prune.options import PruneDestination, PruneOptions
from tokenloupe.training.prune.outcome import PruneOutcome, RemovedToken, SizeCost
from tokenloupe.training.prune.plan import Pruned, Pruner
from tokenloupe.training.prune.proof import prove
from tokenloupe.training.prune.record import PruningRecord
from tokenloupe.training.sample import take_sample
from tokenloupe.workspace.digests import digest_of, digests_of
from tokenloupe.workspace.result_folder import check_free, result_folder, save_folder
from tokenloupe.workspace.stored import encode_stored

_SAMPLE = TrainOptions(sample_size=200_000)  # for the curve and the proof
_LIBRARIES = ("tokenloupe", "tokenizers", "sentencepiece", "tiktoken")


def prune_as_asked(
    tokenizer: Tokenizer, reading: Reading, options: PruneOptions, destination: PruneDestination
) -> PruneOutcome:
    """Whatever can be refused is, before a document is read. Nothing is saved until the result has been checked."""
    if (size := options.vocab_size) is None:
        raise InputError(f"Give --vocab-size: how many of the {len(tokenizer.vocabulary):,} tokens to keep.")
    folder, progress = result_folder(destination.out, destination.name, catalog.entries()), reading.progress
    if not (folder.expanduser() / record.NAME).is_file():
        check_free(folder)
    progress("Reading the vocabulary", 0, 0)
    pruner = Pruner(tokenizer)
    pruner.check_size(size)

    with tempfile.TemporaryFile() as file:
        corpus = SpooledCorpus(reading.documents(), file)
        before = corpus.uses(tokenizer, "Counting tokens", progress)
        if not any(document.text.strip() for batch in corpus.batches() for document in batch):
            raise InputError("There is no text to choose the tokens by: every document is empty.")
        sample = take_sample(chain.from_iterable(corpus.batches()), _SAMPLE)
        progress("Choosing tokens", 0, 0)
        order = best_order(pruner.pieces, tokenizer.vocabulary, before.by_id)
        result = pruner.pruned(order, size, os.fspath(folder))
        progress("Checking the result", 0, 0)
        prove(tokenizer, result.tokenizer, result.old_ids, sample.texts)
        after = corpus.uses(result.tokenizer, "Counting again", progress)
    result, warnings = _for_transformers(tokenizer, result, sample.texts)
    curve = _curve(pruner, order, result, sample.texts, progress)

    files = result.files | {record.ID_MAP: msgspec.json.encode(result.old_ids) + b"\n"}
    described = PruningRecord(
        vocab_size=size,
        options=options,
        base=tokenizer.name,
        base_sha256=digest_of(tokenizer.source.data),
        base_vocab_size=pruner.size,
        inputs=sorted(file.name for file in reading.files),
        reading=reading.options,
        corpus_sha256=sample.corpus_sha256,
        corpus_documents=sample.corpus_documents,
        corpus_bytes=sample.corpus_bytes,
        versions={name: version(name) for name in _LIBRARIES},
        files=digests_of(files),
    )
    _save_once(folder.expanduser(), files | {record.NAME: encode_stored(described)})
    gains = [
        Gain(source, length, before.by_source[source], after.by_source[source])
        for source, length in corpus.bytes_by_source.items()
    ]
    gone = sorted(order[: pruner.size - size], key=lambda each: (-before.by_id[each], each))
    removed = [RemovedToken(each, tokenizer.vocabulary.spelling(each), before.by_id[each]) for each in gone]
    notes = list(_notes(after.by_id, pruner.minimum))
    changed = changed_share(tokenizer, result.tokenizer, [reference_text()], result.old_ids)
    return PruneOutcome(
        folder,
        result.tokenizer,
        described,
        result.old_ids,
        pruner.minimum,
        gains,
        curve,
        removed,
        notes,
        warnings,
        changed,
    )


def _for_transformers(base: Tokenizer, result: Pruned, sample: list[str]) -> tuple[Pruned, list[str]]:
    """AutoTokenizer reads no rank file, so one gets a tokenizer.json beside it, if that passes the same checks."""
    if rank_file_writer.MAIN not in result.files:
        return result, []
    main = tokenizer_json_writer.MAIN
    try:
        files = {main: tokenizer_json_writer.write(result.tokenizer).files[main], **result.files}
        twin = build(Source(result.tokenizer.name, main, files))
        prove(base, twin, result.old_ids, sample)
    except InputError:
        return result, [f"There is no {main}, since it would not give the same ids. AutoTokenizer cannot load this."]
    return Pruned(result.old_ids, files, twin), []


def _save_once(folder: Path, files: dict[str, bytes]) -> None:
    """The same run again finds its own result, and leaves it."""
    is_there = all((folder / name).is_file() and (folder / name).read_bytes() == data for name, data in files.items())
    if not is_there:
        save_folder(folder, files)


def _curve(pruner: Pruner, order: list[int], result: Pruned, texts: list[str], progress: Progress) -> list[SizeCost]:
    """Each size is really made and run, since a removed token also changes how its neighbours are cut."""

    def tokens(tokenizer: Tokenizer) -> int:
        return len(BulkEncoder(tokenizer, fast=False).encode(texts).ids)

    size = len(result.old_ids)
    costs = {size: tokens(result.tokenizer), pruner.size: tokens(pruner.tokenizer)}
    others = {pruner.minimum, size // 4, size // 2, size * 2, size * 4} - costs.keys()
    sizes = sorted(each for each in others if pruner.minimum <= each < pruner.size)
    for done, each in enumerate(sizes):
        progress("Trying other sizes", done, len(sizes))
        costs[each] = tokens(pruner.pruned(order, each).tokenizer)
    full = costs[pruner.size]
    return [SizeCost(each, cost, cost / full - 1 if full else 0.0) for each, cost in sorted(costs.items())]


def _notes(uses: Sequence[int], minimum: int) -> Iterator[str]:
    yield (
        f"The ids are new: {record.ID_MAP} has the old id of each. The model's embedding, its output layer and the "
        "ids in its config must follow."
    )
    if (unused := uses.count(0)) > (len(uses) + minimum) // 2:
        yield f"The corpus does not use {counted(unused, 'token')} that stayed. More text would choose better."
