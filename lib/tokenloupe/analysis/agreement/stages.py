"""Which stage of tokenizing made two lists of ids differ."""

from typing import NamedTuple

from tokenloupe.analysis.agreement.sides import IdList
from tokenloupe.core.differences import first_difference
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind

STAGES = {
    "normalization": "They change or drop text differently before cutting it.",
    "pre-tokenization": "One joins across a place where the other's split pattern cuts.",
    "merges or scores": "They cut the same word into different pieces. The same pieces in another order usually mean "
    "a tie between unigram scores.",
    "special tokens": "One adds or parses a special token where the other does not.",
    "other ids": "The pieces are the same, under other ids.",
    "unknown": "The other side says only that the ids differ.",
}


class Diagnosis(NamedTuple):
    """The stage at which two lists of ids part, and where."""

    stage: str
    place: int  # in our ids


def diagnose(
    text: str, a: Tokenizer, ours: IdList, b: Tokenizer | None, theirs: IdList | None, *, parse_special: bool
) -> Diagnosis:
    """The ids must differ. With no `b`, theirs are read in `a`'s vocabulary."""
    if theirs is None:
        return Diagnosis("unknown", 0)
    if any(token_id not in (b or a).vocabulary for token_id in set(theirs)) or (
        b is None and _is_shifted(ours, theirs)
    ):
        return Diagnosis("other ids", first_difference(ours, theirs))
    one, other = _pieces(a, ours), _pieces(b or a, theirs)
    if one == other:
        return Diagnosis("other ids", first_difference(ours, theirs))
    place = first_difference(one, other)
    controls = [[piece for piece in pieces if isinstance(piece, str) and piece] for pieces in (one, other)]
    if controls[0] != controls[1]:
        return Diagnosis("special tokens", place)
    if "" in (*one[place : place + 1], *other[place : place + 1]):  # only one has a piece for this text
        known = b"".join(
            piece for piece in one[place : place + 1] + other[place : place + 1] if isinstance(piece, bytes)
        )
        return Diagnosis(
            "merges or scores" if known.strip() and known.strip() in text.encode() else "normalization", place
        )

    # From the first difference, take pieces until both sides are at a cut again.
    rests, ahead, taken = [one, other], [b"", b""], [place, place]
    while not ahead[0] or ahead[0] != ahead[1]:
        shared = min(map(len, ahead))
        ahead = [each[shared:] for each in ahead]
        side = len(ahead[1]) < len(ahead[0])
        piece = rests[side][taken[side]] if taken[side] < len(rests[side]) else ""
        if isinstance(piece, str) or not piece.startswith(ahead[not side][len(ahead[side]) :][: len(piece)]):
            return Diagnosis("normalization", place)
        ahead[side] += piece
        taken[side] += 1
    counts = len(one), len(other)
    del one, other, rests  # which are large, for a long text
    for tokenizer, count, end in zip((a, b), counts, taken, strict=True):
        if tokenizer and _ends_a_word(tokenizer, text, count, range(place, end), parse_special):
            return Diagnosis("pre-tokenization", place)
    return Diagnosis("merges or scores", place)


def _pieces(tokenizer: Tokenizer, ids: IdList) -> list[bytes | str]:
    """Bytes for an ordinary token, text for a special one, and "" for the unknown one."""
    vocabulary = tokenizer.vocabulary
    distinct: dict[int, bytes | str] = {
        token_id: piece if kind <= Kind.PARTIAL else "" if kind == Kind.UNKNOWN else piece.decode()
        for token_id in set(ids)
        for piece, kind in [(vocabulary.token_bytes[token_id], vocabulary.kinds[token_id])]
    }
    return [distinct[token_id] for token_id in ids]


def _is_shifted(ours: IdList, theirs: IdList) -> bool:
    enough = len(ours) == len(theirs) and len(set(ours)) > 2  # fewer could differ alike by chance
    return enough and len({x - y for x, y in zip(ours, theirs, strict=True)}) == 1


def _ends_a_word(tokenizer: Tokenizer, text: str, count: int, tokens: range, parse_special: bool) -> bool:
    """Whether the pre-tokenizer ends a word between two of these tokens, out of `count` with any added ones."""
    words = tokenizer.word_numbers(text, parse_special=parse_special) or []
    added = len(tokenizer.added_before) if count > len(words) else 0
    return len(set(words[max(tokens.start - added, 0) : max(tokens.stop - added, 0)])) > 1
