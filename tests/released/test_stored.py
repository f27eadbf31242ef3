"""What users stored with each released version still opens."""

import gzip
import json
import os
import shutil
import time

import msgspec
import numpy as np
import pyarrow.parquet as pq
import pytest

from tokenloupe import load, read_documents
from tokenloupe.jobs import export, queue, train
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.verify import verify
from tokenloupe.training.record import read_record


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


@pytest.mark.parametrize("name", ["dolma", "llmc", "parquet"])
def test_a_killed_export_resumes_to_the_same_bytes(stored, cli, monkeypatch, name):
    monkeypatch.chdir(inputs := stored / "unfinished")
    for path in inputs.glob("*.jsonl"):
        os.utime(path, ns=(0, 0))  # as they were, since git keeps no times
    killed, arguments = inputs / name / "killed", (inputs / name / "arguments.txt").read_text().split()
    checkpoints = [json.loads(path.read_text()) for path in killed.glob(".partial/*/checkpoint")]
    finished = {
        path.stat().st_ino for path in killed.glob(".partial/*/0.*.partial") if path.with_name("checkpoint").is_file()
    }
    assert any(each["shards"] for each in checkpoints) and not (killed / "manifest.json").exists()
    for out in ("killed", "whole", "fresh"):
        assert cli(*arguments, "--out", f"{name}/{out}").status == 0
    assert finished <= {path.stat().st_ino for path in killed.rglob("*")}, "finished shards were written again"
    assert files_in(killed) == files_in(inputs / name / "fresh")
    assert files_in(killed, content) == files_in(inputs / name / "whole", content)


def files_in(folder, read=lambda path: path.read_bytes()):
    return {path.relative_to(folder): read(path) for path in folder.rglob("[!.]*") if path.is_file()}


def content(path):
    """Compressed bytes depend on the version of a library, and the manifest names ours."""
    if path.suffix == ".gz":
        return gzip.decompress(path.read_bytes())
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pydict()
    if path.name == "manifest.json":
        manifest = json.loads(path.read_text())
        return [(shard["path"], shard["documents"], shard["tokens"]) for shard in manifest["shards"]]
    return path.read_bytes()
