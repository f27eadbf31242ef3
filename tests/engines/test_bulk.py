import multiprocessing
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import tiktoken

from sweeps import slow_except
from tokenloupe import InputError, load
from tokenloupe.engines import bulk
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
    "<mask>",
    "<|im_end|>",
    *"²½٣Ⅷ\x04",
    "  7",
]


def awkward_texts():
    rng = random.Random(0)
    samples = [path.read_text() for path in SAMPLE_FOLDER.rglob("*.txt")]
    return [*samples, *HARD_CASES.values(), *("".join(rng.choices(PARTS, k=rng.randrange(9))) for _ in range(4000))]


@pytest.mark.parametrize(
    "spec", slow_except([*FAST, "t5", "bert", "smollm2"], "gpt2", "cl100k_base", "sample-bpe", "t5", "bert")
)
def test_bulk_ids_equal_the_reference(spec, tokenizer):
    subject, texts = tokenizer(spec), awkward_texts()
    for switch in (False, True) if spec in ("gpt2", "roberta", "t5", "smollm2", "cl100k_base") else (False,):
        encoder = BulkEncoder(subject, parse_special=switch, add_special=switch)
        assert encoder.start_fast_engine() == (spec != "t5")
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
    with pytest.raises(InputError, match="text 1: cl100k_base cannot encode"):
        BulkEncoder(tokenizer("cl100k_base"), fast=False).encode(
            ["a", " " * 10**6 + "x"], lambda index: f"text {index}"
        )


@pytest.mark.parametrize("spec", ["sample-bpe", "sample-unigram", "sample-wordpiece", "roberta"])
@pytest.mark.parametrize("switch", [False, True])
def test_encode_batch_equals_encode(spec, switch, tokenizer):
    subject, texts, switches = tokenizer(spec), awkward_texts(), {"parse_special": switch, "add_special": switch}
    expected = [subject.encode(text, **switches) for text in texts]
    assert subject.encode_batch(pd.Series(texts, index=range(len(texts), 0, -1), dtype=object), **switches) == expected
    assert subject.encode_batch(iter(texts[-9:]), **switches) == expected[-9:]
    assert subject.encode_batch([]) == []


def test_encode_batch_sets_up_the_fast_engine_once_and_only_when_it_pays(monkeypatch):
    started = []
    monkeypatch.setattr(bulk, "FastEngine", lambda *args, **options: started.append(1) or FastEngine(*args, **options))
    subject, texts = load("sample-bpe"), [*awkward_texts()[-300:], "Some words. " * 100_000]
    subject.encode_batch(texts[:-1])
    assert not started
    expected = list(map(subject.encode, texts))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(subject.encode_batch, [texts] * 3)) == [expected] * 3
    assert subject.encode_batch([]) == []
    assert subject.encode_batch(np.array(["a b", ""])) == [subject.encode("a b"), []]
    assert started == [1]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("spec", ["sample-bpe", "sample-wordpiece"])
def test_encode_batch_in_a_forked_worker(spec):
    subject, texts = load(spec), ["Some words. " * 1000] * 200
    expected = subject.encode_batch(texts)
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(subject.encode_batch(texts) != expected), daemon=True
    )
    worker.start()
    worker.join(120)
    assert worker.exitcode == 0


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "not str. For one text, use encode"),
        (None, "not NoneType"),
        (["a", None], "position 1 must be a str, not NoneType"),
        (pd.Series(["a", "b", None]), "position 2"),
        (pd.DataFrame({"text": ["a"]}), "one of its columns"),
        ({"text": ["a"]}, "one of its columns"),
    ],
)
def test_encode_batch_names_a_wrong_type(texts, message, tokenizer):
    with pytest.raises(TypeError, match=message):
        tokenizer("bytes").encode_batch(texts)


def test_a_published_encoding_with_other_special_tokens_stays_fast():
    base, texts = tiktoken.get_encoding("cl100k_base"), [*HARD_CASES.values(), "a<|tool|>b"]
    live = tiktoken.Encoding(
        "mine", pat_str=base._pat_str, mergeable_ranks=base._mergeable_ranks, special_tokens={"<|tool|>": 100300}
    )
    encoder = BulkEncoder(load(live), parse_special=True)
    assert encoder.start_fast_engine()
    assert [row.tolist() for row in encoder.encode(texts).rows()] == live.encode_batch(texts, allowed_special="all")


@pytest.mark.parametrize("spec", ["bert", "t5", "gpt2"])
@pytest.mark.parametrize("parse_special", [False, True])
def test_one_long_text_gets_the_ids_of_encode(spec, parse_special, tokenizer):
    text = "".join(random.Random(0).choices([*PARTS, *HARD_CASES.values()], k=8000))
    subject = tokenizer(spec)
    assert len(text) > 100_000
    expected = subject.encode(text, parse_special=parse_special)
    assert subject.encode_batch([text], parse_special=parse_special) == [expected]
