import json
import multiprocessing
import os

import pytest

from tokenloupe.shards.export import pool


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 2)
    (folder := tmp_path / "corpus").mkdir()
    for number in range(3):
        (folder / f"{number}.jsonl").write_text(json.dumps({"text": f"Document {number}."}) + "\n")
    return folder


@pytest.mark.parametrize(("processes", "early"), [(None, 0), (1, 0), (2, 1), (64, 0)])
def test_workers_start_early_only_for_idle_cores_and_end_unused(corpus, processes, early):
    before = set(multiprocessing.active_children())
    with pool.head_start([str(corpus), "s3://no/such", "nul\0"], processes):
        assert len(set(multiprocessing.active_children()) - before) == early
    assert set(multiprocessing.active_children()) <= before


def test_the_early_pool_is_the_one_that_works(corpus):
    before = set(multiprocessing.active_children())
    with pool.head_start([str(corpus)], 2):
        [early] = set(multiprocessing.active_children()) - before
        taken = pool.take_pool(1)
        try:
            assert taken.executor.submit(os.getpid).result() == early.pid
        finally:
            taken.close()


def test_a_refused_export_leaves_no_worker(corpus, cli, tmp_path):
    before = set(multiprocessing.active_children())
    refused = cli("export", "-t", "gpt2", corpus, "--processes", 2, "--eos-id", 99_999, "--out", tmp_path / "out")
    assert refused.status == 2
    assert set(multiprocessing.active_children()) <= before
