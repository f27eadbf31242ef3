"""Exports that the first release made from a folder whose configs it did not apply. Never regenerate them."""

import json
import os
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

import tokenloupe
from tokenloupe.shards.manifest import TokenizerRecord

ARGUMENTS = ["export", "-t", "model", "a.jsonl", "b.jsonl", "--eos-id", "0", "--processes", "1", "--out"]
AS_WRITTEN = [[*b"high tide a", 0], [*b"high tide b", 0]]


@pytest.fixture(autouse=True)
def copied(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("first_release_configs"), tmp_path / "copy"))
    for path in Path().glob("*.jsonl"):
        os.utime(path, ns=(0, 0))  # as they were, since git keeps no times


def documents(folder):
    shards = tokenloupe.open_shards(folder)
    return [list(shards[number]) for number in range(len(shards))]


def test_a_finished_one_opens_and_verifies_as_written(cli):
    assert documents("whole") == AS_WRITTEN
    assert tokenloupe.open_shards("whole").tokenizer.encode("tide") == [*b"tide"]
    assert cli("shards", "whole", "--verify").status == 0


@pytest.mark.parametrize("folder", ["killed", "whole"])
def test_running_it_again_keeps_its_ids_and_says_so(cli, folder):
    result = cli(*ARGUMENTS, folder)
    assert result.status == 0 and "earlier release" in result.err + result.out
    assert documents(folder) == AS_WRITTEN
    assert cli("shards", folder, "--verify").status == 0


@pytest.mark.parametrize("processes", [1, 2])
def test_a_new_one_applies_the_configs(cli, processes):
    assert cli("export", "-t", "model", "a.jsonl", "b.jsonl", "--processes", processes, "--out", "new").status == 0
    assert documents("new") == [[*b"high ", 301, *b" a", 300], [*b"high ", 301, *b" b", 300]]
    assert json.loads(Path("new/manifest.json").read_text())["after"] == [300]
    assert tokenloupe.open_shards("new").tokenizer.encode("tide") == [301]
    assert cli("shards", "new", "--verify").status == 0


@pytest.mark.parametrize("folder", ["killed", "whole", "new"])
def test_templates_that_are_read_only_now_are_copied_only_into_a_new_one(cli, folder):
    templates = {"chat_template.json": '{"chat_template": "a"}', "additional_chat_templates/tool_use.jinja": "b"}
    Path("model/additional_chat_templates").mkdir()
    for name, text in templates.items():
        Path("model", name).write_text(text)
    assert cli(*ARGUMENTS, folder).status == 0
    assert (documents(folder) == AS_WRITTEN) == (folder != "new")
    assert [Path(folder, "tokenizer", name).exists() for name in templates] == [folder == "new"] * 2
    assert cli("shards", folder, "--verify").status == 0


def test_nothing_is_said_where_the_configs_change_no_id(cli, monkeypatch):
    for path in Path("model").iterdir():
        if path.name.endswith(("config.json", "tokens.json", "map.json")):
            path.unlink()
    Path("model/tokenizer_config.json").write_text('{"model_max_length": 512}')
    with monkeypatch.context() as patch:  # the first release's record of a tokenizer
        current = TokenizerRecord.of
        assert current(tokenloupe.load("model")).applies_configs
        patch.setattr(TokenizerRecord, "of", lambda each: replace(current(each), applies_configs=False))
        assert cli(*ARGUMENTS, "plain").status == 0
    result = cli(*ARGUMENTS, "plain")
    assert result.status == 0 and "earlier release" not in result.err + result.out


def test_it_resumes_under_absolute_paths(cli):
    arguments = [Path(word).absolute() if Path(word).exists() else word for word in ARGUMENTS]
    assert cli(*arguments, "killed").status == 0 and documents("killed") == AS_WRITTEN
    assert not Path("killed/.partial").exists()
