"""A folder in the layout of Kimi K2's repository, against tiktoken. The ranks are o200k's first ones."""

import json
import pickle
import random

import pytest
import tiktoken

from tokenloupe import InputError, load
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.formats import rank_file

SIZE = 20_000
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
WORDS = [rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}{a}{LOWER}{b}(?i:'s|'t|'re|'ve|'m|'ll|'d)?" for a, b in ("*+", "+*")]
PATTERN = "|".join([r"[\p{Han}]+", *WORDS, r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"])
NAMED = {SIZE: "[BOS]", SIZE + 1: "[EOS]", SIZE + 2: "<|im_end|>", SIZE + 11: "<|tool_call_begin|>"}
PARTS = [*"中国的人，。〇々のカ한é\u0301 \n/", " 中", "iPhone", " the", "'S", "12345", "  ", "<|reserved_token_20003|>"]


@pytest.fixture
def ranks(tokenizer):
    return {piece: rank for piece, rank in tokenizer("o200k_base").ranks.items() if rank < SIZE}


@pytest.fixture
def folder(ranks, tmp_path):
    config = {
        "tokenizer_class": "TikTokenTokenizer",
        "auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]},
        "added_tokens_decoder": {i: {"content": text, "special": "tool" not in text} for i, text in NAMED.items()},
        "bos_token": "[BOS]",
        "eos_token": "[EOS]",
    }
    (tmp_path / "tiktoken.model").write_bytes(rank_file.to_bytes(ranks))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "tokenization_kimi.py").write_text("raise SystemExit")
    return tmp_path


def test_ids_and_words_are_tiktokens(folder, ranks):
    special = {NAMED.get(i, f"<|reserved_token_{i}|>"): i for i in range(SIZE, SIZE + 256)}
    reference = tiktoken.Encoding("kimi", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens=special)
    kimi, chance = pickle.loads(pickle.dumps(load(folder))), random.Random(0)
    texts = ["".join(chance.choices([*PARTS, *NAMED.values()], k=12)) for _ in range(300)]
    expected = [reference.encode(text, allowed_special="all") for text in texts]
    assert [kimi.encode(text, parse_special=True, add_special=True) for text in texts] == expected
    in_bulk = BulkEncoder(kimi, parse_special=True, fast=True).encode(texts)
    assert in_bulk.ids.tolist() == [token_id for ids in expected for token_id in ids]
    assert (len(kimi), kimi.eos_id, kimi.warnings) == (SIZE + 256, SIZE + 1, [])
    assert kimi.word_ends("ab中国cd 人") == [2, 4, 6, 7, 8]


def test_a_rank_file_that_was_cut_short(folder):
    lines = (folder / "tiktoken.model").read_bytes().splitlines(keepends=True)
    (folder / "tiktoken.model").write_bytes(b"".join(lines[:9000]))
    with pytest.raises(InputError, match="added_tokens_decoder"):
        load(folder)
