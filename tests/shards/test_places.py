import json
import os
import shutil
import zipfile

import pytest

from sweeps import slow_except
from tokenloupe import InputError, export, load, open_shards
from tokenloupe.shards import archive
from tokenloupe.shards.places import Places

SPEC = "sample-bpe"


@pytest.mark.parametrize("format", slow_except(["dolma", "megatron", "datatrove", "parquet"], "dolma", "megatron"))
@pytest.mark.parametrize("options", [{"overlap": 4}, {"pack": "concatenate"}])
def test_documents_and_sequences_are_counted_apart(format, options, corpus, tmp_path, cli):
    out, tokenizer = tmp_path / "out", load(SPEC)
    manifest = export(SPEC, corpus[0], out, format=format, sequence_length=32, **options)
    documents = [[*tokenizer.encode(text), tokenizer.eos_id] for text in corpus[1]]

    def ask(*flags, path=out):
        return json.loads(cli("shards", str(path), "--json", *map(str, flags)).out)

    assert (ask()["documents"], ask()["sequences"]) == (120, manifest["sequences"])
    ends = Places(open_shards(out)).sequence_ends
    assert len(ends) == manifest["sequences"] and ends[-1] == manifest["tokens"]
    number = max(range(40, 80), key=lambda each: len(documents[each]))
    shown = ask("--document", number)
    assert shown["ids"] == documents[number] and shown["origin"]["id"] == f"d{number}"
    assert ask("--offset", shown["offset"] + 40)["document"] == number
    assert ask("--document", number - 40, path=out / manifest["shards"][1]["path"])["ids"] == documents[number]
    assert ask("--sequence", 0)["ids"][: len(documents[0])] == documents[0][:32]
    assert "no document 120" in cli("shards", str(out), "--document", "120").err


@pytest.mark.parametrize("format", ["dolma", "megatron", "llmc", "parquet"])
@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, 10), os.remove])
def test_a_shard_that_shrinks_or_goes_while_open(format, damage, corpus, tmp_path):
    manifest = export(SPEC, corpus[0], tmp_path / "out", format=format)
    shards = open_shards(tmp_path / "out")
    damage(tmp_path / "out" / manifest["shards"][0]["path"])
    with pytest.raises(InputError):
        shards[30]
    assert any("hash mismatch" in problem or "missing" in problem for problem in shards.verify().problems)


@pytest.mark.parametrize("inner", ["", "shards", "download/dolma-shards/shards"])
def test_an_export_is_found_at_any_depth_of_a_zip(inner, corpus, tmp_path):
    export(SPEC, corpus[0], tmp_path / "tree" / inner, validation=0.2)
    path = tmp_path / "again.zip"
    shutil.make_archive(tmp_path / "again", "zip", tmp_path / "tree")
    with zipfile.ZipFile(path, "a") as zipped:
        zipped.writestr("__MACOSX/shards/._manifest.json", "x")
    shards = open_shards(archive.unzip(path))
    assert shards.manifest and len(shards) == 120 and shards.verify().ok


def test_padding_that_could_be_text_is_shown_with_its_document(corpus, tmp_path, cli, caplog):
    out, tokenizer = str(tmp_path / "out"), load(SPEC)
    export(SPEC, corpus[0], out, sequence_length=1024, pack="pad", parse_special=True)
    ids, shown = tokenizer.encode(corpus[1][3]), cli("shards", out, "--json", "--document", "3")
    assert json.loads(shown.out)["ids"] == ids + [tokenizer.eos_id] * (1024 - len(ids))
    assert "Padding cannot be told" in caplog.text
    assert json.loads(cli("shards", out, "--json", "--offset", "2047").out)["document"] == 1


def test_a_repeated_document_that_is_split_over_shards_can_be_read(tmp_path):
    (book := tmp_path / "book.txt").write_text(text := "One long story. " * 40)
    manifest = export(SPEC, book, tmp_path / "out", weight=[1], max_tokens=2000, max_size=200, oversize="split")
    shards = open_shards(tmp_path / "out")
    assert len(shards) == manifest["documents"] > 2 and shards[1][:-1].tolist() == load(SPEC).encode(text)
