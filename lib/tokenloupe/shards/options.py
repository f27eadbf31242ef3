"""How to open shards that have no manifest of ours, and what to look at."""

from typing import Annotated

from tokenloupe.core.options import Option, Options


class ShardsOptions(Options, frozen=True, kw_only=True):
    format: Annotated[str | None, Option("Format", "The format of the shards.", unset="detected")] = None
    dtype: Annotated[str | None, Option("dtype", "The type of the ids.", unset="detected")] = None
    eos_id: Annotated[int | None, Option("EOS id", "The id between documents.", unset="the tokenizer's")] = None
    verify: Annotated[bool, Option("Verify", "Read everything, and look for damage.")] = False
    document: Annotated[int | None, Option("Document", "Show this document, counting from 0.")] = None
    sequence: Annotated[int | None, Option("Sequence", "Show this window or packed row, counting from 0.")] = None
    offset: Annotated[int | None, Option("Offset", "Show the tokens from this offset on.")] = None
