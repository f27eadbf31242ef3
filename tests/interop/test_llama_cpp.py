"""Each pre-tokenizer name, on a part of Llama 3's vocabulary, against the real llama-tokenize."""

import json
import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from tokenloupe import load
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME

WRITER = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gguf.py"))
PROGRAM = shutil.which(os.environ.get("LLAMA_TOKENIZE", "llama-tokenize"))
# Later builds split these as their models do. In build 9222 the same rules go by another name.
CORRECTED = {"pixtral": {"pre": "tekken"}, "glm4": {"pre": "llama-bpe", "add_bos_token": False}}
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs llama.cpp's llama-tokenize, on PATH or in LLAMA_TOKENIZE")


@pytest.fixture(scope="module")
def values(tokenizer):
    values = WRITER["llama3_values"](tokenizer("shared/tokenizers/llama3/tokenizer.model"), 8000)
    # Some words that no merge makes, so that `ignore_merges` shows.
    unmade = set(values["tokens"][300::7])
    return values | {"merges": [merge for merge in values["merges"] if merge.replace(" ", "") not in unmade]}


@pytest.mark.parametrize("name", BY_NAME)
def test_same_ids_as_llama_tokenize(name, values, llama_cpp_cases, tmp_path):
    text = "\n".join(text for text, _ in llama_cpp_cases("gpt-2")) + Path(__file__).read_text() + "getId I'LL 1234567"
    (model := tmp_path / "model.gguf").write_bytes(WRITER["gguf_bytes"](values | {"pre": name}))
    ours = load(model).encode(text, add_special=True)
    if name in CORRECTED:
        model.write_bytes(WRITER["gguf_bytes"](values | CORRECTED[name]))
    command = [PROGRAM, "-m", model, "--stdin", "--ids", "--no-escape", "--no-parse-special", "--log-disable"]
    theirs = json.loads(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)
    assert ours == theirs
