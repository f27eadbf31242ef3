"""Holds a pruned tokenizer, as loaded from its new files, to what pruning promises."""

from collections.abc import Iterator, Sequence

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted, quoted_token
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.configs.writing import whole_tokens

_BATCH = 20_000
_SAMPLE_WORDS = 20_000


def prove(before: Tokenizer, after: Tokenizer, old_ids: Sequence[int], sample: Sequence[str]) -> None:
    """Refuses a result that breaks a promise."""
    if fault := next(_table_faults(before, after, old_ids), None) or _text_fault(before, after, old_ids, sample):
        raise InputError(
            f"{before.name} cannot be pruned to {len(old_ids):,} tokens safely: {fault}. Nothing was saved. "
            "Try another --vocab-size, or the model's tokenizer.json."
        )


def _table_faults(before: Tokenizer, after: Tokenizer, old_ids: Sequence[int]) -> Iterator[str]:
    old, new = before.vocabulary, after.vocabulary
    if not len(new) == len(after) == len(old_ids):
        yield f"the result has {len(new):,} tokens"
    for new_id, old_id in enumerate(old_ids):
        if new.token_bytes[new_id] != old.token_bytes[old_id] or new.kinds[new_id] != old.kinds[old_id]:
            yield f"the token {quoted_token(old.spelling(old_id))} would change"
    if _whole_tokens(before, range(len(before))) != _whole_tokens(after, old_ids):
        yield "its special or added tokens would change"
    for role in ("bos_id", "eos_id", "unknown_id"):
        if (token_id := getattr(before, role)) is not None and token_id != _old(getattr(after, role), old_ids):
            yield f"its {role} would change"
    for side in ("added_before", "added_after"):
        if list(getattr(before, side)) != [old_ids[each] for each in getattr(after, side)]:
            yield "other tokens would go around a text"
    if named_templates(before.source) != named_templates(after.source):
        yield "its chat template would change"


def _whole_tokens(tokenizer: Tokenizer, old_ids: Sequence[int]) -> dict[str, AddedToken]:
    """Not every file says whether a token is looked for in normalized text. The probes try that."""
    return {
        text: each._replace(id=old_ids[each.id], normalized=False) for text, each in whole_tokens(tokenizer).items()
    }


def _old(token_id: int | None, old_ids: Sequence[int]) -> int | None:
    return None if token_id is None else old_ids[token_id]


def _text_fault(before: Tokenizer, after: Tokenizer, old_ids: Sequence[int], sample: Sequence[str]) -> str | None:
    """A text whose tokens all stay must keep them, and no text may become unknown."""
    kept, texts = set(old_ids), _probes(before, old_ids, sample)
    old, new = (BulkEncoder(each, parse_special=True, fast=False) for each in (before, after))
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        rows = (encoder.encode_to_lists(batch, lambda index: "A test text") for encoder in (old, new))
        for text, was, now in zip(batch, *rows, strict=True):
            if before.unknown_id in was:
                continue
            if after.unknown_id in now:
                return f"{quoted(text)} would become unknown"
            if kept.issuperset(was) and was != [old_ids[each] for each in now]:
                return f"{quoted(text)} would be split otherwise, although all its tokens stay"
    return None


def _probes(tokenizer: Tokenizer, old_ids: Sequence[int], sample: Sequence[str]) -> list[str]:
    """Every token that stays, every character of any token, alone and inside a word, and words of the corpus."""
    pieces = [piece.decode(errors="ignore") for piece in tokenizer.vocabulary.token_bytes]
    characters = sorted(set("".join(pieces)))
    words = list(dict.fromkeys(word[:100] for text in sample for word in text.split()))[:_SAMPLE_WORDS]
    return [
        *(pieces[each] for each in old_ids),
        *characters,
        *(f"a{each}" for each in characters),
        *(f"a {text} a{text}a" for text in whole_tokens(tokenizer)),
        *words,
        *(text.encode(errors="ignore").decode() for text in HARD_CASES.values()),
    ]
