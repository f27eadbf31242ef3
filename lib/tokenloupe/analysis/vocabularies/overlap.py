"""What two vocabularies share, and what changed from one to the other."""

from dataclasses import dataclass

from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.engines.tokenizer import Tokenizer

HOW_TOKENS_ARE_MATCHED = (
    "Tokens are matched by the bytes that they stand for. A word-start mark (Ġ, ▁, or WordPiece's lack of ##) "
    "counts as a space. Case is never folded, so a lower-casing tokenizer shares only lower-case tokens."
)


def shared_count(a: Tokenizer, b: Tokenizer) -> int:
    """Distinct byte strings of ordinary tokens."""
    fewer, more = sorted((a.vocabulary.id_by_bytes, b.vocabulary.id_by_bytes), key=len)
    return sum(map(more.__contains__, fewer))


@dataclass(frozen=True)
class Difference:
    """From `a` to `b`, special tokens included. The lists hold ids, in order."""

    same: list[int]  # the same token under the same id
    renumbered: list[tuple[int, int]]
    removed: list[int]  # in a
    added: list[int]  # in b
    settings: dict[str, tuple[str, str]]  # the lines of the fact sheets that differ


def difference(a: Tokenizer, b: Tokenizer) -> Difference:
    old, new = _by_identity(a), _by_identity(b)
    pairs = sorted((old[key], new[key]) for key in old.keys() & new.keys())
    before, after = fact_sheet(a), fact_sheet(b)
    return Difference(
        same=[one for one, other in pairs if one == other],
        renumbered=[(one, other) for one, other in pairs if one != other],
        removed=sorted(old[key] for key in old.keys() - new.keys()),
        added=sorted(new[key] for key in new.keys() - old.keys()),
        settings={name: (before[name], after[name]) for name in before if before[name] != after[name]},
    )


def _by_identity(tokenizer: Tokenizer) -> dict[object, int]:
    """Every entry: ordinary ones by their bytes, the duplicates of those by spelling too, special ones by text."""
    vocabulary = tokenizer.vocabulary
    identities: dict[object, int] = {**vocabulary.id_by_bytes}  # type: ignore[dict-item]
    for token_id in set(vocabulary.ordinary_ids.tolist()).difference(identities.values()):
        identities[vocabulary.token_bytes[token_id], vocabulary.spelling(token_id)] = token_id
    identities.update(tokenizer.special_tokens.items())
    return identities
