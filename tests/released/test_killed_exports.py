"""An export that a released version left unfinished is finished by this one."""

import gzip
import json
import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

KILLED = sorted(Path(__file__).parents[1].glob("stored/*/unfinished/*/killed"))


@pytest.mark.parametrize(("release", "name"), [(path.parts[-4], path.parts[-2]) for path in KILLED])
def test_a_killed_export_resumes_to_the_same_bytes(open_release, cli, monkeypatch, release, name):
    monkeypatch.chdir(inputs := open_release(release) / "unfinished")
    for path in inputs.glob("*.jsonl"):
        os.utime(path, ns=(0, 0))  # as they were, since git keeps no times
    killed, arguments = inputs / name / "killed", (inputs / name / "arguments.txt").read_text().split()
    finished = {
        written(path) for path in killed.glob(".partial/*/0.*.partial") if path.with_name("checkpoint").is_file()
    }
    assert finished or name == "mix"  # a mix keeps no checkpoints, and starts over
    assert not (killed / "manifest.json").exists()
    for out in ("killed", "whole", "fresh"):
        assert cli(*arguments, "--out", f"{name}/{out}").status == 0
    assert finished <= set(map(written, killed.rglob("*"))), "finished shards were written again"
    assert files_in(killed) == files_in(inputs / name / "fresh")
    assert files_in(killed, content) == files_in(inputs / name / "whole", content)


def written(path):
    return path.stat().st_ino, path.stat().st_mtime_ns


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
