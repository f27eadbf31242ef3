import json

import pytest

import tokenloupe
from tokenloupe.shards.export.layout import separator_warning
from tokenloupe.shards.export.options import ExportOptions


def test_an_instruct_models_separator_is_named_and_kept(cli, tmp_path, caplog):
    (text := tmp_path / "a.txt").write_text("Hello")
    said = cli("export", "-t", "smollm2", str(text), "--out", str(tmp_path / "one")).err
    assert said.count("<|im_end|> (id 2)") == 1
    assert "<|endoftext|>: give --eos-id 0" in " ".join(said.split())
    assert tokenloupe.open_shards(tmp_path / "one")[0][-1] == 2
    tokenloupe.export("smollm2", str(text), out=tmp_path / "two")
    assert "give eos_id=0" in caplog.text
    tokenloupe.export("smollm2", str(text), out=tmp_path / "three", eos_id=0)
    assert json.loads((tmp_path / "three" / "manifest.json").read_text())["notes"] == []


@pytest.mark.parametrize(
    ("spec", "options", "warns"),
    [
        ("smollm2", {"format": "llmc"}, True),
        ("smollm2", {"add_eos": False}, False),
        ("smollm2", {"eos_id": 2}, False),
        ("gpt2", {}, False),
        ("t5", {}, False),
        ("bert", {}, False),
    ],
)
def test_only_an_unchosen_end_of_turn_is_remarked_on(tokenizer, spec, options, warns):
    assert bool(separator_warning(ExportOptions(**options), tokenizer(spec))) == warns
