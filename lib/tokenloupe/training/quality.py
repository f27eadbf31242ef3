"""Was it any good? Compression and loss on held-out text, and compression against vocabulary size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses, LossFinder
from tokenloupe.training.options import TooSmallError
from tokenloupe.training.run import TrainingRun, train_sample

_BATCH_BYTES = 4_000_000


class Score(NamedTuple):
    """How well a tokenizer of one size compresses text, and how much it loses."""

    vocab_size: int
    bytes_per_token: float
    lost_share: float  # of the bytes


class FileScore(NamedTuple):
    """How well the new tokenizer compresses the text that was held out of one file."""

    source: str
    bytes: int
    tokens: int
    bytes_per_token: float
    lost_share: float  # of the bytes


def held_out_texts(result: TrainingRun) -> list[str]:
    """Without the delimiter, which only marks cuts."""
    return list(_without_delimiter(result.sample.held_out, result))


def _without_delimiter(texts: Iterable[str], result: TrainingRun) -> Iterator[str]:
    delimiter = result.record.options.delimiter
    return (text.replace(delimiter, "") if delimiter else text for text in texts)


def loss_warnings(result: TrainingRun, on_stage: Callable[[str], object] = lambda stage: None) -> list[str]:
    """What the new tokenizer loses of its own sample, and of the held-out text. Both are passages, in no order."""
    finder, found = LossFinder(result.tokenizer), []
    if finder.is_lossless:
        return []
    on_stage("Looking for lost text")
    encoder = BulkEncoder(result.tokenizer)
    for noun, passages in (("training passage", result.sample.texts), ("held-out passage", result.sample.held_out)):
        losses = Losses()
        for batch in batched((Document("", text, "") for text in _without_delimiter(passages, result)), _BATCH_BYTES):
            texts = [passage.text for passage in batch]
            if lossy := finder.lossy(texts, encoder.encode(texts)):
                first = texts[lossy[0]]
                finder.note(losses, first, f"the one that starts {quoted(first, 40)}", len(lossy))
        found += losses.warnings("The new tokenizer", noun)
    return found


def score(tokenizer: Tokenizer, texts: Sequence[str]) -> Score:
    """Measures a tokenizer on held-out texts."""
    if not (size := sum(map(utf8_size, texts))):
        raise InputError("No text was held out to judge by. Raise the held-out share, or give more text.")
    tokens, lost = _tokens_and_lost_bytes(tokenizer, texts)
    return Score(len(tokenizer.vocabulary), size / max(tokens, 1), lost / size)


def file_scores(result: TrainingRun) -> list[FileScore]:
    """At the size reached, for each file of which some text was held out."""
    rows = []
    for source, passages in result.sample.held_out_by_source.items():
        texts = list(_without_delimiter(passages, result))
        if size := sum(map(utf8_size, texts)):
            tokens, lost = _tokens_and_lost_bytes(result.tokenizer, texts)
            rows.append(FileScore(source, size, tokens, size / max(tokens, 1), lost / size))
    return rows


def unscored_files_note(result: TrainingRun, rows: Sequence[FileScore]) -> str | None:
    """Says which files have no row among the `file_scores`."""
    missing = sorted(result.sample.by_source.keys() - {row.source for row in rows})
    if not (rows and missing):
        return None
    return f"No text was held out of {counted(len(missing), 'file')}, such as {missing[0]}, so there is no score there."


def _tokens_and_lost_bytes(tokenizer: Tokenizer, texts: Sequence[str]) -> tuple[int, int]:
    counts = [(len(split), split.lost_bytes) for split in map(tokenizer.split, texts)]
    return sum(tokens for tokens, _ in counts), sum(lost for _, lost in counts)


def sweep(
    result: TrainingRun, sizes: Sequence[int], on_stage: Callable[[str], object] = lambda stage: None
) -> list[Score]:
    """Scores at smaller sizes and at the one reached. Sizes under the model's minimum are left out."""
    texts, options = held_out_texts(result), result.record.options
    on_stage("Scoring the held-out text")
    own = score(result.tokenizer, texts)
    smaller = sorted({size for size in sizes if size < own.vocab_size})
    if not smaller:
        return [own]
    if options.model == "bpe":
        return [*_undoing_merges(result.tokenizer, texts, smaller, own), own]
    scores = []
    for size in smaller:
        on_stage(f"Training again, for {size:,} tokens")
        try:
            _, tokenizer = train_sample(result.sample, msgspec.structs.replace(options, vocab_size=size), result.cut)
        except TooSmallError:
            continue
        scores.append(score(tokenizer, texts))
    return [*scores, own]


def _undoing_merges(tokenizer: Tokenizer, texts: Sequence[str], sizes: list[int], own: Score) -> list[Score]:
    """A smaller BPE is this one without its last merges, and undoing a merge turns each of its tokens into two."""
    merges = sorted(tokenizer.merge_rules().merges.items(), key=lambda merge: merge[1], reverse=True)
    counts = np.bincount(BulkEncoder(tokenizer).encode(texts).ids, minlength=own.vocab_size).tolist()
    tokens, size = sum(counts), sum(map(utf8_size, texts))
    tokens_at = {}
    for undone, ((left, right), (_, merged)) in enumerate(merges, 1):
        count = counts[merged]
        counts[left] += count
        counts[right] += count
        tokens_at[own.vocab_size - undone] = tokens = tokens + count
    return [Score(each, size / tokens_at[each], own.lost_share) for each in sizes if each in tokens_at]
