"""Comparing by what they do: how added tokens are found in a text, and how ids are decoded."""

from collections.abc import Iterator
from dataclasses import replace

from tokenloupe.analysis.agreement.parts import FINDINGS_KEPT, PartCheck, PartExample
from tokenloupe.analysis.agreement.probing import encoder_of, ids_finding, listed
from tokenloupe.analysis.agreement.sides import IdList
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_CHARACTERS_BEFORE = 20


def check_added_tokens(a: Tokenizer, b: Tokenizer) -> PartCheck:
    """Formats spell the flags differently, so each token is tried beside spaces, inside a word, and in other forms."""
    # A special token that one side lacks is already on the checklist.
    special = [text for text, token_id in a.special_tokens.items() if b.special_tokens.get(text) == token_id]
    ordinary = dict.fromkeys([*a._added_texts(False), *b._added_texts(False)])
    tokens = dict.fromkeys(ordinary, False) | dict.fromkeys(special, True)
    findings = [found for text, parses in tokens.items() if (found := _found_otherwise(a, b, text, parses))]
    total = counted(len(tokens), "added or special token")
    if findings:
        summary = f"A difference in how {len(findings):,} of {total} are found, or in the whitespace that they take."
    else:
        summary = f"{total}, found alike beside spaces and inside words." if tokens else "There are none to compare."
    return PartCheck.of("added tokens", summary, len(tokens), len(findings), findings)


def _found_otherwise(a: Tokenizer, b: Tokenizer, token: str, parse_special: bool) -> PartExample | None:
    one, other = (encoder_of(each, parse_special=parse_special) for each in (a, b))
    texts = [token, f"a{token}b", f"a {token} b", f"a\n{token}\nb", f" {token}  {token} ", f"a.{token}.b"]
    # Only a token that is matched after normalizing is found in these.
    respelled = {
        token.swapcase(): "in the other case",
        token.translate(_FULL_WIDTH): "in full-width characters",
        f"{token}\u0338": "before a combining slash",
        f"{token}\u0301": "before a combining accent",
    }
    own_ids = {*(one(token) or [])[-1:], *(other(token) or [])[-1:]}
    for text in [*texts, *respelled]:
        ours, theirs = one(text), other(text)
        if ours != theirs and (text in texts or own_ids & {*(ours or []), *(theirs or [])}):
            found = ids_finding(text, a, ours, b, theirs, parse_special=parse_special)
            return found if text in texts else replace(found, subject=f"{quoted(token)} {respelled[text]}")
    return None


def check_decoding(a: Tokenizer, b: Tokenizer, rows: list[IdList], differing_ids: set[int]) -> PartCheck:
    """On the ids of the probes. Those with an id that means something else on the other side are left out."""
    control = {*a.special_tokens.values(), *b.special_tokens.values()}
    plain = [row if control.isdisjoint(row) else [i for i in row if i not in control] for row in rows]
    tried, wrong = 0, []
    for row in [*plain, *_with_special_tokens(a)]:
        if row and differing_ids.isdisjoint(row):
            tried += 1
            if _decodes_otherwise(a, b, row, control):
                wrong.append(row)
    if not tried:
        return PartCheck("decoding", "not checked", "Too few ids stand for the same bytes on both sides.")
    examples = []
    for row in wrong[:FINDINGS_KEPT]:
        shortest = next((run for run in _short_runs(a, row) if _decodes_otherwise(a, b, run, control)), row)
        ours, theirs = _decoded(a, shortest), _decoded(b, shortest)
        text = a.vocabulary.bytes_of(shortest).decode(errors="replace")
        examples.append(PartExample(listed(a, shortest), *around_difference(ours, theirs), text, parse_special=True))
    lists = f"{counted(tried, 'list')} of ids"
    summary = f"The text differs for {len(wrong):,} of {lists}." if wrong else f"The same text for {lists}."
    return PartCheck.of("decoding", summary, tried, len(wrong), examples)


def _with_special_tokens(tokenizer: Tokenizer) -> Iterator[IdList]:
    word = encoder_of(tokenizer)("a") or []
    return ([*word, token_id, *word] for token_id in tokenizer.special_tokens.values())


def _decoded(tokenizer: Tokenizer, ids: IdList) -> str:
    try:
        return tokenizer.decode(ids)
    except InputError as error:
        return str(error)


def _decodes_otherwise(a: Tokenizer, b: Tokenizer, ids: IdList, control: set[int]) -> bool:
    ours, theirs = _decoded(a, ids), _decoded(b, ids)
    if ours != theirs and a.engine != b.engine and not control.isdisjoint(ids):
        # SentencePiece decodes a control token to nothing, so no file says which spaces go beside its name.
        return ours.replace(" ", "") != theirs.replace(" ", "")
    return ours != theirs


def _short_runs(tokenizer: Tokenizer, ids: IdList) -> Iterator[IdList]:
    """Those that spell whole characters."""
    for size in range(1, 5):
        for start in range(len(ids) - size + 1):
            run = ids[start : start + size]
            if "\ufffd" not in tokenizer.vocabulary.bytes_of(run).decode(errors="replace"):
                yield run


def around_difference(ours: str, theirs: str) -> tuple[str, str]:
    """Each text in quotes, from a little before they part."""
    pairs = enumerate(zip(ours, theirs, strict=False))
    place = next((place for place, (one, other) in pairs if one != other), min(len(ours), len(theirs)))
    start = max(place - _CHARACTERS_BEFORE, 0)
    cut = "…" if start else ""
    return cut + quoted(ours[start:]), cut + quoted(theirs[start:])
