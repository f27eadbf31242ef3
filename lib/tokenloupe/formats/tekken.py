"""Mistral's tekken.json: ranks, a split pattern, and a block of special ids before them."""

from dataclasses import replace

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats.sniff import top_level, without_mark

MAX_SPECIAL_TOKENS = 100_000
# Early files do not list their special tokens.
_EARLY_SPECIAL_TOKENS = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS]
    [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""


class _Config(msgspec.Struct):
    pattern: str
    default_vocab_size: int
    default_num_special_tokens: int
    version: object = None  # of the chat format


class _Token(msgspec.Struct):
    rank: int
    token_bytes: bytes


class _SpecialToken(msgspec.Struct):
    rank: int
    token_str: str


class _Tekken(msgspec.Struct):
    config: _Config
    vocab: list[_Token]
    special_tokens: list[_SpecialToken] | None = None


def recognises(data: bytes) -> bool:
    return b"default_num_special_tokens" in bytes(top_level(data).config)


def build(source: Source) -> TiktokenTokenizer:
    try:
        tekken = msgspec.json.decode(without_mark(source.data), type=_Tekken)
    except ValueError as error:
        raise InputError(f"{source.name} is not a valid tekken.json: {error}") from None
    shift = tekken.config.default_num_special_tokens
    if not 0 <= shift <= MAX_SPECIAL_TOKENS:
        raise InputError(f"{source.name} declares {shift} special tokens; the limit is {MAX_SPECIAL_TOKENS:,}.")
    ranks = {
        token.token_bytes: token.rank + shift for token in tekken.vocab[: tekken.config.default_vocab_size - shift]
    }
    listed = {token.rank: token.token_str for token in tekken.special_tokens or []}
    names = listed or dict(enumerate(_EARLY_SPECIAL_TOKENS.split()))
    special = {names.get(token_id, f"<SPECIAL_{token_id}>"): token_id for token_id in range(shift)}
    source = replace(source, embedded_config={"tekken_version": str(tekken.config.version)})
    return TiktokenTokenizer(source, ranks, tekken.config.pattern, special, adds_by_default=True)
