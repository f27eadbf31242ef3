"""Weights and the global shuffle, judged from the shards with NumPy, csv and pyarrow alone."""

import csv
import gzip
import json
import random
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from sweeps import slow_except
from tokenloupe import InputError, export, load, open_shards
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export import global_shuffle, mix_input, ordering, task
from tokenloupe.shards.export.corpus_profile import take_sample
from tokenloupe.shards.export.global_shuffle import Wanted, shuffled
from tokenloupe.shards.export.mix_estimate import estimate_mix, input_sizes
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.sources import sources_along

GPT2, EOS = load("gpt2"), 50256
CAT, DOG, FISH = 3797, 3290, 5916  # GPT-2's ids for these words after a space


def write(path, word, count, longest=40):
    """Each document is one word many times, so its ids tell its source. A number keeps the texts apart."""
    rng = random.Random(word)
    rows = [{"id": f"{word}{n}", "text": f" {word}" * rng.randint(1, longest) + f" {n}"} for n in range(count)]
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def pets(tmp_path):
    """A folder of long documents, a file of short ones, and a tiny file."""
    write(tmp_path / "cats/a.jsonl", "cat", 1500, 80)
    (tmp_path / "cats/b.txt").write_text(" cat cat")
    return [tmp_path / "cats", write(tmp_path / "dogs.jsonl", "dog", 3000, 8), write(tmp_path / "f.jsonl", "fish", 60)]


def documents_in(folder):
    ids = np.concatenate([np.fromfile(path, "<u2") for path in sorted(folder.glob("*.npy"))])
    return [tuple(each.tolist()) for each in np.split(ids, np.flatnonzero(ids == EOS) + 1)[:-1] if len(each) > 1]


def tokens_by_source(documents):
    return np.array([sum(len(each) for each in documents if each[0] == word) for word in (CAT, DOG, FISH)])


def index_rows(folder):
    paths = sorted(folder.glob("*.csv.gz"))
    return [row for path in paths for row in csv.reader(gzip.decompress(path.read_bytes()).decode().splitlines())]


@pytest.mark.slow
@pytest.mark.parametrize("more", [{}, {"shuffle": True}, {"global_shuffle": True}, {"pack": "best-fit"}], ids=str)
def test_shares_hold_and_epochs_are_true(more, pets, tmp_path):
    length = 128 if "pack" in more else None
    manifest = export(GPT2, pets, tmp_path / "o", weight=[5, 3, 2], max_tokens=40_000, sequence_length=length, **more)
    documents = documents_in(tmp_path / "o")
    tokens = tokens_by_source(documents)
    assert 39_800 < manifest["tokens"] <= 40_000
    assert tokens / tokens.sum() == pytest.approx([0.5, 0.3, 0.2], abs=0.005)
    for start in range(0, len(documents) - 900, 900) if not length else ():
        part = tokens_by_source(documents[start : start + 900])
        assert part / part.sum() == pytest.approx([0.5, 0.3, 0.2], abs=0.015)
    export(GPT2, pets, tmp_path / "plain")
    epochs = tokens / tokens_by_source(documents_in(tmp_path / "plain"))
    assert manifest["mixture"] == [
        {"input": str(path), "share": pytest.approx(share), "tokens": count, "epochs": pytest.approx(each, rel=1e-4)}
        for path, share, count, each in zip(pets, [0.5, 0.3, 0.2], tokens, epochs, strict=True)
    ]
    assert any(f"f.jsonl ({epochs[2]:.2f} epochs)" in note for note in manifest["notes"])
    assert sorted(tuple(ids.tolist()) for ids in open_shards(tmp_path / "o")) == sorted(documents)


def test_without_a_cap_the_mix_ends_with_its_first_input(pets, tmp_path):
    manifest = export(GPT2, pets, tmp_path / "o", weight=[1, 1, 1])
    documents = documents_in(tmp_path / "o")
    assert len(set(documents)) == len(documents) and sum(each[0] == FISH for each in documents) == 60
    export(GPT2, pets, tmp_path / "plain")
    left = tokens_by_source(documents_in(tmp_path / "plain")) - tokens_by_source(documents)
    [note] = [note for note in manifest["notes"] if "f.jsonl ran out" in note]
    assert f"cats ({left[0]:,} tokens)" in note and f"dogs.jsonl ({left[1]:,} tokens)" in note


@pytest.mark.parametrize("is_global", [False, True])
def test_the_rest_of_a_large_input_is_estimated(is_global, pets, tmp_path, monkeypatch):
    arguments = {"weight": [1, 1, 1], "global_shuffle": is_global}
    exact = export(GPT2, pets, tmp_path / "a", **arguments)["mixture"]
    monkeypatch.setattr(mix_input, "_MEASURED_TOKENS", 15_000)
    manifest = export(GPT2, pets, tmp_path / "b", **arguments)
    assert [each["epochs"] for each in manifest["mixture"]] == pytest.approx(
        [each["epochs"] for each in exact], rel=0.1
    )
    assert "(about " in " ".join(manifest["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("kept", [0, 10**6])
@pytest.mark.parametrize("is_global", [False, True])
def test_repeats_stay_out_of_validation_and_count_no_record_twice(is_global, kept, pets, tmp_path, monkeypatch):
    monkeypatch.setattr(mix_input, "_KEPT_TOKENS", kept)
    pets[2].write_text(pets[2].read_text() + '{"text": \n{"text": ""}\n')
    options = {"max_tokens": 30_000, "validation": 0.2, "skip_bad": True, "global_shuffle": is_global}
    manifest = export(GPT2, pets, tmp_path / "o", weight=[1, 1, 2], **options)
    train, val = documents_in(tmp_path / "o/train"), documents_in(tmp_path / "o/val")
    assert len(set(val)) == len(val) and not set(val) & set(train) and tokens_by_source(val).all()
    repeats = Counter(each for each in train if each[0] == FISH).values()
    assert min(repeats) > 5 and max(repeats) - min(repeats) <= 1
    assert (manifest["skipped"]["bad_records"], manifest["skipped"]["empty_documents"]) == (1, 1)
    assert [each["tokens"] for each in manifest["mixture"]] == tokens_by_source(train + val).tolist()


@pytest.mark.parametrize("content", ["", '{"text": ""}\n', '{"text": "a"\n'])
def test_an_input_with_nothing_in_it_is_refused(content, pets, tmp_path):
    pets[2].write_text(content)
    with pytest.raises(InputError, match=r"f\.jsonl has a weight=? but nothing"):
        export(GPT2, pets, tmp_path / "o", weight=[1, 1, 1e-6], max_tokens=1000, skip_bad=True)


@pytest.mark.parametrize("weights", [[1, 1], [1] * 4, [1, 1, 0], [1, -1, 1], [-1] * 3, [1, 1, float("nan")]], ids=str)
def test_wrong_weights_are_refused_before_a_folder_is_made(weights, pets, tmp_path):
    with pytest.raises(InputError, match="weight"):
        export(GPT2, pets, tmp_path / "o", weight=weights)
    assert not (tmp_path / "o").exists()


def test_a_glob_a_frame_and_records_are_an_input_each(pets, tmp_path):
    inputs = [f"{pets[0]}/*", pd.DataFrame({"text": [" dog dog"]}), [{"text": " fish"}, {"text": " fish fish"}]]
    manifest = export(GPT2, inputs, tmp_path / "o", weight=[2, 1, 1], max_tokens=20_000)
    assert [each["input"] for each in manifest["mixture"]] == [inputs[0], "DataFrame", "records"]
    assert tokens_by_source(documents_in(tmp_path / "o")) == pytest.approx([10_000, 5000, 5000], abs=100)


@pytest.mark.slow
def test_conversations_are_mixed_and_shuffled_with_their_masks(tmp_path):
    def chats(word, count):
        turns = [[("user", f"{n}?"), ("assistant", f"{word} " * (n % 5 + 1))] for n in range(count)]
        return [{"messages": [{"role": role, "content": text} for role, text in each]} for each in turns]

    def rows(out, **options):
        inputs = [chats("cat", 200), chats("dog", 10)]
        manifest = export("smollm2", inputs, tmp_path / out, chat=True, format="parquet", **options)
        tables = [pq.read_table(tmp_path / out / shard["path"]).to_pylist() for shard in manifest["shards"]]
        return [(tuple(row["input_ids"]), tuple(row["labels"])) for table in tables for row in table]

    plain, mixed = rows("plain"), rows("mixed", weight=[1, 1], max_tokens=10_000, global_shuffle=True)
    assert set(mixed) <= set(plain)
    assert sum(len(row[0]) for row in mixed if row in plain[200:]) == pytest.approx(5000, abs=100)


def order_of(count, seed, memory, wanted=Wanted()):  # noqa: B008
    documents = [Document(str(number), "x" * (number % 7), "", number) for number in range(count)]
    return [each.line for each in shuffled(lambda _: documents, ReadReport(), str(seed), wanted, memory)]


def test_every_order_is_as_likely_as_any_other():
    counts = Counter(tuple(order_of(4, seed, memory=400)) for seed in range(2400))  # two runs on disk
    chi_squared = sum((counts[order] - 100) ** 2 / 100 for order in permutations(range(4)))
    assert chi_squared < 49.7  # 23 degrees of freedom, p = 0.001


def test_neither_memory_nor_a_small_sample_changes_the_order(monkeypatch):
    monkeypatch.setattr(global_shuffle, "_MOST_RUNS_MERGED", 3)
    order = order_of(2000, 1, 10**9)
    assert sorted(order) == list(range(2000))
    assert order == order_of(2000, 1, 3000) == order_of(2000, 1, 3000, Wanted(50))
    assert order == order_of(2000, 1, 10**9, Wanted(documents=5))


def test_a_global_shuffle_spreads_the_corpus_and_leaves_no_file(pets, tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "RUN_CHARACTERS", 20_000)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    export(GPT2, pets, tmp_path / "plain")
    export(GPT2, pets, tmp_path / "o", global_shuffle=True)
    assert sorted(documents_in(tmp_path / "o")) == sorted(documents_in(tmp_path / "plain"))
    places = {row[2]: place for place, row in enumerate(index_rows(tmp_path / "plain"))}
    before = [places[row[2]] for row in index_rows(tmp_path / "o")]
    table = np.histogram2d(before, range(len(before)), 8)[0]
    assert ((table - table.mean()) ** 2 / table.mean()).sum() < 85.4  # 49 degrees of freedom, p = 0.001
    assert not list((tmp_path / "scratch").iterdir())
    export(GPT2, pets, tmp_path / "sample", global_shuffle=True, max_tokens=9000)
    sample = documents_in(tmp_path / "sample")
    assert sample == documents_in(tmp_path / "o")[: len(sample)]


def test_a_plain_shuffle_warns_when_its_test_shard_leaves_inputs_out(pets, tmp_path):
    def notes(out, **options):
        return " ".join(export(GPT2, pets[1:], tmp_path / out, shuffle_window=20, **options)["notes"])

    for cap in ({"max_tokens": 200}, {"max_documents": 10}):
        assert "leaves out 1 of the 2 input files" in notes(f"a{len(str(cap))}", shuffle=True, **cap)
    assert "leaves out" not in notes("b", shuffle=True, max_tokens=10**6)
    assert "leaves out" not in notes("c", shuffle=True, global_shuffle=True, max_tokens=200)


@pytest.mark.slow
@pytest.mark.parametrize("mix", [{}, {"weight": [2, 1, 1], "max_tokens": 30_000}], ids=str)
def test_the_same_bytes_after_a_stop_and_with_two_processes(mix, pets, tmp_path, contents, monkeypatch):
    options = {"global_shuffle": True, "validation": 0.1, "max_size": 9000, **mix}
    export(GPT2, pets, tmp_path / "whole", processes=2, **options)
    write_shards = task._write_shards

    def stopping(*arguments):
        for number, _ in enumerate(write_shards(*arguments)):
            if number == 3:
                raise KeyboardInterrupt
            yield

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(task, "_write_shards", stopping)
        export(GPT2, pets, tmp_path / "o", **options)
    export(GPT2, pets, tmp_path / "o", **options)
    assert contents(tmp_path / "o") == contents(tmp_path / "whole")


@pytest.mark.parametrize("is_whole", slow_except([True, False], False))
@pytest.mark.parametrize(
    "options",
    [{}, {"max_tokens": 60_000, "validation": 0.2}, {"max_tokens": 60_000, "sequence_length": 128, "pack": "pad"}],
    ids=str,
)
def test_the_estimate_of_a_mix(options, is_whole, pets, tmp_path):
    sample = replace(take_sample(find_inputs(pets), ReadOptions()), whole=is_whole)
    asked = ExportOptions(weights=(3, 2, 1), global_shuffle=True, **options)
    expected = estimate_mix(GPT2, sample, asked, lambda: input_sizes(GPT2, sample, asked))
    manifest = export(GPT2, pets, tmp_path / "o", weight=[3, 2, 1], global_shuffle=True, **options)
    margin = 0 if is_whole else 0.08
    assert expected.exact == is_whole and expected.shards == len(manifest["shards"])
    assert [expected.tokens, expected.documents] == pytest.approx(
        [manifest["tokens"], manifest["documents"]], rel=margin
    )
    for guess, real in zip(expected.mixture, manifest["mixture"], strict=True):
        assert [guess.tokens, guess.epochs] == pytest.approx([real["tokens"], real["epochs"]], rel=margin)


def test_the_sources_along_a_mix_are_its_inputs(pets, tmp_path):
    export(GPT2, pets, tmp_path / "o", weight=[1, 2, 1], max_tokens=20_000, max_size=9000)
    documents = documents_in(tmp_path / "o")
    words = np.repeat([each[0] for each in documents], [len(each) for each in documents])
    edges, tokens = sources_along(open_shards(tmp_path / "o"), 7, 8)
    assert {name: counts.tolist() for name, counts in tokens.items()} == {
        str(path): [np.count_nonzero(words[start:end] == word) for start, end in pairwise(edges)]
        for path, word in zip(pets, (CAT, DOG, FISH), strict=True)
    }
    assert list(sources_along(open_shards(tmp_path / "o"), 7, 2).tokens) == [str(pets[1]), "2 others"]
