"""tokenizer.json: the whole pipeline in one file."""

import json
from collections.abc import Sequence
from typing import Any

from tokenloupe.core.source import OTHER_ROLES, USUAL_NAMES, Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.sniff import top_level, without_mark


def recognises(data: bytes) -> bool:
    # In a vocab.json, "model" is a word with a number.
    return bytes(top_level(data).model).startswith(b"{")


def build(source: Source) -> Tokenizer:
    from tokenloupe.formats.configs import on_tokenizers

    return on_tokenizers.build(source, without_mark(source.data))


def standard_files(library: Any, special_tokens: Sequence[str]) -> dict[str, bytes]:
    """The two files that transformers reads, for an object of the tokenizers library. It gains the special tokens."""
    from tokenizers import AddedToken

    library.add_special_tokens([AddedToken(text, normalized=False) for text in special_tokens])
    config: dict[str, Any] = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
    for role, names in (USUAL_NAMES | OTHER_ROLES).items():
        if text := next((name for name in names if name in special_tokens), None):
            config[f"{role}_token"] = text
    return {
        "tokenizer.json": library.to_str(pretty=True).encode(),
        "tokenizer_config.json": json.dumps(config, indent=2).encode(),
    }
