"""Places where a text can be cut without changing a token: before a lone space between two letters.

That holds only for pipelines in which no step looks across such a space, so any other has no seams.
`chunking.seams` has more such places, which hold for fewer tokenizers. `cuts` asks the normalizer about each place,
which finds far more of them, but is too slow for every keystroke or chunk.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import regex

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.cuts import PLAIN_NORMALIZERS, isolated_pattern
from tokenloupe.engines.huggingface.layout import steps
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer

# Latin, Greek, Cyrillic, Hebrew, Arabic, Devanagari and Hangul letters that every Unicode normal form keeps as letters.
_LETTER = r"[A-Za-z\u03b1-\u03c9\u0410-\u044f\u05d0-\u05ea\u0627-\u063a\u0641-\u064a\u0915-\u0939\uac00-\ud7a3]"
_NEXT_SEAM = regex.compile(f"{_LETTER} {_LETTER}")
_LAST_SEAM = regex.compile(f"(?r){_LETTER} {_LETTER}")
_REACHES_A_SEAM = regex.compile(r"[\p{L}\p{M}](?:[ ▁]|\Z)")
_SPANS_A_SEAM = regex.compile(r"[\p{L}\p{M}][ ▁]")

_WORD_PATTERNS = {pattern for name, pattern in PATTERNS.items() if name != "none"}
_PLAIN_RULES = {"identity", "nfkc", "nmt_nfkc", "nfkc_cf", "nmt_nfkc_cf"}


class Seams(IntEnum):
    """How much a tokenizer's seams promise."""

    NONE = 0
    BEFORE = 1  # the tokens before a seam do not depend on the text after it
    BOTH_SIDES = 2  # nor do those after it depend on the text before


class _Layout(msgspec.Struct):
    """A tokenizer.json without its model, which can take a second to parse."""

    normalizer: dict[str, Any] | None = None
    pre_tokenizer: dict[str, Any] | None = None
    added_tokens: list[dict[str, Any]] | None = None


_known: WeakKeyDictionary[Tokenizer, Seams] = WeakKeyDictionary()


def seams_of(tokenizer: Tokenizer) -> Seams:
    """What can be proved from its pipeline."""
    if tokenizer not in _known:
        _known[tokenizer] = _examine(tokenizer)
    return _known[tokenizer]


def next_seam(text: str, start: int) -> int:
    """The first seam that has both its letters in `text[start:]`; else the text's end."""
    match = _NEXT_SEAM.search(text, start)
    return match.start() + 1 if match else len(text)


def last_seam(text: str, end: int) -> int:
    """The last seam that has both its letters in `text[:end]`; else 0."""
    match = _LAST_SEAM.search(text, 0, end)
    return match.start() + 1 if match else 0


def _examine(tokenizer: Tokenizer) -> Seams:
    if _reach_a_seam([*tokenizer.special_tokens, *tokenizer.ordinary_added]):
        return Seams.NONE
    if isinstance(tokenizer, SentencePieceTokenizer):
        return _of_sentencepiece(tokenizer)
    if isinstance(tokenizer, HuggingFaceTokenizer):
        return _of_layout(msgspec.json.decode(tokenizer.definition, type=_Layout))
    return Seams.BOTH_SIDES if tokenizer.split_pattern in _WORD_PATTERNS else Seams.NONE


def _reach_a_seam(added_tokens: Iterable[str]) -> bool:
    """An added token may span a seam, or end at one, after which the pipeline starts afresh."""
    return any(map(_REACHES_A_SEAM.search, added_tokens))


def _of_sentencepiece(tokenizer: SentencePieceTokenizer) -> Seams:
    normalizer = tokenizer.model.normalizer_spec
    pieces = [entry.piece for entry in tokenizer.model.pieces]
    if (
        tokenizer.algorithm not in ("BPE", "unigram")
        or normalizer.name not in _PLAIN_RULES
        or not normalizer.escape_whitespaces
        or tokenizer.model.trainer_spec.treat_whitespace_as_suffix
        or "▁" not in tokenizer.piece_scores  # unknown characters would fuse across the space
        or _SPANS_A_SEAM.search("\n".join(pieces))
    ):
        return Seams.NONE
    # Its unigram sums scores along the whole text in 32 bits, so earlier text decides how later ties are rounded.
    return Seams.BEFORE if tokenizer.algorithm == "unigram" else Seams.BOTH_SIDES


def _of_layout(layout: _Layout) -> Seams:
    cutting = [step for step in steps(layout.pre_tokenizer) if step.get("type") != "Digits"]
    if (
        any(step.get("type") not in PLAIN_NORMALIZERS for step in steps(layout.normalizer))
        or not (cutting and _cuts_at_seams(cutting[0]))  # later steps, and the model, see one word at a time
        or _reach_a_seam(token["content"] for token in layout.added_tokens or [])
    ):
        return Seams.NONE
    return Seams.BOTH_SIDES


def _cuts_at_seams(step: dict[str, Any]) -> bool:
    match step.get("type"):
        case "BertPreTokenizer" | "Whitespace" | "WhitespaceSplit":
            return True
        case "Metaspace":
            return bool(step.get("split", True))
        case "ByteLevel" | "Split":
            return isolated_pattern(step) in _WORD_PATTERNS
    return False
