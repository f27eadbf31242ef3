"""One token of a split, explained."""

from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from tokenloupe.analysis.explain import methods
from tokenloupe.analysis.explain.drawing import explanation_html
from tokenloupe.analysis.explain.methods import Match, Merge, Segmentation
from tokenloupe.analysis.explain.words import context_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.spelling import from_byte_piece
from tokenloupe.core.split import Split
from tokenloupe.core.vocabulary import Kind, show_bytes

_WORD_TOKENS_SHOWN = 12
_REASONS = {
    Kind.ADDED: "The model puts this token around every text. It comes from no input.",
    Kind.SPECIAL: "This is a special token. Its spelling was found in the text before anything else was done.",
    Kind.UNKNOWN: "The vocabulary has no piece for this text, so it became the unknown token, and the text is lost.",
}


@dataclass(frozen=True)
class Explanation:
    """Why a token was cut as it was, with the steps that led to it."""

    index: int
    id: int
    piece: str
    reason: str
    text: str = ""  # the input around the token
    normalized: str = ""
    words: list[str] = field(default_factory=list)  # after pre-tokenization
    word: int = 0  # which of them holds the token
    place: int = 0  # which of that word's tokens it is, in the lists below
    merges: list[Merge] = field(default_factory=list)  # for BPE, a tree for each of the word's tokens
    segmentations: list[Segmentation] = field(default_factory=list)  # for unigram
    matches: list[Match] = field(default_factory=list)  # for WordPiece

    def to_json(self) -> dict[str, Any]:
        """What `tokenloupe explain --json` prints."""
        return msgspec.json.decode(msgspec.json.encode(self), type=dict[str, Any])

    def _repr_html_(self) -> str:
        return explanation_html(self)


def explain(split: Split, index: int) -> Explanation:
    """Why the token at `index` was cut as it was."""
    if not 0 <= index < len(split):
        raise InputError(f"There is no token {index}: {split.tokenizer.name} gives {len(split):,}, numbered from 0.")
    tokenizer, vocabulary = split.tokenizer, split.tokenizer.vocabulary
    token_id, kind = int(split.ids[index]), Kind(split.kinds[index])
    found = Explanation(index, token_id, show_bytes(vocabulary.token_bytes[token_id]), _REASONS.get(kind, ""))
    if kind in (Kind.ADDED, Kind.SPECIAL):
        return found

    text, normalized, words = context_of(split, index)
    spelled = [show_bytes(b"".join(vocabulary.token_bytes[split.ids[each]] for each in word)) for word in words]
    own = next(place for place, word in enumerate(words) if index in word)
    found = replace(found, text=text, normalized=normalized, words=spelled, word=own)
    if kind == Kind.UNKNOWN:
        return found
    if _is_fallback(split, index):
        return replace(found, reason="The vocabulary has no piece for this character, so it is spelled in bytes.")

    word = words[own] if tokenizer.algorithm == "WordPiece" else _plain_run(split, index, words[own])
    ids, found = split.ids[word.start : word.stop].tolist(), replace(found, place=index - word.start)
    pieces = list(map(vocabulary.spelling, ids))
    if tokenizer.algorithm.endswith("BPE"):
        trees = [methods.merge_tree(tokenizer, each) for each in ids]
        return replace(found, merges=trees, reason=_merge_reason(trees[found.place], split, token_id, len(trees)))
    if tokenizer.algorithm.endswith("unigram"):
        rivals = methods.rival_segmentations(tokenizer, pieces)
        tie = any(abs(each.total - rivals[0].total) < 1e-4 for each in rivals[1:])
        reason = "Of all the ways to cut this word, this one has the highest sum of scores."
        if tie:
            reason += " Another ties with it, so rounding decides."
        return replace(found, segmentations=rivals, reason=reason)
    if tokenizer.algorithm.endswith("WordPiece"):
        reason = "From the left of the word, the longest piece that the vocabulary has is taken each time."
        return replace(found, matches=methods.longest_matches(tokenizer, pieces), reason=reason)
    return replace(found, reason="It is looked up whole in the vocabulary.")


def _is_fallback(split: Split, index: int) -> bool:
    vocabulary, token_id = split.tokenizer.vocabulary, int(split.ids[index])
    return from_byte_piece(vocabulary.spelling(token_id)) == vocabulary.token_bytes[token_id]


def _plain_run(split: Split, index: int, word: range) -> range:
    """The part of the word around a token that has no unknown or fallback token, and is short enough to show."""

    def is_plain(each: int) -> bool:
        near = each in word and abs(each - index) <= _WORD_TOKENS_SHOWN // 2
        return near and split.kinds[each] != Kind.UNKNOWN and not _is_fallback(split, each)

    first = last = index
    while is_plain(first - 1):
        first -= 1
    while is_plain(last + 1):
        last += 1
    return range(first, last + 1)


def _merge_reason(tree: Merge, split: Split, token_id: int, word_tokens: int) -> str:
    stopped = " No merge joins it to its neighbours in the word." if word_tokens > 1 else ""
    if tree.parts:
        return f"Neighbouring pieces were merged, lowest rank first.{stopped}"
    is_bytes = split.tokenizer.algorithm.startswith("byte-level")
    if (split.tokenizer.vocabulary.lengths[token_id] if is_bytes else len(tree.piece)) == 1:
        return f"It is a single {'byte' if is_bytes else 'character'}, where merging starts.{stopped}"
    return "It was found whole in the vocabulary. Merges do not reach it."
