"""What users stored with each released version still opens. The folders in stored/ are never regenerated."""

import shutil
from pathlib import Path

import msgspec
import pytest

from tokenloupe import load, read_documents
from tokenloupe.jobs import export, queue, train
from tokenloupe.shards.dataset import Dataset
from tokenloupe.shards.verify import verify
from tokenloupe.training.record import read_record


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def stored(request, workspace):
    return shutil.copytree(request.param, workspace, dirs_exist_ok=True)


def test_the_export(stored):
    dataset = Dataset(next(stored.glob("jobs/export-*/shards")))
    assert verify(dataset).problems == [] and dataset.documents == 3
    for number, document in enumerate(read_documents(stored / "docs.jsonl")):
        found = dataset.document(number)
        assert (dataset.tokenizer.decode(found.ids), found.origin.id) == (f"{document.text}<|endoftext|>", document.id)


def test_the_trained_tokenizer(stored, cli, monkeypatch):
    assert load("clocks").encode("A clock") == [65, 272]
    assert read_record(stored / "tokenizers/clocks").options.vocab_size == 280
    monkeypatch.chdir(stored)
    assert cli("train", "--repeat", "tokenizers/clocks", "--name", "again").status == 0
    assert load("again").vocabulary.token_bytes == load("clocks").vocabulary.token_bytes


@pytest.mark.parametrize(("kind", "module"), [("export", export), ("train", train)])
def test_the_jobs(stored, kind, module):
    [job] = queue.jobs(kind)
    assert job.record.state == "done" and job.log()
    assert msgspec.convert(job.record.request, module.Request).inputs == ["docs.jsonl"]
    assert isinstance(msgspec.convert(job.record.result, module.Result), module.Result)
