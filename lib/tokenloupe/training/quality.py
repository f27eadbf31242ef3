"""Was it any good? Compression and loss on held-out text, and compression against vocabulary size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import utf8_size
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.training.options import TooSmallError
from tokenloupe.training.run import TrainingRun, train_sample


class Score(NamedTuple):
    """How well a tokenizer of one size compresses text, and how much it loses."""

    vocab_size: int
    bytes_per_token: float
    lost_share: float  # of the bytes


def held_out_texts(result: TrainingRun) -> list[str]:
    """Without the delimiter, which only marks cuts."""
    delimiter = result.record.options.delimiter
    return [text.replace(delimiter, "") if delimiter else text for text in result.sample.held_out]


def score(tokenizer: Tokenizer, texts: Sequence[str]) -> Score:
    """Measures a tokenizer on held-out texts."""
    if not (size := sum(map(utf8_size, texts))):
        raise InputError("No text was held out to judge by. Raise the held-out share, or give more text.")
    counts = [(len(split), split.lost_bytes) for split in map(tokenizer.split, texts)]
    tokens, lost = map(sum, zip(*counts, strict=True))
    return Score(len(tokenizer.vocabulary), size / max(tokens, 1), lost / size)


def sweep(
    result: TrainingRun, sizes: Sequence[int], on_stage: Callable[[str], object] = lambda stage: None
) -> list[Score]:
    """Scores at smaller sizes and at the one reached. Sizes under the model's minimum are left out."""
    texts, options = held_out_texts(result), result.record.options
    on_stage("Scoring the held-out text")
    own = score(result.tokenizer, texts)
    smaller = sorted({size for size in sizes if size < own.vocab_size})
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
