"""A tokenizer.json as the fast engine can run it."""

from typing import Any

import msgspec
from tokenizers.pre_tokenizers import ByteLevel

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.engines.huggingface.layout import steps


def without_digits_step(definition: str, spare_id: int) -> str:
    """Bytes that have no token get spare ids, as the engine wants one for each. It is given no text that holds them."""
    layout = msgspec.json.decode(definition)
    layout["pre_tokenizer"] = list(steps(layout["pre_tokenizer"]))[-1]
    vocab = layout["model"]["vocab"]
    vocab |= {byte: token_id for token_id, byte in enumerate(sorted({*ByteLevel.alphabet()} - {*vocab}), spare_id)}
    return msgspec.json.encode(layout).decode()


def added_token_finder(library: Any) -> TokenFinder | None:
    """Finds what the library does. None if that would take its normalizer, or if the finds could affect each other."""
    added = library.get_added_tokens_decoder()
    if any(token.single_word or (token.normalized and library.normalizer) for token in added.values()):
        return None
    return TokenFinder(
        {
            token.content: AddedToken(
                token_id, takes_space_before=token.lstrip, takes_space_after=token.rstrip, normalized=token.normalized
            )
            for token_id, token in added.items()
        }
    )
