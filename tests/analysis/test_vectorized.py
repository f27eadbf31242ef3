import base64
import random
from itertools import pairwise

import numpy as np
import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from sweeps import slow_except
from tokenloupe import InputError, load
from tokenloupe.analysis.vectorized import merging, words
from tokenloupe.analysis.vectorized.encoder import VectorizedEncoder
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats.merge_list import MergeList
from tokenloupe.workspace.paths import SAMPLE_FOLDER

LLAMA3 = "shared/tokenizers/llama3/tokenizer.model"


def greedy(ids, merges):
    ids = list(ids)
    while True:
        found = [(merges[pair][0], place) for place, pair in enumerate(pairwise(ids)) if pair in merges]
        if not found:
            return ids
        _, place = min(found)
        ids[place : place + 2] = [merges[ids[place], ids[place + 1]][1]]


@pytest.mark.parametrize("share", [0, 1], ids=["arrays only", "heap only"])
@given(seed=st.integers(), texts=st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=40), max_size=8))
def test_merging_is_greedy_in_any_order_of_ranks(share, seed, texts):
    rng = random.Random(seed)
    merges = {
        (rng.randrange(min(new, 5)), rng.randrange(min(new, 7))): (rng.randrange(12), new) for new in range(2, 30)
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "_WORTHWHILE_SHARE", share)
        owners = np.array([number for number, word in enumerate(texts) for _ in word], np.int64)
        ids, owners = merging.Merger(merges).merge(np.array([i for word in texts for i in word], np.int64), owners)
    assert [ids[owners == number].tolist() for number in range(len(texts))] == [greedy(word, merges) for word in texts]


def test_runs_and_the_whole_token_rule(tmp_path):
    (tmp_path / "list").write_bytes(MergeList("", {}, [(97, 97), (256, 97), (98, 99), (97, 98), (259, 99)]).to_bytes())
    assert VectorizedEncoder(load(tmp_path / "list")).encode(["aaaaa", "", "abc"]).ids.tolist() == [256, 257, 97, 258]
    pieces = [bytes([byte]) for byte in range(256)] + [b"xyz"]
    (tmp_path / "ranks").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(p), i) for i, p in enumerate(pieces)))
    assert VectorizedEncoder(load(f"{tmp_path}/ranks#pattern=gpt2")).encode(["xyz"]).ids.tolist() == [256]


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base"])
@pytest.mark.slow
def test_equals_tiktoken_on_the_novels(name, shared, tokenizer):
    texts = [path.read_bytes().decode() for path in (shared / "texts").iterdir()]
    rows = VectorizedEncoder(tokenizer(name)).encode(texts).rows()
    assert [row.tolist() for row in rows] == tiktoken.get_encoding(name).encode_ordinary_batch(texts)


@pytest.mark.parametrize(
    "spec",
    slow_except([LLAMA3, "roberta", "pythia", "smollm2", "sample-bpe", "bytes"], "roberta", "sample-bpe", "bytes"),
)
def test_equals_the_engines(spec, tokenizer):
    texts = [*HARD_CASES.values(), " Việt <mask> x", "", *(path.read_text() for path in SAMPLE_FOLDER.rglob("*.txt"))]
    switches = dict.fromkeys(["parse_special", "add_special"], spec in (LLAMA3, "roberta"))
    for text, row in zip(texts, VectorizedEncoder(tokenizer(spec), **switches).encode(texts).rows(), strict=True):
        assert row.tolist() == tokenizer(spec).encode(text, **switches), text


@pytest.mark.parametrize("name", PATTERNS)
@given(text=st.text(" \n\r\t\x0b\x1c'sSlLaZ09./_", max_size=20))
def test_the_ascii_shortcut_splits_alike(name, text):
    assert words._matches(PATTERNS[name])(text) == words._compiled(PATTERNS[name]).findall(text)


def test_a_very_long_word_takes_few_rounds(tokenizer, monkeypatch):
    sizes, real = [], merging.Merger._without_clashes
    monkeypatch.setattr(
        merging.Merger, "_without_clashes", lambda self, *given: sizes.append(len(given[1])) or real(self, *given)
    )
    texts = ["a" * 100_000, "".join(random.Random(0).choices("etaoins", k=100_000))]
    encoder = VectorizedEncoder(tokenizer("gpt2"))
    assert [encoder.encode([text]).ids.tolist() for text in texts] == list(map(tokenizer("gpt2").encode, texts))
    assert sum(sizes) < 60 * 200_000


def test_other_algorithms_are_refused(tokenizer):
    with pytest.raises(InputError, match="t5 is unigram"):
        VectorizedEncoder(tokenizer("t5"))
