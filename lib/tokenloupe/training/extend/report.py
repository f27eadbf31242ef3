"""What an extension gained, and what held it back."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tokenloupe.core import regexes
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.training.extend.growing import Grown, built
from tokenloupe.training.extend.model import BaseModel
from tokenloupe.training.gain import Gain, changed_share, gains, reference_text
from tokenloupe.training.sample import TrainingSample

_CURVE_CHARACTERS = 200_000
_CURVE_SHARES = (1 / 16, 1 / 4, 1 / 2)
_NEAR_THE_FLOOR = 1.5  # tokens for each word
_FINER_PATTERN = 1.3  # words for each of o200k's


class NewToken(NamedTuple):
    id: int
    token: str  # its text, with bytes that make no character escaped
    base_ids: list[int]


class CurvePoint(NamedTuple):
    """The tokens that one bounded text takes, with only the first `added` of the new pieces."""

    added: int
    vocab_size: int
    tokens: int
    saved_share: float


class Extension(msgspec.Struct):
    """Gains and the curve are measured on the held-out text if there is any, and else on the text learned from."""

    base: str
    base_vocab_size: int
    tokens: list[NewToken]
    gains: list[Gain]
    on_held_out: bool
    reference_changed_share: float  # of the tokens of an English text
    curve: list[CurvePoint]

    @property
    def measured_on(self) -> str:
        return "held-out text" if self.on_held_out else "training text"

    def to_json(self) -> dict[str, object]:
        return {
            "base": self.base,
            "base_vocab_size": self.base_vocab_size,
            "added": len(self.tokens),
            "gains": [row._asdict() for row in self.gains],
            "gains_on": self.measured_on,
            "reference_changed_share": self.reference_changed_share,
            "curve": [point._asdict() for point in self.curve],
        }


def measure(
    base: Tokenizer, model: BaseModel, grown: Grown, tokens: list[NewToken], sample: TrainingSample
) -> Extension:
    rows = gains(base, grown.tokenizer, sample.held_out_by_source or sample.by_source)
    changed = changed_share(base, grown.tokenizer, [reference_text()])
    curve = _curve(base, model, grown, _bounded(sample.held_out or sample.texts))
    return Extension(base.name, len(base.vocabulary), tokens, rows, bool(sample.held_out), changed, curve)


def pattern_limits(model: BaseModel, extended: Tokenizer, sample: TrainingSample) -> list[str]:
    """A note if the words of some files are nearly one token each, and another pattern would make far fewer words."""
    if not model.is_byte_level:
        return []
    limited = []
    for source, passages in sample.by_source.items():
        texts = _bounded(passages, _CURVE_CHARACTERS // min(len(sample.by_source), 100))
        words, tokens = model.count_words(texts).total(), _count(extended, texts)
        wider = sum(len(regexes.spans(PATTERNS["o200k"], text)) for text in texts)
        if 0 < _FINER_PATTERN * wider <= words and tokens <= _NEAR_THE_FLOOR * words:
            limited.append((words / max(tokens, 1), words / wider, source))
    if not limited:
        return []
    floor, finer, source = max(limited)
    others = f" The same holds for {len(limited) - 1:,} more of the inputs." if limited[1:] else ""
    return [
        f"The split pattern of {model.tokenizer.name} limits the gain. It cuts {source} into {finer:.1f} times as many "
        f"parts as o200k's pattern does, and no token can cross a cut, so more tokens could save at most "
        f"{max(1 - floor, 0):.0%} more.{others} Choose a base with o200k's pattern, or train anew with it."
    ]


def _curve(base: Tokenizer, model: BaseModel, grown: Grown, texts: list[str]) -> list[CurvePoint]:
    if not (before := _count(base, texts)):
        return []
    counts = {0: before, len(grown.tokenizer.vocabulary) - len(base.vocabulary): _count(grown.tokenizer, texts)}
    for size in {int(share * len(grown.pieces)) for share in _CURVE_SHARES} - set(counts):
        counts[size] = _count(built(model, grown.pieces[:size], [], grown.total_uses, base.name)[1], texts)
    return [
        CurvePoint(size, len(base.vocabulary) + size, counts[size], 1 - counts[size] / before)
        for size in sorted(counts)
    ]


def _count(tokenizer: Tokenizer, texts: Sequence[str]) -> int:
    return sum(len(tokenizer.encode(text)) for text in texts)


def _bounded(passages: Sequence[str], characters: int = _CURVE_CHARACTERS) -> list[str]:
    """The first passages, which are in a seeded order."""
    taken = []
    for passage in passages:
        taken.append(passage[:characters])
        if (characters := characters - len(passage)) <= 0:
            break
    return taken
