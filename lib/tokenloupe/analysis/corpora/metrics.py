"""The figures for one tokenizer on one group of documents. docs/comparing.md has the formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

RENYI_ALPHA = 2.5
LOSS_LIMIT = 0.001  # above this share of lost bytes, a score is flagged and never the best
_UNSPACED_LIMIT = 0.2


class Metric(NamedTuple):
    """How one figure is labelled, explained, ranked and printed."""

    label: str
    meaning: str
    better: Literal["higher", "lower"] | None
    format: str


METRICS = {
    "tokens": Metric("Tokens", "Tokens in the text, without those that the model adds.", "lower", ",d"),
    "bytes_per_token": Metric(
        "Bytes per token", "UTF-8 bytes of text that a token holds, on average.", "higher", ".2f"
    ),
    "characters_per_token": Metric(
        "Characters per token", "Code points that a token holds, on average.", "higher", ".2f"
    ),
    "tokens_per_word": Metric(
        "Tokens per word",
        "Words end at spaces; text without them is left out.",
        "lower",
        ".2f",
    ),
    "whole_words": Metric(
        "Words in one token", "The share of words, with their punctuation, that are not cut.", "higher", ".1%"
    ),
    "vocabulary_use": Metric("Vocabulary used", "The share of the vocabulary that occurs in this text.", None, ".1%"),
    "renyi_seen": Metric(
        "Rényi efficiency, types seen",
        "How evenly the tokens that occur are used (α = 2.5).",
        "higher",
        ".4f",
    ),
    "renyi_vocabulary": Metric(
        "Rényi efficiency, vocabulary", "The same, measured against the whole vocabulary.", "higher", ".4f"
    ),
    "split_characters": Metric(
        "Split characters", "The share of characters that are cut across tokens.", "lower", ".2%"
    ),
    "lost_share": Metric("Lost text", "The share of bytes that became unknown tokens or vanished.", "lower", ".2%"),
    "premium": Metric("Premium", "Tokens, as a multiple of the baseline's. For parallel text.", "lower", ".2f"),
    "window_characters": Metric(
        "Characters in the window", "How much of this text fits the context window.", "higher", ",.0f"
    ),
    "cost": Metric("Cost", "Of this text, at the price given for a million tokens.", "lower", ",.4f"),
    "characters_per_price": Metric(
        "Characters for 1.00", "How much of this text one unit of money buys.", "higher", ",.0f"
    ),
}
COUNTED = ("documents", "bytes", "characters", "words", "unspaced", "tokens", "whole_words", "split_characters", "lost")


@dataclass
class Usage:
    """Running totals. Token counts are sparse, since there may be thousands of small groups."""

    totals: NDArray[np.int64] = field(default_factory=lambda: np.zeros(len(COUNTED), np.int64))
    ids: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))

    def __getitem__(self, name: str) -> int:
        return int(self.totals[COUNTED.index(name)])

    @property
    def has_spaces(self) -> bool:
        return self["unspaced"] <= _UNSPACED_LIMIT * self["characters"]

    @property
    def is_lossy(self) -> bool:
        return self["lost"] > LOSS_LIMIT * self["bytes"]

    @classmethod
    def merged(cls, parts: Sequence["Usage"]) -> "Usage":
        parts = [cls(), *parts]
        ids, places = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([part.counts for part in parts]), len(ids)).astype(np.int64)
        return cls(np.sum([part.totals for part in parts], axis=0), ids, counts)


def figures(
    usage: Usage,
    vocabulary_size: int,
    *,
    baseline: Usage | None = None,
    window: int | None = None,
    price: float | None = None,
) -> dict[str, float | None]:
    """Every key of METRICS, and the totals behind them. None where a figure has no meaning."""
    tokens, characters = usage["tokens"], usage["characters"]
    entropy = np.log(((usage.counts / tokens) ** RENYI_ALPHA).sum()) / (1 - RENYI_ALPHA) if tokens else None
    return {name: usage[name] for name in ("documents", "bytes", "characters", "tokens", "lost")} | {
        "bytes_per_token": _ratio(usage["bytes"], tokens),
        "characters_per_token": _ratio(characters, tokens),
        **word_figures(usage),
        "vocabulary_use": len(usage.ids) / vocabulary_size,
        "renyi_seen": _ratio(entropy, np.log(max(len(usage.ids), 1))),
        "renyi_vocabulary": _ratio(entropy, np.log(vocabulary_size)),
        "split_characters": _ratio(usage["split_characters"], characters),
        "lost_share": _ratio(usage["lost"], usage["bytes"]) or 0.0,
        "premium": _ratio(tokens, baseline["tokens"]) if baseline else None,
        "window_characters": _ratio(window * characters, tokens) if window else None,
        "cost": tokens * price / 1e6 if price else None,
        "characters_per_price": _ratio(characters * 1e6, tokens * price) if price else None,
    }


def word_figures(usage: Usage) -> dict[str, float | None]:
    """Tokens per word and the share of whole words; None for text that puts no spaces between words."""
    words = usage["words"] if usage.has_spaces else 0
    return {"tokens_per_word": _ratio(usage["tokens"], words), "whole_words": _ratio(usage["whole_words"], words)}


def gini(values: Sequence[float]) -> float | None:
    """0 when all are equal, and towards 1 as one outweighs the rest."""
    ordered, count = np.sort(values), len(values)
    return _ratio(((2 * np.arange(1, count + 1) - count - 1) * ordered).sum(), count * ordered.sum())


def _ratio(top: float | None, bottom: float) -> float | None:
    return float(top / bottom) if top is not None and bottom else None
