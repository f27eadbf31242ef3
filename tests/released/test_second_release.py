"""What users stored with release 0.2, in the forms that were new in it, still opens."""

import json
import pickle
from importlib import import_module

import msgspec
import pytest

from tokenloupe import load, open_shards, read_documents
from tokenloupe.jobs import queue
from tokenloupe.jobs.kinds import KINDS
from tokenloupe.training.prune.record import read_pruning_record
from tokenloupe.training.record import read_record


@pytest.fixture(autouse=True)
def stored(open_release):
    return open_release("release-0.2")


@pytest.fixture
def replies():
    return [f"{document.text}<|endoftext|>" for document in read_documents("unfinished/a.jsonl")]


def trained_text(shards, number):
    return load("clocks").decode(shards[number][shards.trained(number)].tolist()).strip()


def test_the_jobs():
    assert sorted(job.record.kind for job in queue.jobs()) == ["convert", "export", "prune", "train", "train"]
    for job in queue.jobs():
        module = import_module(KINDS[job.record.kind])
        assert job.record.state == "done"
        assert isinstance(msgspec.convert(job.record.request, module.Request), module.Request)
        assert isinstance(msgspec.convert(job.record.result, module.Result), module.Result)


def test_the_extended_tokenizer(stored, cli):
    base, longer = load("clocks"), load("longer")
    added = json.loads((stored / "tokenizers/longer/added.json").read_text())
    assert [row["id"] for row in added] == list(range(len(base), len(base) + 8))
    assert all(longer.decode([row["id"]]) == base.decode(row["base_ids"]) for row in added)
    assert read_record(stored / "tokenizers/longer").options.add == 8
    assert cli("train", "--repeat", "tokenizers/longer", "--name", "again").status == 0
    assert load("again").vocabulary.token_bytes == longer.vocabulary.token_bytes


def test_the_pruned_tokenizer(stored):
    base, shorter = load("clocks"), load("shorter")
    old_ids = json.loads((stored / "tokenizers/shorter/id_map.json").read_text())
    assert [base.decode([each]) for each in old_ids] == [shorter.decode([each]) for each in range(270)]
    assert read_pruning_record(stored / "tokenizers/shorter").vocab_size == 270


def test_the_converted_tokenizer():
    text = "A clock<|endoftext|>"
    assert load("ranks").encode(text, parse_special=True) == load("clocks").encode(text, parse_special=True)


@pytest.mark.parametrize("pattern", ["jobs/export-*/shards", "unfinished/masks/whole"])
def test_the_masks(stored, replies, pattern):
    shards = open_shards(next(stored.glob(pattern)))
    assert shards.verify().problems == []
    assert [trained_text(shards, number) for number in range(len(shards))] == replies


def test_the_preference_pairs(replies):
    chosen = open_shards("pairs")
    assert [trained_text(chosen, number) for number in range(len(chosen))] == replies[:3]
    assert trained_text(chosen.rejected, 2) == "None<|endoftext|>"


@pytest.mark.parametrize("name", ["mix", "shuffle"])
def test_mixed_and_shuffled_documents_keep_their_origins(name):
    texts = {each.id: each.text for each in read_documents("unfinished/a.jsonl", "unfinished/b.jsonl")}
    shards = open_shards(f"unfinished/{name}/whole")
    assert shards.verify().problems == [] and len(shards) > 20
    assert all(shards.text(number) == f"{texts[shards.origin(number).id]}\n" for number in range(len(shards)))


def test_the_pickles(stored):
    expected = json.loads((stored / "pickles/expected.json").read_text())
    opened = {path.stem: pickle.loads(path.read_bytes()) for path in stored.glob("pickles/*.pickle")}
    document, chunker = opened.pop("document"), opened.pop("chunker-structure")
    assert document == next(read_documents("page.md"))
    found = {name: tokenizer.encode(document.text, add_special=True) for name, tokenizer in opened.items()}
    found["chunker-structure"] = [[each.start, each.end, each.ids] for each in chunker.chunks(document)]
    assert found == expected
