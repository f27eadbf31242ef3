"""Off loopback nothing reaches outside the workspace, no archive or manifest leaves its folder, no regex runs on."""

import json
import time
import zipfile
from pathlib import Path

import pytest

from tokenloupe import InputError, agree, export, load
from tokenloupe.analysis.agreement.stages import diagnose
from tokenloupe.analysis.explain.words import context_of
from tokenloupe.core import regexes
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.jobs import export as export_job
from tokenloupe.jobs import queue
from tokenloupe.jobs import train as train_job
from tokenloupe.loading.hub import HubId
from tokenloupe.loading.spec import load_watched
from tokenloupe.shards import archive
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.training.boundaries import cutter
from tokenloupe.training.options import TrainOptions
from tokenloupe.ui.inputs import loading
from tokenloupe.ui.parts import exposure, jobs
from tokenloupe.workspace import paths
from tokenloupe.workspace.guards import require_readable

OUTSIDE = "outside the workspace"
SAMPLE = str(paths.SAMPLE_FOLDER / "welcome.txt")


@pytest.fixture(autouse=True)
def off_loopback(monkeypatch):
    monkeypatch.setattr(exposure.st, "get_option", {"server.address": "0.0.0.0"}.get)


@pytest.fixture
def private(tmp_path):
    """A text and a tokenizer at once, in a folder beside the workspace."""
    (tmp_path / "private.txt").write_text("[UNK]\n[CLS]\n[SEP]\nhello\n")
    return tmp_path / "private.txt"


def refusal(call, *arguments):
    with pytest.raises(InputError, match=OUTSIDE) as caught:
        call(*arguments, guard=exposure.guard)
    return str(caught.value)


@pytest.mark.parametrize("call", [load_watched, Shards, lambda spec, guard: find_inputs([spec], guard=guard)])
def test_a_refusal_does_not_tell_whether_the_file_exists(call, private, workspace):
    (workspace / "link.txt").symlink_to(private)
    specs = [str(private), f"{workspace}/../{private.parent.name}/{private.name}", str(workspace / "link.txt")]
    present = [refusal(call, spec) for spec in specs]
    private.unlink()
    assert [refusal(call, spec) for spec in specs] == present


def test_a_file_in_the_working_folder_does_not_hide_a_name(private, monkeypatch):
    monkeypatch.chdir(private.rename(private.with_name("bytes")).parent)
    assert load_watched("bytes", guard=exposure.guard).encode("hello") == list(b"hello")


def test_a_tokenizer_folder_cannot_link_out(private, workspace):
    (workspace / "vocab.txt").write_bytes(private.read_bytes())
    assert load_watched(workspace, guard=exposure.guard).encode("hello") == [3]
    (workspace / "tokenizer_config.json").symlink_to(private)
    refusal(load_watched, workspace)


def test_the_cache_of_tokenizers_does_not_look_outside(private):
    assert loading.start(str(private)).stamp == []


@pytest.mark.parametrize("pattern", ["{home}/**/../{other}/*.txt", "{home}/../*/../{own}/*.txt"])
def test_a_glob_lists_nothing_outside(pattern, private, workspace):
    (workspace / "own.txt").write_text("hello")
    spec = pattern.format(home=workspace, other=private.parent.name, own=workspace.name)
    with pytest.raises(InputError, match=OUTSIDE) as caught:
        find_inputs([spec], guard=exposure.guard)
    assert private.name not in str(caught.value)
    assert len(find_inputs([f"{workspace}/**/*.txt"], guard=exposure.guard)) == 1


@pytest.mark.parametrize("spec", ["a/b:../x", "a/b:/x", "a/b@../x", "../b", "a/..", r"a/b:..\x", "a/b:x/../../y"])
def test_a_hub_id_cannot_leave_the_cache(spec):
    assert HubId.parse(spec) is None


def test_a_repository_cannot_list_a_file_outside_its_cache(monkeypatch):
    monkeypatch.setattr(HubId, "_listing", lambda self: ["../../tokenizer.json", "/x/tokenizer.json"])
    monkeypatch.setattr(HubId, "_file", lambda self, file, progress: Path(file))
    with pytest.raises(InputError, match="no tokenizer file"):
        HubId("a/b").fetch(print)


@pytest.mark.parametrize("field", ["tokenizer", "inputs", "out"])
def test_a_confined_export_is_refused(field, private, workspace):
    given = {"tokenizer": "sample-bpe", "inputs": [SAMPLE], "reading": ReadOptions(), "options": ExportOptions()}
    bad = {"tokenizer": str(private), "inputs": [str(private)], "out": str(private.parent / "out")}
    with pytest.raises(InputError, match=OUTSIDE):
        export_job.run(export_job.Request(**given | {field: bad[field]}), workspace, print, require_readable)
    assert export_job.run(export_job.Request(**given), workspace, print, require_readable).out == "shards"


def test_a_confined_training_is_refused(private, workspace):
    for name, source in [("own", str(private)), (str(private.parent / "out"), SAMPLE)]:
        request = train_job.Request(name, [source], ReadOptions(), TrainOptions(), [])
        with pytest.raises(InputError, match=OUTSIDE):
            train_job.run(request, workspace, print, require_readable)


def test_a_page_starts_and_resumes_its_jobs_confined(private):
    def error():
        deadline = time.monotonic() + 60
        while (job := queue.jobs()[0]).active and time.monotonic() < deadline:
            time.sleep(0.05)
        return job.record.error

    jobs.start("export", "A title", export_job.Request("bytes", [str(private)], ReadOptions(), ExportOptions()))
    assert OUTSIDE in error()
    jobs._resume(queue.jobs()[0])
    assert OUTSIDE in error()


@pytest.mark.parametrize("name", ["part-0-00000.bin", "part-0-00000.idx", "sources/part-0-00000.csv.gz"])
def test_no_file_of_an_export_may_link_out(name, workspace, tmp_path):
    export("sample-bpe", SAMPLE, out := workspace / "out", format="megatron")
    (out / name).symlink_to((out / name).rename(tmp_path / "moved"))
    with pytest.raises(InputError, match="outside that folder"):
        Shards(out)
    (out / "manifest.json").unlink()
    refusal(Shards, out)


def test_a_manifest_cannot_name_a_tokenizer_file_outside(private, workspace):
    manifest = export("sample-bpe", SAMPLE, out := workspace / "out")
    manifest["tokenizer"]["files"] = {f"../../../{private.parent.name}/{private.name}": ""}
    (out / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="outside that folder"):
        Shards(out).tokenizer  # noqa: B018


def test_a_zip_unpacks_only_plain_files_in_its_own_folder(private, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as packed:
        for member in ("../private.txt", str(tmp_path / "new.txt"), link):
            packed.writestr(member, str(private))
    before = private.read_text()
    folder = archive.unzip(tmp_path / "upload.zip")
    assert {*tmp_path.iterdir()} == {private, folder} and private.read_text() == before
    assert (folder / "link").is_file() and not any(map(Path.is_symlink, folder.rglob("*")))


def test_a_split_pattern_that_backtracks_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(regexes, "SECONDS", 0.05)
    text, file = "a" * 60 + "!", tmp_path / "merges.model"
    file.write_text("minbpe v1\n(?:a|aa)+(?=b)|[\\s\\S]\n0\n97 97\n")
    with pytest.raises(InputError, match="cannot encode"):
        load(file).split(text)

    file.write_text("minbpe v1\n(?:a|aa)+$|[\\s\\S]\n0\n97 97\n")  # quick in tiktoken, but not in Python
    split = load(file).split(text)
    with pytest.raises(InputError, match="took more than"):
        context_of(split, 0)
    with pytest.raises(InputError, match="took more than"):
        diagnose(text, split.tokenizer, [97, 97, 33], None, [256, 33], parse_special=False)
    with pytest.raises(InputError, match="took more than"):
        agree(split.tokenizer, "vectorized", [text])

    file.write_text("minbpe v1\n(?:a|aa)+$\n0\n97 97\n")  # what it skips has to be located
    with pytest.raises(InputError, match="took more than"):
        load(file).split(text)


def test_a_regex_that_would_fill_the_memory_is_refused():
    with pytest.raises(InputError, match="repeats too much"):
        cutter(TrainOptions(regex="(?:a{999}){999}"))
    for ordinary in PATTERNS.values():
        assert regexes.spans(ordinary, "a b")
    assert regexes.spans(r"\w{32}|\w{40}|\w{64}|(?:\d{4}-){3}|[({]{1,999999}", "a((") == [(1, 3)]
