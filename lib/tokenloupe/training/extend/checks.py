"""What must hold of an extended tokenizer before it is saved."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted, quoted_token
from tokenloupe.training.extend.own_tokens import OwnTokens


def check_old_ids(base: Tokenizer, extended: Tokenizer) -> None:
    """Every old id stands for the same bytes, and has the same role."""
    old, new = base.vocabulary, extended.vocabulary
    for token_id in old.ids.tolist():
        if token_id not in new or new.token_bytes[token_id] != old.token_bytes[token_id]:
            raise _cannot_keep(base, f"id {token_id}, which is {quoted_token(old.spelling(token_id))}")
    for text, token_id in base.special_tokens.items():
        if extended.special_tokens.get(text) != token_id:
            raise _cannot_keep(base, f"the special token {quoted(text)}")
    for role, was, now in (("BOS", base.bos_id, extended.bos_id), ("EOS", base.eos_id, extended.eos_id)):
        if was not in (None, now):
            raise _cannot_keep(base, f"its {role}")
    if (base.added_before, base.added_after) != (extended.added_before, extended.added_after):
        raise _cannot_keep(base, "the tokens that it puts around a text")


def check_own_tokens(extended: Tokenizer, own: OwnTokens) -> None:
    for word in own.merged:
        if len(extended.encode(word)) != 1:
            raise InputError(f"No new merge can make one token of {quoted(word)}. Leave it out of --word.")
    for token_id, (text, special) in enumerate(own.whole, len(extended) - len(own.whole)):
        typed = text.replace(WORD_MARK, " ") if extended.engine == "sentencepiece" and not special else text
        if token_id not in extended.encode(typed, parse_special=special):
            raise InputError(
                f"No text would give the token {quoted(typed)}: once normalized, it is empty or another token. "
                f"Leave it out of {'--special' if special else '--word'}."
            )
        if special and extended.decode([token_id]).strip() != text.strip():
            raise InputError(f"The decoder would garble {quoted(text)}. Give --special a spelling in ASCII.")


def _cannot_keep(base: Tokenizer, what: str) -> InputError:
    return InputError(
        f"The files of an extended {base.name} cannot keep {what}, so nothing was saved. Give --base its "
        "tokenizer.json, which `tokenloupe convert` can write."
    )
