"""Real runner processes. An input that is a named pipe holds a job for as long as a test needs."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tokenloupe import load
from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import queue
from tokenloupe.jobs.export import Request
from tokenloupe.shards.export.options import ExportOptions


def submit(path):
    return queue.submit("export", "A title", Request("sample-bpe", [str(path)], ReadOptions(), ExportOptions()))


def look(folder):
    return next(job for job in queue.jobs() if job.folder == folder)


def wait_for(folder, state):
    deadline = time.monotonic() + 60
    while (job := look(folder)).record.state != state:
        assert job.active and time.monotonic() < deadline, (job.record, job.log())
        time.sleep(0.05)
    return job


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    yield tmp_path / "pipe.txt"
    for job in queue.jobs():
        queue.cancel(job.folder)


@pytest.mark.slow
def test_jobs_take_turns_and_a_blocked_one_can_be_cancelled(pipe, tmp_path):
    (tmp_path / "a.txt").write_text("Hello there")
    first, second, third = submit(pipe), submit(pipe), submit(tmp_path / "a.txt")
    wait_for(first, "running")
    assert [job.record.state for job in queue.jobs()] == ["waiting", "waiting", "running"]
    with pytest.raises(InputError, match="Cancel it first"):
        queue.delete(first)
    queue.cancel(first)
    wait_for(first, "cancelled")
    wait_for(second, "running")
    assert look(third).record.state == "waiting"
    queue.cancel(second)
    done, tokenizer = wait_for(third, "done"), load("sample-bpe")
    [shard] = (third / done.record.result["out"]).glob("*.npy")
    assert np.fromfile(shard, "<u2").tolist() == [*tokenizer.encode("Hello there"), tokenizer.eos_id]
    queue.delete(third)
    assert not third.exists() and len(queue.jobs()) == 2


def test_a_killed_runner_shows_as_interrupted_and_resumes(pipe, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **more: started.append(popen(*args, **more)) or started[-1])
    folder = submit(pipe)
    wait_for(folder, "running")
    queue.resume(folder)
    assert len(started) == 1
    started[0].send_signal(signal.SIGKILL)
    wait_for(folder, "interrupted")
    pipe.unlink()
    pipe.write_text("Now a file")
    queue.resume(folder)
    assert "1 document" in wait_for(folder, "done").record.result["summary"]


def test_a_job_outlives_its_starter_and_says_why_it_failed(tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('imported from the working folder')")
    code = (
        "from tokenloupe.jobs import queue, export as e;"
        "print(queue.submit('export', 't', e.Request('sample-bpe', ['gone.txt'], e.ReadOptions(), e.ExportOptions())))"
    )
    folder = Path(subprocess.check_output([sys.executable, "-P", "-c", code], cwd=tmp_path, text=True).strip())
    job = wait_for(folder, "failed")
    assert "gone.txt" in job.record.error and "gone.txt" in job.log()


@pytest.mark.parametrize("content", [None, b"", b"[]", b"\xff", b'{"format_version": 1}', b'{"format_version": 2}'])
def test_a_damaged_record_is_listed_and_can_be_deleted(workspace, content):
    (folder := workspace / "jobs" / "export-1").mkdir(parents=True)
    if content is not None:
        (folder / "job.json").write_bytes(content)
    [job] = queue.jobs("export")
    assert job.record.state == "failed" and "job.json" in job.record.error
    queue.delete(job.folder)
    assert queue.jobs() == []


def test_a_double_click_starts_one_job(pipe):
    def click(seed):
        request = Request("sample-bpe", [str(pipe)], ReadOptions(), ExportOptions(seed=seed))
        return queue.submit("export", "A title", request, unless_active=True)

    assert click(0) == click(0) != click(1)
    assert len(queue.jobs()) == 2
