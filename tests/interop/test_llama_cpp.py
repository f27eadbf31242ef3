"""Each GGUF kind and pre-tokenizer name against the real llama-tokenize.

With TOKENLOUPE_RECORD=1, this also rewrites the record of its ids that the everyday tests compare with.
"""

import json
import os
import shutil
import subprocess

import pytest

from gguf_samples import (
    BREAK,
    RECORD,
    TEXTS,
    WITH_BOS,
    WRITER,
    comparable,
    converted,
    digest,
    named_bpe,
    stripping_cases,
    trained_sentencepiece,
)
from tokenloupe import load
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME

PROGRAM = shutil.which(os.environ.get("LLAMA_TOKENIZE", "llama-tokenize"))
# Build 9222 lacks these names, or has since been corrected. It has the same rules under another name.
TWINS = {
    "pixtral": {"pre": "tekken"},
    "glm4": {"pre": "llama-bpe", "add_bos_token": False},
    "glm5": {"pre": "llama-bpe", "add_bos_token": False},
    "mellum2": {"pre": "starcoder"},
    "domyn-edge": {"pre": "qwen2"},
    "hy_v4": {"pre": "deepseek-v3"},
    "talkie": {"pre": "gpt-4o"},
    "cohere2moe": {"pre": "tiny_aya"},
    "granite-embed-multi-311m": {"pre": "gemma4"},
    "domyn-small": {"pre": "sarvam-moe"},
}
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs llama.cpp's llama-tokenize, on PATH or in LLAMA_TOKENIZE")


@pytest.fixture
def both(tmp_path):
    """Our ids and llama.cpp's, with BOS and EOS."""

    def run(values, text, *, twin=None, parse_special=False):
        (model := tmp_path / "model.gguf").write_bytes(WRITER["gguf_bytes"](values))
        ours = load(model).encode(text, add_special=True, parse_special=parse_special)
        model.write_bytes(WRITER["gguf_bytes"](values | (twin or {})))
        command = [PROGRAM, "-m", model, "--stdin", "--ids", "--no-escape", "--log-disable"]
        if not parse_special:
            command.append("--no-parse-special")
        return ours, json.loads(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)

    return run


@pytest.mark.parametrize("name", [name for name in BY_NAME if comparable(name)])
def test_each_name(name, both):
    ours, theirs = both(*comparable(name), twin=TWINS.get(name))
    if os.environ.get("TOKENLOUPE_RECORD"):
        RECORD.write_text(json.dumps(json.loads(RECORD.read_text()) | {name: digest(theirs)}, indent=0) + "\n")
    assert ours == theirs


def test_the_gemma4_kind(both):
    ours, theirs = both(
        named_bpe("gemma4") | {"model": "gemma4", "pre": None, "add_bos_token": False}, BREAK.join(TEXTS.values())
    )
    assert ours == theirs


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"add_space_prefix": None, "remove_extra_whitespaces": None},
        {"precompiled_charsmap": None},
        {"add_eos_token": False},
    ],
)
def test_the_t5_kind(changes, both):
    ours, theirs = both(
        converted(trained_sentencepiece()) | WITH_BOS | changes, "</s>".join(TEXTS.values()), parse_special=True
    )
    assert ours == theirs


@pytest.mark.parametrize("case", stripping_cases())
def test_whitespace_beside_special_tokens(case, both):
    ours, theirs = both(*stripping_cases()[case], parse_special=True)
    assert ours == theirs


@pytest.mark.parametrize("flags", [{}, {"add_sep_token": True}, {"add_eos_token": True}])
def test_what_is_added_around_a_text(flags, both):
    ours, theirs = both(named_bpe("roberta-bpe") | {"seperator_token_id": 7} | WITH_BOS | flags, "the cat")
    assert ours == theirs
