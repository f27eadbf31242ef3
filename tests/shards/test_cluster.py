"""A real Dask scheduler, in a process that cannot import tokenloupe."""

import logging
import subprocess
import sys

import pytest

from tokenloupe import InputError, export

SPEC = "sample-bpe"
SCHEDULER = """
import asyncio, sys
sys.modules["tokenloupe"] = None
from distributed import Scheduler

async def main():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(main())
"""


@pytest.fixture
def scheduler():
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.mark.slow
def test_no_workers_is_said_and_a_bare_scheduler_will_do(scheduler, corpus, tmp_path, contents, monkeypatch, caplog):
    address = scheduler[1]
    monkeypatch.setenv("TOKENLOUPE_WORKER_WAIT", "0")
    with pytest.raises(InputError, match=r"has no workers\. Start one"):
        export(SPEC, corpus[0], tmp_path / "out", scheduler=address)
    assert "has no workers. Waiting" in caplog.text

    monkeypatch.delenv("TOKENLOUPE_WORKER_WAIT")
    flags = ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags]
    with subprocess.Popen([*command, "--local-directory", tmp_path]) as worker:
        try:
            export(SPEC, corpus[0], tmp_path / "out", scheduler=address)
        finally:
            worker.kill()
    export(SPEC, corpus[0], tmp_path / "here")
    assert contents(tmp_path / "out") == contents(tmp_path / "here")


@pytest.mark.slow
def test_a_scheduler_that_dies_or_is_dead(scheduler, corpus, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    process, address = scheduler
    monkeypatch.setattr("tokenloupe.shards.export.cluster._CONNECT_SECONDS", 2)
    monkeypatch.setattr(logging.getLogger("tokenloupe"), "warning", lambda *_: process.kill())  # once it is waiting
    with pytest.raises(InputError, match="stopped answering"):
        export(SPEC, corpus[0], tmp_path / "out", scheduler=address)
    assert "Traceback" not in caplog.text
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        export(SPEC, corpus[0], tmp_path / "out", scheduler=address)
