"""A rank file, a merge list or a tekken.json with the tokens that its configs add."""

from functools import cache

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import Source
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.configs.switches import switches_left_out
from tokenloupe.formats.configs.tokens import Additions, Base


def apply(source: Source, tokenizer: TiktokenTokenizer) -> None:
    @cache
    def pieces() -> dict[int, bytes]:
        return tokenizer.ordinary_pieces()

    base = Base(
        lambda text: tokenizer.ranks.get(text.encode()),
        lambda token_id: show_bytes(pieces()[token_id]) if token_id in pieces() else None,
        cache(lambda: max(pieces()) + 1),
        lambda token_id: token_id not in pieces(),
        allows_gaps=True,
    )
    own = {text: AddedToken(token_id, special=True) for text, token_id in tokenizer.special_tokens.items()}
    additions = Additions(source, base, own, own_is_guessed=True)
    if additions.tokens != own:
        tokenizer.add_tokens(additions.tokens)
    if (bos_id := additions.role_id("bos")) is not None:
        tokenizer.bos_id = bos_id
        tokenizer.added_before = source.added_ids("bos", bos_id, default=bool(tokenizer.added_before))
    if (eos_id := additions.role_id("eos")) is not None:
        tokenizer.eos_id = eos_id
        tokenizer.added_after = source.added_ids("eos", eos_id, default=bool(tokenizer.added_after))
    tokenizer.warnings += [*additions.warnings, *switches_left_out(source, "add_prefix_space", "do_lower_case")]
