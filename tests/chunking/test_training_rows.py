"""MaxText's transforms and Grain's packing, checked in and against Grain."""

import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor

import grain
import numpy as np
import pytest
import sentencepiece
import tokenizers

from tokenloupe import InputError, TokenizeAndChunk, TokenizeAndTrim, pack
from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.chunking.waste import Filling, waste
from tokenloupe.chunking.windows import windows

DOCUMENTS = ["1 2 3", "4 5 6 7 8 9 10", "", "11 12 13 14 15 16 17 18 19 20"]


class Numbers:
    def encode(self, text):
        return [int(word) for word in text.split()]


def test_maxtext_examples():
    trim, chunk = TokenizeAndTrim("text", 5, Numbers()), TokenizeAndChunk(["text"], [5], Numbers(), 7)
    trimmed = [trim.map({"text": text, "other": 1}) for text in DOCUMENTS]
    assert [row["text"].tolist() for row in trimmed] == [[1, 2, 3], [4, 5, 6, 7, 8], [], [11, 12, 13, 14, 15]]
    assert all(row["other"] == 1 and row["text"].dtype == np.int32 for row in trimmed)
    pieces = [piece for text in DOCUMENTS for piece in chunk.flat_map({"text": text, "other": 1})]
    assert [(piece["text"][0], piece["text"][-1]) for piece in pieces] == [(1, 3), (4, 8), (9, 10), (11, 15), (16, 20)]
    assert all(list(piece) == ["text"] for piece in pieces) and chunk.max_fan_out == 7


def test_each_feature_has_its_own_length():
    row = TokenizeAndTrim(["a", "b"], [1, 2], Numbers()).map({"a": "1 2 3", "b": b"1 2 3"})
    assert (row["a"].tolist(), row["b"].tolist()) == ([1], [1, 2])
    with pytest.raises(InputError):
        TokenizeAndTrim(["a", "b"], [1, 2, 3], Numbers())
    with pytest.raises(InputError):
        TokenizeAndChunk(["a", "b"], 1, Numbers())


def test_the_engines_own_objects_work(tokenizer):
    native = sentencepiece.SentencePieceProcessor(model_proto=tokenizer("t5").source.data)
    assert TokenizeAndTrim("x", 9, native, add_eos=True).map({"x": "Hello"})["x"].tolist() == [8774, 1]
    with pytest.raises(InputError, match="no BOS"):
        TokenizeAndTrim("x", 9, native, add_bos=True).map({"x": "Hello"})
    bert = tokenizers.Tokenizer.from_buffer(tokenizer("bert").source.data)
    assert TokenizeAndTrim("x", 2, bert).map({"x": "hello"})["x"].tolist() == [101, 7592]


def test_a_spec_is_loaded_once_on_first_use(monkeypatch):
    loads = []
    monkeypatch.setattr(
        "tokenloupe.loading.spec.load", lambda spec: loads.append(spec) or time.sleep(0.05) or Numbers()
    )
    trim = pickle.loads(pickle.dumps(TokenizeAndTrim("x", 2, "spec")))
    assert not loads
    with ThreadPoolExecutor(8) as pool:
        assert [row["x"].tolist() for row in pool.map(trim.map, [{"x": "1 2 3"}] * 8)] == [[1, 2]] * 8
    assert loads == ["spec"] and pickle.loads(pickle.dumps(trim)).map({"x": "5"})["x"] == [5]


@pytest.mark.slow
def test_in_a_grain_pipeline_with_worker_processes(tokenizer):
    gpt2, t5, bert = map(tokenizer, ("gpt2", "t5", "bert"))
    texts = [f"Document {number} has " + "words " * number for number in range(6)]
    source = grain.MapDataset.source([{"a": text, "b": text, "c": text} for text in texts])
    trimmed = source.apply([TokenizeAndTrim("a", 5, gpt2), TokenizeAndTrim("b", 5, t5)])
    chunked = source.apply(TokenizeAndChunk("c", 4, bert, max_fan_out=4))
    workers = grain.MultiprocessingOptions(num_workers=2)
    rows = list(grain.MapDataset.concatenate([trimmed, chunked]).to_iter_dataset().mp_prefetch(workers))
    assert sorted((row["a"].tolist(), row["b"].tolist()) for row in rows if "a" in row) == sorted(
        (gpt2.encode(text)[:5], t5.encode(text)[:5]) for text in texts
    )
    expected = [ids[start : start + 4] for ids in map(bert.encode, texts) for start in range(0, len(ids), 4)]
    assert sorted(row["c"].tolist() for row in rows if "a" not in row) == sorted(expected)


@pytest.mark.parametrize(
    ("strategy", "peer"),
    [
        (
            "first-fit",
            lambda data: grain.experimental.FirstFitPackIterDataset(
                data, length_struct={"x": 16}, num_packing_bins=3, shuffle_bins=False
            ),
        ),
        (
            "best-fit",
            lambda data: grain.experimental.BestFitPackIterDataset(
                data, length_struct={"x": 16}, num_packing_bins=3, shuffle_bins=False
            ),
        ),
        ("concatenate", lambda data: grain.experimental.ConcatThenSplitIterDataset(data, length_struct={"x": 16})),
    ],
)
def test_packing_equals_grain(strategy, peer):
    rng = random.Random(1)
    sequences = [np.array(rng.choices(range(1, 99), k=rng.randint(1, 16))) for _ in range(200)]
    expected = peer(grain.MapDataset.source([{"x": sequence} for sequence in sequences]).to_iter_dataset())
    assert [[column.tolist() for column in row] for row in pack(sequences, 16, strategy, bins=3)] == [
        [row[key].tolist() for key in ("x", "x_segment_ids", "x_positions")] for row in expected
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("cut", ["trim", "window"])
def test_waste_matches_real_rows(cut, strategy):
    lengths = np.random.default_rng(0).integers(0, 40, 300)
    pieces = [range(*span) for count in lengths for span in windows(count, 16)[: 1 if cut == "trim" else None]]
    rows = np.array([row.segment_ids for row in pack(pieces, 16, strategy)])
    expected = (len(rows), 1 - np.count_nonzero(rows) / lengths.sum(), np.mean(rows == 0))
    assert waste(lengths, Filling(16, cut, strategy))[:3] == pytest.approx(expected)
