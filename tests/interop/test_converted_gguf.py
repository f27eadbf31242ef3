"""GGUF files that `convert` writes, in the real llama.cpp and in the gguf package's reader."""

import json
import os
import shutil
import subprocess

import gguf
import pytest

from tokenloupe import convert, load

PROGRAM = shutil.which(os.environ.get("LLAMA_TOKENIZE", "llama-tokenize"))
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs llama.cpp's llama-tokenize, on PATH or in LLAMA_TOKENIZE")


def llama_cpp_ids(folder, text):
    command = [PROGRAM, "-m", folder / "tokenizer.gguf", "--stdin", "--ids", "--no-escape", "--log-disable", "--no-bos"]
    return json.loads(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)


@pytest.mark.parametrize(
    ("spec", "vocabulary"),
    [
        ("r50k_base", "gpt-2"),
        ("shared/tokenizers/llama3/tokenizer.model", "llama-bpe"),
        ("shared/tokenizers/tokenizer.llama2", "llama-spm"),
    ],
)
def test_llama_cpp_gives_its_own_expected_ids(spec, vocabulary, tokenizer, llama_cpp_cases, tmp_path):
    outcome = convert(tokenizer(spec), "gguf", tmp_path / "out")
    assert (outcome.agree, outcome.checked_by) == (True, "llama.cpp")
    for text, ids in llama_cpp_cases(vocabulary)[-3:]:
        assert llama_cpp_ids(outcome.folder, text) == ids


def test_a_departure_of_llama_cpp_is_found_and_is_real(tmp_path):
    outcome = convert("sample-wordpiece", "gguf", tmp_path / "out", force=True)
    assert [bool(check.differing) for check in outcome.checks] == [True, False, False]
    found = outcome.smallest
    assert llama_cpp_ids(outcome.folder, found.text) == found.result_ids != load("sample-wordpiece").encode(found.text)
    assert llama_cpp_ids(outcome.folder, "the water") == load("sample-wordpiece").encode("the water")


@pytest.mark.parametrize(
    ("spec", "kind"), [("sample-bpe", "gpt2"), ("sample-unigram", "t5"), ("sample-wordpiece", "bert")]
)
def test_the_gguf_package_reads_it(spec, kind, tmp_path):
    source = load(spec)
    reader = gguf.GGUFReader(convert(source, "gguf", tmp_path / "out", force=True).folder / "tokenizer.gguf")
    keys = gguf.Keys.Tokenizer
    tokens, types = (reader.fields[key].contents() for key in (keys.LIST, keys.TOKEN_TYPE))
    assert (reader.fields[keys.MODEL].contents(), reader.tensors, len(tokens)) == (kind, [], len(source))
    marked = (gguf.TokenType.CONTROL, gguf.TokenType.UNKNOWN)
    assert {tokens[i]: i for i, each in enumerate(types) if each in marked} == source.special_tokens
    assert reader.fields[keys.EOS_ID].contents() == source.eos_id
