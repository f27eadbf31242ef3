"""The libraries that read a converted tokenizer, each given nothing but the written files."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import sentencepiece
import tiktoken
import tokenizers

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import STATED_KEY
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.engines.panics import backtracking_panics_hidden, may_backtrack_without_end
from tokenloupe.formats import rank_file_writer, sentencepiece_writer, tokenizer_json_writer
from tokenloupe.formats.configs.switches import CONFIG

Row = list[int] | None  # None for a text that cannot be encoded


class ResultReader(NamedTuple):
    """The switches say what the source must do to be compared with it."""

    name: str
    encode: Callable[[list[str]], list[Row]]
    parse_special: bool = False
    add_special: bool = False
    is_slow_to_start: bool = False  # then it is given few and long texts, unless it can part them itself


def one_by_one(encode: Callable[[str], list[int]]) -> Callable[[list[str]], list[Row]]:
    def row(text: str) -> Row:
        try:
            with engine_errors(""):
                return encode(text)
        except InputError:
            return None

    return lambda texts: list(map(row, texts))


def of_tokenloupe(tokenizer: Tokenizer, name: str, *, parse_special: bool, add_special: bool) -> ResultReader:
    encode = one_by_one(lambda text: tokenizer.encode(text, parse_special=parse_special, add_special=add_special))
    return ResultReader(name, encode, parse_special, add_special)


def of_tokenizers(files: Mapping[str, bytes]) -> ResultReader:
    library = tokenizers.Tokenizer.from_buffer(files[tokenizer_json_writer.MAIN])
    if getattr(library.model, "dropout", None):  # which is random, and for training
        library.model.dropout = None
    may_panic = may_backtrack_without_end(json.loads(files[tokenizer_json_writer.MAIN]))

    def encode(text: str) -> list[int]:
        with backtracking_panics_hidden() if may_panic else nullcontext():
            ids: list[int] = library.encode_batch_fast([text])[0].ids
        return ids

    return ResultReader("tokenizers", one_by_one(encode), parse_special=True, add_special=True)


def of_tiktoken(files: Mapping[str, bytes]) -> ResultReader:
    # Its own loader would leave a copy of the file in its cache.
    lines = map(bytes.split, files[rank_file_writer.MAIN].splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    stated = json.loads(files[CONFIG])[STATED_KEY]
    special = stated["special_tokens"] | stated.get("added_tokens", {})
    library = tiktoken.Encoding("converted", pat_str=stated["pattern"], mergeable_ranks=ranks, special_tokens=special)
    any_special = re.compile("|".join(map(re.escape, special)))

    def encode(text: str) -> list[int]:
        # Handing over a thousand allowed tokens takes longer than encoding a short text.
        return library.encode(text, allowed_special="all" if any_special.search(text) else set(), disallowed_special=())

    return ResultReader("tiktoken", one_by_one(encode), parse_special=True)


def of_sentencepiece(files: Mapping[str, bytes]) -> ResultReader:
    library: Any = sentencepiece.SentencePieceProcessor(model_proto=files[sentencepiece_writer.MAIN])
    return ResultReader("SentencePiece", one_by_one(library.encode))
