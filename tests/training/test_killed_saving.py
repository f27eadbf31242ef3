"""A run that is killed at any step of saving can be run again."""

import itertools
import signal
import subprocess
import sys

import pytest

from sweeps import slow_except
from tokenloupe import InputError, train
from tokenloupe.workspace.paths import SAMPLE_FOLDER
from tokenloupe.workspace.result_folder import save_folder

TEXT = SAMPLE_FOLDER / "prose.md"
# It kills itself just before its n-th renaming or removal of a file beside or in the result.
KILLED = """
import os, signal, sys, tokenloupe
text, out, steps = sys.argv[1], sys.argv[2], iter(range(int(sys.argv[3])))
def watch(event, details):
    if event in ("os.rename", "os.remove") and str(details[0]).startswith(os.path.dirname(out)):
        if os.path.exists(details[0]) and next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
tokenloupe.train(text, out, model="wordlevel", vocab_size=50)
"""


def killed_at(step, out):
    status = subprocess.run([sys.executable, "-c", KILLED, TEXT, out, str(step)], check=False).returncode
    assert status in (0, -signal.SIGKILL)
    return status != 0


def run(out):
    train(TEXT, out, model="wordlevel", vocab_size=50)
    return {path.name: path.read_bytes() for path in out.iterdir()}


@pytest.mark.parametrize("exists", slow_except([False, True], True))
def test_it_can_be_run_again(tmp_path, exists):
    expected = run(tmp_path / "whole")
    for step in itertools.count():
        out = tmp_path / str(step) / "out"
        (out if exists else out.parent).mkdir(parents=True)
        if not killed_at(step, out):
            break
        assert out.exists() == exists
        assert run(out) == expected
        assert list(out.parent.iterdir()) == [out]
    assert step > len(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["notes.txt", "training.json", "tokenizer.json"])
def test_what_the_user_put_there_since_is_never_removed(tmp_path, name):
    assert killed_at(2, tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="already holds something else"):
        run(tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_what_an_earlier_release_left_is_finished_if_it_is_the_same(tmp_path):
    expected = run(tmp_path)
    (tmp_path / "training.json").rename(tmp_path / ".training.json.123.partial")
    with pytest.raises(InputError, match="already holds something else"):
        train(TEXT, tmp_path, model="wordlevel", vocab_size=60)
    assert (tmp_path / "tokenizer.json").read_bytes() == expected["tokenizer.json"]
    assert run(tmp_path) == expected


def test_another_result_can_take_the_folder(tmp_path):
    assert killed_at(3, tmp_path)
    save_folder(tmp_path, {"other.model": b"x"})
    assert [path.name for path in tmp_path.iterdir()] == ["other.model"]
