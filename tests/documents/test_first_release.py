"""An export that the first release began never mixes its way of reading a file with today's."""

import gzip
import lzma

import pandas as pd
import pytest

from tokenloupe import export
from tokenloupe.documents.first_release import reads_as_first_released
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export import task

RECORD = b'{"text": "High water is at six.", "body": "Low water is at noon."}\n'
SENTENCES = b"".join(b"The tide came in early on day %d\n" % day for day in range(200))


@pytest.mark.parametrize(
    ("name", "content", "options", "is_certain"),
    [
        ("a.txt", "Café".encode(), {}, True),
        ("a.jsonl.gz", gzip.compress(RECORD), {}, True),
        ("a.jsonl", RECORD, {"text_field": "body"}, True),
        ("a.parquet", pd.DataFrame({"text": ["Tides"]}).to_parquet(), {}, True),
        ("a.parquet", pd.DataFrame({"sentence": ["1"], "said": ["High water"]}).to_parquet(), {}, False),
        ("a.jsonl", b'{"sentence": "1", "said": "High water"}\n', {}, False),
        ("a.jsonl.xz", lzma.compress(RECORD), {}, False),
        ("a.jl", RECORD, {}, False),
        ("a.jsonl.1", RECORD, {}, False),
        ("a.csv", SENTENCES, {}, False),
        ("a.txt", "Café crème à Genève".encode("cp1252"), {}, False),
        ("a.parquet", b"PAR1\x15 cut short", {}, False),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_which_files_are_certain_to_read_alike(tmp_path, name, content, options, is_certain):
    (tmp_path / name).write_bytes(content)
    [file] = find_inputs([tmp_path / name])
    assert reads_as_first_released(file, ReadOptions(**options)) == is_certain


def test_work_on_a_file_that_reads_differently_is_done_again(tmp_path, monkeypatch, as_first_released):
    (table := tmp_path / "a.csv").write_bytes(SENTENCES)
    task_documents, write_shards = task.task_documents, task._write_shards

    def killed_after_one_shard(*arguments):
        yield next(write_shards(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        # The first release took the first sentence for a header.
        patch.setattr(task, "task_documents", lambda *arguments: list(task_documents(*arguments))[1:])
        patch.setattr(task, "_write_shards", killed_after_one_shard)
        export("gpt2", table, tmp_path / "killed", max_size=1000, processes=1)
    [checkpoint] = tmp_path.glob("killed/.partial/*/checkpoint")
    as_first_released(checkpoint)

    resumed, fresh = (export("gpt2", table, tmp_path / out, max_size=1000) for out in ("killed", "fresh"))
    assert resumed["shards"] == fresh["shards"]
