"""Tokenizer file formats, recognised by content. A new format is one module and one row in FORMATS."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats import gguf, merge_list, rank_file, sentencepiece_model, tekken, tokenizer_json
from tokenloupe.formats import vocab_and_merges as vocab_json
from tokenloupe.formats import wordpiece_vocab as vocab_txt
from tokenloupe.formats.configs import on_tiktoken
from tokenloupe.formats.configs.switches import switches_of


class FileFormat(NamedTuple):
    name: str
    recognises: Callable[[bytes], bool]
    build: Callable[[Source], Tokenizer]


RANK_FILE = FileFormat("tiktoken rank file", rank_file.recognises, rank_file.build)
VOCAB_JSON = FileFormat("vocab.json with merges.txt", vocab_json.recognises, vocab_json.build)
GGUF = FileFormat("GGUF", gguf.recognises, gguf.build)
# In a folder that holds several, the earlier format wins.
FORMATS = [
    FileFormat("tokenizer.json", tokenizer_json.recognises, tokenizer_json.build),
    FileFormat("tekken.json", tekken.recognises, tekken.build),
    FileFormat("merge list", merge_list.recognises, merge_list.build),
    FileFormat("SentencePiece model", sentencepiece_model.recognises, sentencepiece_model.build),
    RANK_FILE,
    VOCAB_JSON,
    GGUF,
    FileFormat("WordPiece vocab.txt", vocab_txt.recognises, vocab_txt.build),
]


@lru_cache(maxsize=1)  # a load asks when it gathers the files, and again when it builds
def detect(data: bytes) -> FileFormat | None:
    """The first format that recognises this content, if any."""
    return next((candidate for candidate in FORMATS if candidate.recognises(data)), None)


def build(source: Source) -> Tokenizer:
    found = detect(source.data)
    if found is None:
        raise InputError(f"{source.name} is not a tokenizer file: {_why_not(source)}")
    if "pattern" in source.settings and found is not RANK_FILE:
        raise InputError(f"{source.name}: #pattern is for rank files, and this is a {found.name}. Leave it out.")
    if source.is_configured:
        switches_of(source)  # refuses a malformed one before a format acts on it
    tokenizer = found.build(source)
    if source.is_configured and isinstance(tokenizer, TiktokenTokenizer):  # several formats build one
        on_tiktoken.apply(source, tokenizer)
    if source.is_configured:
        for key, added in (("add_bos_token", tokenizer.added_before), ("add_eos_token", tokenizer.added_after)):
            if source.config.get(key) and not added:
                tokenizer.warnings.append(f"`{key}` in tokenizer_config.json adds nothing: no such token is named.")
    tokenizer.rebuild = build
    _take_stated_ids(tokenizer, source)
    return tokenizer


def _take_stated_ids(tokenizer: Tokenizer, source: Source) -> None:
    stated = source.stated
    before, after = stated.added_around or ((), ())
    for token_id in (stated.bos_id, stated.eos_id, *before, *after):
        if token_id is not None and token_id not in tokenizer.vocabulary:
            raise InputError(f"{source.name}: tokenizer_config.json names id {token_id}, which it does not have.")
    if stated.bos_id is not None:
        tokenizer.bos_id = stated.bos_id
    if stated.eos_id is not None:
        tokenizer.eos_id = stated.eos_id
    if stated.added_around:
        tokenizer.added_before, tokenizer.added_after = before, after


def _why_not(source: Source) -> str:
    start = source.data[:200].lstrip()
    if not start:
        return "it is empty."
    if start.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer. Run `git lfs pull` to get the real file."
    if start.lower().startswith((b"<!doctype", b"<html")):
        return "it is a web page. Download the raw file instead."
    if start.startswith(b"{"):
        source.json(source.main)  # raises with the place, if the JSON is broken
    return f"it is none of these: {', '.join(candidate.name for candidate in FORMATS)}."
