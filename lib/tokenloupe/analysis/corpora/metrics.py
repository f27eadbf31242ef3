"""The figures for one tokenizer on one group of documents. docs/comparing.md has the formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tokenloupe.analysis.corpora.batch import Counts
from tokenloupe.analysis.corpora.histograms import Histogram

RENYI_ALPHA = 2.5
RATE_BYTES = 1000
HARM_LIMIT = 0.001  # above this share of lost and changed bytes, a score is flagged and never the best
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
    "changed_share": Metric(
        "Changed text", "The share of bytes that come back otherwise: case, accents, width, whitespace.", "lower", ".2%"
    ),
    "premium": Metric("Premium", "Tokens, as a multiple of the baseline's. For parallel text.", "lower", ".2f"),
    "window_characters": Metric(
        "Characters in the window", "How much of this text fits the context window.", "higher", ",.0f"
    ),
    "fit_documents": Metric(
        "Documents that fit", "The share of documents that fit the context window whole.", "higher", ".1%"
    ),
    "fit_text": Metric("Text in those that fit", "The share of bytes that are in those documents.", "higher", ".1%"),
    "fit_truncated": Metric(
        "Kept if cut to fit", "The share of tokens left if each document is cut at the window.", "higher", ".1%"
    ),
    "cost": Metric("Cost", "Of this text, at the price given for a million tokens.", "lower", ",.4f"),
    "characters_per_price": Metric(
        "Characters for 1.00", "How much of this text one unit of money buys.", "higher", ",.0f"
    ),
}
COUNTED = (
    *("documents", "bytes", "characters", "words", "unspaced"),
    *("tokens", "whole_words", "split_characters", "lost", "changed", "changed_whitespace"),
)


@dataclass(slots=True)
class Usage:
    """What one tokenizer did with some documents."""

    totals: Counts  # in the order of COUNTED
    ids: Histogram
    lengths: Histogram  # documents, by their length in tokens
    bytes_by_length: Histogram
    rates: Histogram  # documents that are not empty, by their tokens for RATE_BYTES

    def __getitem__(self, name: str) -> int:
        return int(self.totals[COUNTED.index(name)])

    @property
    def has_spaces(self) -> bool:
        return self["unspaced"] <= _UNSPACED_LIMIT * self["characters"]

    @property
    def harms_text(self) -> bool:
        return self["lost"] + self["changed"] > HARM_LIMIT * self["bytes"]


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
    entropy = np.log(((usage.ids.counts / tokens) ** RENYI_ALPHA).sum()) / (1 - RENYI_ALPHA) if tokens else None
    return {name: usage[name] for name in ("documents", "bytes", "characters", "tokens", "lost")} | {
        "bytes_per_token": _ratio(usage["bytes"], tokens),
        "characters_per_token": _ratio(characters, tokens),
        **word_figures(usage),
        "vocabulary_use": len(usage.ids.values) / vocabulary_size,
        "renyi_seen": _ratio(entropy, np.log(max(len(usage.ids.values), 1))),
        "renyi_vocabulary": _ratio(entropy, np.log(vocabulary_size)),
        "split_characters": _ratio(usage["split_characters"], characters),
        "lost_share": _ratio(usage["lost"], usage["bytes"]) or 0.0,
        "premium": _ratio(tokens, baseline["tokens"]) if baseline else None,
        "window_characters": _ratio(window * characters, tokens) if window else None,
        "cost": None if price is None else tokens * price / 1e6,
        "characters_per_price": _ratio(characters * 1e6, tokens * price) if price else None,
        "changed": usage["changed"],
        "changed_share": _ratio(usage["changed"], usage["bytes"]) or 0.0,
        **(_fit(usage, window) if window else dict.fromkeys(("fit_documents", "fit_text", "fit_truncated"))),
    }


def _fit(usage: Usage, window: int) -> dict[str, float | None]:
    window = min(window, usage["tokens"])  # so that any number fits NumPy's integers
    kept = int(np.minimum(usage.lengths.values, window) @ usage.lengths.counts)
    return {
        "fit_documents": _ratio(usage.lengths.up_to(window), usage["documents"]),
        "fit_text": _ratio(usage.bytes_by_length.up_to(window), usage["bytes"]),
        "fit_truncated": _ratio(kept, usage["tokens"]),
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
