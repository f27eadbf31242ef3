"""What users stored with the first release still opens."""

import shutil
import time

import msgspec
import numpy as np
import pytest

from tokenloupe import load, read_documents
from tokenloupe.jobs import export, queue, train
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.verify import verify
from tokenloupe.training.record import read_record


@pytest.fixture
def stored(open_release):
    return open_release("version-1")


def test_the_export(stored):
    dataset = Shards(next(stored.glob("jobs/export-*/shards")))
    assert verify(dataset).problems == [] and dataset.entries == 3
    for number, document in enumerate(read_documents(stored / "docs.jsonl")):
        found = dataset.entry(number)
        assert (dataset.tokenizer.decode(found.ids), found.origin.id) == (f"{document.text}<|endoftext|>", document.id)


def test_the_trained_tokenizer(stored, cli):
    assert load("clocks").encode("A clock") == [65, 272]
    assert read_record(stored / "tokenizers/clocks").options.vocab_size == 280
    assert cli("train", "--repeat", "tokenizers/clocks", "--name", "again").status == 0
    assert load("again").vocabulary.token_bytes == load("clocks").vocabulary.token_bytes


@pytest.mark.parametrize(("kind", "module"), [("export", export), ("train", train)])
def test_the_jobs(stored, kind, module):
    [job] = queue.jobs(kind)
    assert job.record.state == "done" and job.log()
    assert msgspec.convert(job.record.request, module.Request).inputs == ["docs.jsonl"]
    assert isinstance(msgspec.convert(job.record.result, module.Result), module.Result)


def test_the_uploads(stored):
    assert load("my_words").decode(load("my_words").encode("A clock")) == "A clock"
    texts = [document.text for document in read_documents("uploads/documents/my_notes.csv")]
    assert texts == ["Die Uhr schlägt zwölf.", "A clock"]


def test_jobs_that_were_still_queued_run(stored):
    folders = [shutil.move(folder, stored / "jobs") for folder in sorted(stored.glob("queued/*"))]
    assert sorted(job.record.state for job in queue.jobs()) == ["done", "done", "interrupted", "interrupted"]
    for folder in folders:
        queue.resume(stored / folder)
    deadline = time.monotonic() + 120
    while any(job.active for job in queue.jobs()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert [(job.record.state, job.record.error) for job in queue.jobs()] == [("done", "")] * 4
    clocks = load("clocks")
    ids = [*clocks.encode("Die Uhr schlägt zwölf."), clocks.eos_id, *clocks.encode("A clock"), clocks.eos_id]
    assert np.fromfile(stored / folders[0] / "shards/part-0-00000.ds", "<u2").tolist() == ids
    assert len(load("waited").vocabulary) == 270
