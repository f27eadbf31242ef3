import random

import numpy as np
import pytest

from tokenloupe import InputError
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.fast import FastEngine
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.workspace.paths import SAMPLE_FOLDER

FAST = ["gpt2", "cl100k_base", "o200k_base", "roberta", "pythia", "sample-bpe"]
FAST += ["shared/tokenizers/tokenizer.llama2", "shared/tokenizers/llama3/tokenizer.model"]
# U+088F and U+1DF6 are classed or ordered differently by the engines' Unicode tables.
PARTS = [
    *" \n\r\t\xa0aA1.'/é\u0301\u0323\u088f\u1df6中🦊▁ſ",
    "'s",
    "'LL",
    " Việt",
    "<s>",
    "<|endoftext|>",
    "\ud800",
    "1234",
]


def awkward_texts():
    rng = random.Random(0)
    samples = [path.read_text() for path in SAMPLE_FOLDER.rglob("*.txt")]
    return [*samples, *HARD_CASES.values(), *("".join(rng.choices(PARTS, k=rng.randrange(9))) for _ in range(4000))]


@pytest.mark.parametrize("spec", [*FAST, "t5", "bert", "smollm2"])
def test_bulk_ids_equal_the_reference(spec, tokenizer):
    subject, texts = tokenizer(spec), awkward_texts()
    for switch in (False, True) if spec in ("gpt2", "roberta", "t5") else (False,):
        encoder = BulkEncoder(subject, parse_special=switch, add_special=switch)
        assert encoder.start_fast_engine() == (spec in FAST)
        for text, row in zip(texts, encoder.encode(texts).rows(), strict=True):
            assert row.tolist() == subject.encode(text, parse_special=switch, add_special=switch), text


@pytest.mark.parametrize("spec", ["bert", "mbert"])
def test_the_word_cache_equals_the_reference(spec, tokenizer):
    encoder = BulkEncoder(tokenizer(spec))
    for text in [text for text in awkward_texts()[:1500] if "\ud800" not in text]:
        assert encoder.encode_one(text) == encoder.encode_with_ends(text)[0] == tokenizer(spec).encode(text)


def test_the_cross_check_stops_a_wrong_fast_engine(tokenizer, monkeypatch):
    encoder = BulkEncoder(tokenizer("sample-bpe"))
    encoder.start_fast_engine()
    monkeypatch.setattr(FastEngine, "encode_batch", lambda *_, **__: (np.array([1], np.uint32), np.array([1])))
    with pytest.raises(InputError, match="disagree on 'hello'"):
        encoder.encode(["hello"])


def test_a_reference_failure_names_the_text(tokenizer):
    with pytest.raises(InputError, match="text 1: gpt2 cannot encode"):
        BulkEncoder(tokenizer("gpt2"), fast=False).encode(["a", " " * 10**6 + "x"], lambda index: f"text {index}")
