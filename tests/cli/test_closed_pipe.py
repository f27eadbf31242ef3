import json
import os
import subprocess
import sys

import pytest

BYTES = ["-t", "bytes"]


@pytest.fixture
def run(tmp_path):
    """Runs a command with one stream going to a pipe whose reader has left."""
    (tmp_path / "a.jsonl").write_text('{"text": "Hello"}\n' * 3000)

    def run(*arguments, closed="stdout"):
        reader, writer = os.pipe()
        os.close(reader)
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writer}
        with os.fdopen(writer, "wb"):
            command = [sys.executable, "-m", "tokenloupe", *arguments]
            return subprocess.run(command, cwd=tmp_path, text=True, check=False, **streams)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["--help"],
        ["count", *BYTES, "a.jsonl"],  # through rich
        ["count", *BYTES, "a.jsonl", "--json"],  # held in the buffer until the end
        ["count", *BYTES, "a.jsonl", "--each"],
        ["chunk", *BYTES, "a.jsonl", "--size", "9"],
    ],
    ids=" ".join,
)
def test_a_closed_output_ends_the_command_quietly(run, command):
    ended = run(*command)
    assert (ended.returncode, ended.stderr) == (141, "")


def test_a_difference_keeps_its_status(run):
    ended = run("agree", *BYTES, "-t", "cl100k_base", "--text", "Hello", "--json")
    assert (ended.returncode, ended.stderr) == (1, "")


def test_closed_notes_stop_no_work_and_change_no_status(run):
    ended = run("count", *BYTES, "a.jsonl", "--over", "4", "--json", closed="stderr")
    assert (ended.returncode, len(json.loads(ended.stdout))) == (0, 3000)
    assert run("count", *BYTES, "absent.txt", closed="stderr").returncode == 2
