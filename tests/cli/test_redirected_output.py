"""A command whose output is redirected to a file among its inputs does not read that file."""

import json
import subprocess
import sys

import pytest

CHUNK = ["chunk", "-t", "bytes", "--size", "99"]


def run(folder, *arguments, mode="w"):
    with (folder / "out.jsonl").open(mode) as out, (folder / "log.txt").open("w") as log:
        print("An earlier line of the log.", file=log, flush=True)
        command = [sys.executable, "-m", "tokenloupe", *arguments]
        return subprocess.run(command, cwd=folder, stdout=out, stderr=log, check=False).returncode


@pytest.mark.slow
@pytest.mark.parametrize("inputs", [["."], ["*"], ["a.jsonl", "out.jsonl"]])
def test_chunk_reads_only_the_documents(tmp_path, inputs):
    (tmp_path / "a.jsonl").write_text('{"text": "Hello"}\n' * 300)  # more than a buffer of output
    assert run(tmp_path, *CHUNK, *inputs) == 0
    assert [json.loads(line)["text"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == ["Hello"] * 300


def test_count_leaves_out_its_log(tmp_path):
    (tmp_path / "a.txt").write_text("Hello")
    assert run(tmp_path, "count", "-t", "bytes", ".", "--json") == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())[0]["tokens"] == 5


def test_appending_to_an_input_is_refused(tmp_path):
    for name in ("a.jsonl", "out.jsonl"):
        (tmp_path / name).write_text('{"text": "Hello"}\n')
    assert run(tmp_path, *CHUNK, "a.jsonl", "out.jsonl", mode="a") == 2
    assert "out.jsonl is both an input and" in (tmp_path / "log.txt").read_text()
    assert (tmp_path / "out.jsonl").read_text() == '{"text": "Hello"}\n'
