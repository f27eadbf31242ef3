"""Comparing what two tokenizers list: their vocabularies, and their special tokens."""

from collections import Counter
from collections.abc import Iterator

from tokenloupe.analysis.agreement.parts import FINDINGS_KEPT, PartCheck, PartExample
from tokenloupe.analysis.agreement.probing import listed
from tokenloupe.core.source import ROLES
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import counted, quoted, quoted_token


def differing_ids(a: Tokenizer, b: Tokenizer) -> set[int]:
    """The ids that stand for other bytes, or that only one side has."""
    ours, theirs = a.vocabulary, b.vocabulary
    pairs = enumerate(zip(ours.token_bytes, theirs.token_bytes, strict=False))
    return {i for i, (one, other) in pairs if one != other} | (set(ours.ids.tolist()) ^ set(theirs.ids.tolist()))


def check_vocabulary(a: Tokenizer, b: Tokenizer, differing: set[int]) -> PartCheck:
    """A token is its bytes, whatever its spelling."""
    ordinary = {*a.vocabulary.ordinary_ids.tolist(), *b.vocabulary.ordinary_ids.tolist()}
    ids = sorted(differing & ordinary)
    if not ids:
        summary = f"Each id stands for the same bytes, in {counted(len(ordinary), 'ordinary token')}."
        return PartCheck.of("vocabulary", summary, len(ordinary), 0, ())
    in_ours, in_theirs = set(a.vocabulary.ids.tolist()), set(b.vocabulary.ids.tolist())
    ways = Counter(
        f"only in {b.name}" if i not in in_ours else f"only in {a.name}" if i not in in_theirs else "with other bytes"
        for i in ids
    )
    detail = ", ".join(f"{count:,} {way}" for way, count in ways.items())
    examples = []
    for token_id in ids[:FINDINGS_KEPT]:
        pieces = [each.vocabulary.token_bytes[token_id] if token_id in each.vocabulary else None for each in (a, b)]
        ours, theirs = ("no token" if piece is None else quoted_token(show_bytes(piece)) for piece in pieces)
        text = (pieces[0] or pieces[1] or b"").decode(errors="ignore")
        examples.append(PartExample(f"Id {token_id}", ours, theirs, text or None))
    summary = f"A difference in {len(ids):,} of {counted(len(ordinary), 'id')}: {detail}."
    return PartCheck.of("vocabulary", summary, len(ordinary), len(ids), examples)


def check_special_tokens(a: Tokenizer, b: Tokenizer) -> PartCheck:
    """Their ids, their roles, and which are put around a text."""
    texts = list({**a.special_tokens, **b.special_tokens})
    tokens = [
        PartExample(quoted(text), _id_of(a, text), _id_of(b, text), text, parse_special=True)
        for text in texts
        if a.special_tokens.get(text) != b.special_tokens.get(text)
    ]
    roles, unstated = [], []
    for role, ours, theirs in _roles(a, b):
        if ours == theirs:
            continue
        silent = a if ours is None else b if theirs is None else None
        if silent and f"{role.lower()}_token" not in silent.source.config:
            unstated.append(role)  # a rank file, say, has no place for it
        else:
            roles.append(PartExample(f"The {role} token", ours or "none", theirs or "none"))
    around = [
        PartExample(f"Added {where} a text", listed(a, ours), listed(b, theirs), "Hello", add_special=True)
        for where, ours, theirs in (("before", a.added_before, b.added_before), ("after", a.added_after, b.added_after))
        if ours != theirs
    ]
    kinds = (
        (f"{len(tokens):,} of {counted(len(texts), 'special token')}", tokens),
        (counted(len(roles), "role"), roles),
        ("what is added around a text", around),
    )
    if differences := [words for words, found in kinds if found]:
        summary = f"A difference in {', and in '.join(differences)}."
    else:
        summary = f"{counted(len(texts), 'special token')} with the same ids and roles, and the same around a text."
    if unstated:
        summary += f" Not compared, since only one side names it: {', '.join(unstated)}."
    findings = [*tokens[:2], *around, *roles, *tokens[2:]]
    return PartCheck.of("special tokens", summary, len(texts), len(findings), findings)


def _id_of(tokenizer: Tokenizer, text: str) -> str:
    if text in tokenizer.special_tokens:
        return f"id {tokenizer.special_tokens[text]}"
    return "missing" if (found := tokenizer.vocabulary.find(text.encode())) is None else f"ordinary, id {found}"


def _roles(a: Tokenizer, b: Tokenizer) -> Iterator[tuple[str, str | None, str | None]]:
    def holder(tokenizer: Tokenizer, role: str) -> str | None:
        known = {"bos": tokenizer.bos_id, "eos": tokenizer.eos_id, "unk": tokenizer.unknown_id}.get(role)
        text = tokenizer.source.configured_token(role) if known is None else tokenizer.vocabulary.spelling(known)
        return quoted(text, 200) if text else None

    return ((role.upper(), holder(a, role), holder(b, role)) for role in ROLES)
