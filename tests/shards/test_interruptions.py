"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import distributed
import psutil
import pytest

from sweeps import slow_except
from tokenloupe import InputError, export
from tokenloupe.cli.export import resumable

SPEC, MAX_SIZE = "sample-bpe", 6000


@pytest.fixture
def inputs(corpus):
    """Enough for a few hundred shards, so that there is a midway."""
    for path in corpus[0].iterdir():
        path.write_bytes(path.read_bytes() * 90)
    return corpus[0]


@pytest.fixture
def expected(inputs, tmp_path, contents):
    export(SPEC, inputs, tmp_path / "whole", max_size=MAX_SIZE)
    return contents(tmp_path / "whole")


@pytest.fixture
def start():
    """Starts Python in a process group of its own, which ends with the test."""
    started = []

    def run(*arguments, **options):
        # A shell's background job ignores Ctrl-C, and would pass that on.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **options))
        return started[-1]

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return result


def start_export(start, inputs, out, *flags):
    command = ("export", "-t", SPEC, inputs, "--out", out, "--max-size", MAX_SIZE, *flags)
    return start("-c", "from tokenloupe.cli import main; main()", *command, stderr=subprocess.PIPE)


def workers_of(command):
    return [child for child in psutil.Process(command.pid).children() if "spawn_main" in " ".join(child.cmdline())]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("way", slow_except(["kill -9", "Ctrl-C", "kill -9 a worker"], "kill -9"))
def test_an_interrupted_export_leaves_no_worker_and_resumes(way, start, inputs, expected, tmp_path, contents):
    out = tmp_path / "out"
    command = start_export(start, inputs, out, "--processes", 3)  # itself and two workers
    until(lambda: len(workers_of(command)) == 2 and any(out.glob(".partial/*/3.npy.partial")))
    children, workers = psutil.Process(command.pid).children(recursive=True), workers_of(command)
    if way == "Ctrl-C":
        os.killpg(command.pid, signal.SIGINT)  # as a terminal does
    else:
        (command if way == "kill -9" else workers[0]).kill()
    errors = command.communicate(timeout=90)[1].decode()
    until(lambda: all(map(has_ended, children)))
    assert command.returncode == {"kill -9": -9, "Ctrl-C": 130, "kill -9 a worker": 2}[way] and contents(out) == {}
    assert "Traceback" not in errors and (way == "kill -9" or "to resume" in errors)

    # A shard is finished once the next has begun. Writing it again would change its time stamp.
    folders = [path.parent for path in out.glob(".partial/*/3.npy.partial")]
    stamps = {(folder / f"{number}.npy.partial").stat().st_mtime_ns for folder in folders for number in range(3)}
    export(SPEC, inputs, out, max_size=MAX_SIZE)
    assert contents(out) == expected and not (out / ".partial").exists()
    assert stamps <= {path.stat().st_mtime_ns for path in out.glob("*.npy")}


def test_ctrl_c_while_the_workers_start_is_quiet(start, inputs, tmp_path):
    command = start_export(start, inputs, tmp_path / "out", "--processes", 2)

    def a_worker_is_importing():
        return any("msgspec" in area.path for worker in workers_of(command) for area in worker.memory_maps())

    until(a_worker_is_importing)
    os.killpg(command.pid, signal.SIGINT)
    assert command.communicate(timeout=90)[1] == b"Stopped. Run the same command again to resume.\n"


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(start, inputs, expected, tmp_path, contents):
    out, loopback = tmp_path / "out", {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        0, dashboard_address="127.0.0.1:0", host="127.0.0.1", scheduler_kwargs={"dashboard": False}
    ) as cluster:
        flags = [cluster.scheduler_address, "--nthreads=1", "--no-nanny", "--no-dashboard"]
        flags += [f"--{name.replace('_', '-')}={value}" for name, value in loopback.items()]
        workers = [start("-m", "distributed.cli.dask_worker", *flags, "--local-directory", tmp_path) for _ in range(2)]
        until(lambda: len(cluster.scheduler.workers) == 2)
        processes = [psutil.Process(), *(psutil.Process(worker.pid) for worker in workers)]
        listeners = {each.laddr.ip for one in processes for each in one.net_connections() if each.status == "LISTEN"}
        assert listeners == {"127.0.0.1"}

        command = start_export(start, inputs, out, "--scheduler", cluster.scheduler_address)
        writing = []

        def find_writers():
            writing.extend(one for one in processes[1:] for file in one.open_files() if file.path.endswith(".partial"))
            return writing

        until(find_writers)
        writing[0].kill()
        assert not (out / "manifest.json").exists()
        assert command.wait(90) == 0 and contents(out) == expected

        # Bad input met on a worker reaches the user as it is.
        (tmp_path / "bad.jsonl").write_text('{"text": "a"}\nbroken\n')
        with pytest.raises(InputError, match=r"bad\.jsonl, line 2"):
            export(SPEC, tmp_path / "bad.jsonl", tmp_path / "bad", scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("weights", [[], [3, 2, 1]], ids=str)
@pytest.mark.slow
def test_a_killed_shuffle_leaves_no_scratch_and_a_cluster_finishes_it(weights, start, inputs, tmp_path, contents):
    files, out, scratch = sorted(inputs.iterdir()), tmp_path / "out", tmp_path / "scratch"
    options = {"max_size": 30_000, "global_shuffle": True, "weight": weights}
    export(SPEC, files, tmp_path / "whole", **options)
    scratch.mkdir()
    code = "from tokenloupe.shards.export import ordering; ordering.RUN_CHARACTERS = 100_000; import tokenloupe; "
    code += f"tokenloupe.export({SPEC!r}, {list(map(str, files))}, {str(out)!r}, **{options})"
    command = start("-c", code, env=os.environ | {"TMPDIR": str(scratch)})
    until(lambda: any(out.glob(".partial/*/2.npy.partial")))
    command.kill()
    assert command.wait() == -9 and not list(scratch.iterdir())
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        export(SPEC, files, out, scheduler=cluster.scheduler_address, **options)
    assert contents(out) == contents(tmp_path / "whole")


def test_ctrl_c_while_an_import_builds_a_class_is_quiet(capsys):
    class Interrupted:
        def __set_name__(self, owner, name):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), resumable():
        type("Imported", (), {"member": Interrupted()})
    assert "Stopped." in capsys.readouterr().err
