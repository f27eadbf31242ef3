"""What a second run does with a folder that a failed one left."""

import json
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import fsspec
import pytest

from tokenloupe import InputError, export, open_shards
from tokenloupe.documents.remote import fingerprint_of
from tokenloupe.shards.export.checkpoint import read_checkpoint
from tokenloupe.shards.output import LocalFolder
from tokenloupe.shards.writer import ShardWriter

SPEC = "sample-bpe"


@pytest.fixture
def stopped(monkeypatch, tmp_path):
    """Exports to `out` until all is encoded and `moves` files are in place."""
    monkeypatch.chdir(tmp_path)

    def run(inputs="corpus", moves=0, spec=SPEC, **options):
        left, move = iter(range(moves)), LocalFolder.move

        def failing(*arguments):
            if next(left, None) is None:
                raise OSError("No space left")
            move(*arguments)

        with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
            patch.setattr(LocalFolder, "move", failing)
            export(spec, inputs, "out", **options)
        return Path("out")

    return run


def test_a_folder_with_only_a_partial_of_the_users_is_refused(corpus, tmp_path):
    (mine := tmp_path / "out/.partial/notes.txt").parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=r"already holds \.partial/notes\.txt"):
        export(SPEC, corpus[0], tmp_path / "out")
    assert mine.read_text() == "mine"


def test_only_our_own_work_is_cleared(corpus, stopped):
    out = stopped()
    task = next(out.glob(".partial/*/checkpoint")).parent
    mine = {out / ".partial/notes.txt", out / ".partial/tokenizer/notes.txt", task / "notes.partial", out / "README"}
    for path in (*mine, out / ".manifest.json.77.partial", task / ".checkpoint.77.partial"):
        path.write_text("mine")
    export(SPEC, "corpus", out)
    assert {path for path in out.rglob("*") if path.is_file() and path.read_bytes() == b"mine"} == mine
    assert {path for path in out.glob(".partial/**/*") if path.is_file()} == mine - {out / "README"}


@pytest.mark.parametrize("name", ["part-1-00000.npy", "part-2-00000.csv.gz", "manifest.json", "tokenizer"])
def test_a_file_put_in_the_way_is_kept(name, corpus, stopped, contents):
    out = stopped()
    mine = next((out / name).iterdir()) if name == "tokenizer" else out / name
    mine.write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        export(SPEC, "corpus", out)
    assert mine.read_text() == "mine"
    mine.unlink()
    export(SPEC, "corpus", out)
    export(SPEC, "corpus", "whole")
    assert contents(out) == contents(Path("whole")) and not (out / ".partial").exists()


@pytest.mark.parametrize("moves", [0, 3])
@pytest.mark.parametrize("damage", [b"", b'{"shards": [{"bytes": 3}]}', b'{"a": ' + b"[" * 100_000], ids=range(3))
def test_a_damaged_checkpoint_and_ledger_resume(damage, moves, corpus, stopped, contents):
    out = stopped(moves=moves)
    for path in (*out.glob(".partial/*/checkpoint"), out / ".export-ledger"):
        path.write_bytes(damage)
    export(SPEC, "corpus", out)
    export(SPEC, "corpus", "whole")
    assert contents(out) == contents(Path("whole"))


@pytest.mark.slow
@pytest.mark.parametrize("moves", [0, 5])
@pytest.mark.parametrize("suffix", [".ds", ".ds.index", ".ds.metadata", ".ds.loss", ".csv.gz"])
def test_a_lost_file_is_written_again_or_reported(suffix, moves, stopped, contents):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    Path("chat.jsonl").write_text((json.dumps({"messages": turns}) + "\n") * 40)
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}<|endoftext|>{% endfor %}"
    options = {"format": "datatrove", "chat": True, "template": template, "max_size": 600}
    out = stopped("chat.jsonl", moves, **options)
    next(out.rglob(f"part-0-00000{suffix}" if moves else f"0{suffix}.partial")).unlink()
    export(SPEC, "chat.jsonl", out, **options)
    export(SPEC, "chat.jsonl", "whole", **options)
    assert contents(out) == contents(Path("whole"))
    next(out.rglob(f"part-0-00001{suffix}")).unlink()
    with pytest.raises(InputError, match=f"00001{suffix} is gone or changed"):
        export(SPEC, "chat.jsonl", out, **options)
    (out / "manifest.json").unlink()
    export(SPEC, "chat.jsonl", out, **options)
    assert contents(out) == contents(Path("whole"))


@pytest.mark.parametrize("spelling", ["./corpus/", "{}/corpus", "corpus/../corpus/*.jsonl", "link"])
@pytest.mark.parametrize("options", [{}, {"weight": [1]}])
def test_another_spelling_resumes(spelling, options, corpus, stopped, contents, tmp_path):
    out = stopped(**options)
    Path("link").symlink_to("corpus")
    stamps = {path.stat().st_mtime_ns for path in out.glob(".partial/*/0.npy.partial")}
    for _ in range(2):
        export(SPEC, spelling.format(tmp_path), out, **options)
    export(SPEC, "corpus", "whole", **options)
    assert contents(out) == contents(Path("whole"))
    assert stamps == {path.stat().st_mtime_ns for path in out.glob("*.npy")}


def test_without_a_ledger_the_usual_spellings_resume(corpus, stopped):
    (stopped() / ".export-ledger").unlink()  # as the first release left it
    assert export(SPEC, corpus[0], "out")["inputs"][0]["name"] == "corpus/0.jsonl"


def test_a_copy_with_the_same_sizes_and_times_is_another_input(corpus, stopped):
    stopped()
    with pytest.raises(InputError, match="unfinished export of other"):
        export(SPEC, shutil.copytree("corpus", "copy"), "out")


@pytest.mark.slow
@pytest.mark.parametrize("moves", [0, 5])
@pytest.mark.parametrize("change", ["touch", "edit", "add", "remove"])
def test_a_changed_input_is_written_again(change, moves, corpus, stopped, contents, cli):
    out, last = stopped(moves=moves), Path("corpus/2.jsonl")
    (out / "notes.txt").write_text("mine")
    if change == "touch":
        os.utime(last, (1, 1))
    elif change == "remove":
        last.unlink()
    else:
        (last if change == "edit" else Path("corpus/3.jsonl")).write_text('{"text": "new"}\n')
    done = cli("export", "-t", SPEC, "corpus", "--out", out)
    assert done.status == 0 and "since this export began" in " ".join(done.err.split())
    export(SPEC, "corpus", "whole")
    assert contents(out) == contents(Path("whole")) | {"notes.txt": b"mine"} and not (out / ".partial").exists()
    os.utime("corpus/0.jsonl", (2, 2))
    with pytest.raises(InputError, match=r"finished export of other inputs: corpus/0\.jsonl changed"):
        export(SPEC, "corpus", out)
    assert open_shards(out).verify().ok


def test_a_file_on_the_hub_is_known_by_its_blob():
    assert fingerprint_of({"size": 3, "blob_id": "a", "last_commit": None}) != fingerprint_of(
        {"size": 3, "blob_id": "b"}
    )


def test_without_a_ledger_a_touched_input_has_a_way_on(corpus, stopped, contents):
    (stopped() / ".export-ledger").unlink()
    os.utime("corpus/2.jsonl", (1, 1))
    with pytest.raises(InputError, match=r"empty the file .*out/\.export-plan"):
        export(SPEC, "corpus", "out")
    Path("out/.export-plan").write_bytes(b"")
    export(SPEC, "corpus", "out")
    export(SPEC, "corpus", "whole")
    assert contents(Path("out")) == contents(Path("whole"))


def test_an_export_that_named_a_url_with_its_credentials_resumes(stopped, contents, monkeypatch):
    url = "memory://me:hunter2@box/docs.jsonl"
    with fsspec.open(url, "w") as file:
        file.write('{"text": "Hello"}\n')
    with monkeypatch.context() as patch:  # as the first release named it
        patch.setattr("tokenloupe.documents.inputs.without_credentials", str)
        (stopped(url) / ".export-ledger").unlink()
    assert "credentials" in export(SPEC, url, "out")["notes"][-1]
    export(SPEC, url, "whole")
    assert contents(Path("out")) == contents(Path("whole"))
    assert not any(b"hunter2" in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


def test_an_export_that_knew_only_the_size_of_a_web_page_resumes(stopped, monkeypatch):
    with fsspec.open(url := "memory://dated/docs.jsonl", "w") as file:
        file.write('{"text": "Hello"}\n')
    facts = {"size": 18, "Last-Modified": "Tue, 29 Dec 2026 06:40:42 GMT"}
    monkeypatch.setattr("tokenloupe.documents.remote.fingerprint_of", lambda _: "18:")  # as in the first release
    (stopped(url) / ".export-ledger").unlink()
    monkeypatch.setattr("tokenloupe.documents.remote.fingerprint_of", lambda _: fingerprint_of(facts))
    assert export(SPEC, url, "out")["notes"] == []


def test_a_mix_whose_inputs_overlap_resumes_under_its_own_names(corpus, stopped, tmp_path):
    stopped(["corpus", "./corpus/0.jsonl"], weight=[1, 1])
    manifest = export(SPEC, [tmp_path / "corpus", "corpus/0.jsonl"], "out", weight=[1, 1])
    assert [each["input"] for each in manifest["mixture"]] == ["corpus", "./corpus/0.jsonl"]


@pytest.fixture
def interrupted(monkeypatch, tmp_path, corpus):
    """An export to `out`, stopped two shards into its second input: its checkpoints, and its options."""
    monkeypatch.chdir(tmp_path)
    options, finish = {"max_size": 1000, "processes": 1}, ShardWriter.finish
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            ShardWriter, "finish", lambda self: 1 / 0 if len(_checkpoints()) > 1 and self.number == 2 else finish(self)
        )
        export(SPEC, "corpus", "out", **options)
    return sorted(_checkpoints(), key=lambda path: b'"done":true' in path.read_bytes()), options


def _checkpoints():
    return list(Path("out").glob(".partial/*/checkpoint"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb'"next_document":\d+', b'"next_document":30'),
        (rb'"tokens_done":\d+', b'"tokens_done":1'),
        (rb'"tokens":\d+', b'"tokens":7'),
        (rb'"done":false', b'"done":true'),
        (rb'"next_document"', b'"next_documenu"'),
        (rb'(?s)"checksum"(.*)"tokens":\d+', rb'"checksun"\1"tokens":7'),
    ],
)
def test_a_checkpoint_that_is_changed_but_still_reads_is_not_believed(old, new, interrupted, contents):
    (unfinished, _), options = interrupted
    changed, count = re.subn(old, new, unfinished.read_bytes(), count=1)
    assert count
    unfinished.write_bytes(changed)
    export(SPEC, "corpus", "out", **options)
    export(SPEC, "corpus", "whole", **options)
    assert contents(Path("out")) == contents(Path("whole"))


def test_the_work_of_another_task_is_not_believed(interrupted, contents):
    (unfinished, done), options = interrupted
    shutil.copytree(done.parent, unfinished.parent, dirs_exist_ok=True)
    export(SPEC, "corpus", "out", **options)
    export(SPEC, "corpus", "whole", **options)
    assert contents(Path("out")) == contents(Path("whole"))


def test_a_sound_checkpoint_is_believed(interrupted, monkeypatch):
    checkpoints, options = interrupted
    written, finish = [], ShardWriter.finish
    kept = sum(path.read_bytes().count(b'"hashes"') for path in checkpoints)
    monkeypatch.setattr(ShardWriter, "finish", lambda self: written.append(self) or finish(self))
    assert len(export(SPEC, "corpus", "out", **options)["shards"]) == len(written) + kept > len(written)


def test_the_first_releases_checkpoints_are_believed():
    stored = list(Path(__file__).parents[1].glob("stored/version-1/**/checkpoint"))
    tasks = [SimpleNamespace(name=path.parent.name, folder=LocalFolder(path.parent)) for path in stored]
    assert sorted(len(read_checkpoint(task).shards) for task in tasks) == [1, 1, 1, 1, 3]
