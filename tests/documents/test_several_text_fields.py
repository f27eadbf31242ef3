"""Files that name their text differently."""

import json

import msgspec
import pandas as pd
import pytest

import tokenloupe
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export.fingerprint import deciding_fields

FIELDS = ["comment", "review, in full"]
FLAGS = [word for name in FIELDS for word in ("--text-field", name)]
TABLES = [
    pd.DataFrame({"comment": ["Not this one"], "review, in full": ["Good soup"]}),
    pd.DataFrame({"author": ["Some One"], "comment": ["Cold tea"]}),
]
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "json": lambda table, path: path.write_text(json.dumps({"tags": [{"a": 1}], "rows": table.to_dict("records")})),
}


def written(folder, suffix="csv"):
    files = [folder / f"{name}.{suffix}" for name in "ab"]
    for table, file in zip(TABLES, files, strict=True):
        WRITERS[suffix](table, file)
    return files


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_file_uses_the_last_field_that_it_has(suffix, tmp_path):
    documents = tokenloupe.read_documents(written(tmp_path, suffix), text_field=FIELDS)
    assert [each.text for each in documents] == ["Good soup", "Cold tea"]


def test_documents_in_memory_use_the_last_field_that_they_have():
    given = [tokenloupe.Document("1", "Own", "here", 1, table.to_dict("records")[0]) for table in TABLES]
    assert [each.text for each in tokenloupe.read_documents(given, text_field=FIELDS)] == ["Good soup", "Cold tea"]


def test_the_error_leads_to_an_export_of_both_files(cli, tmp_path):
    command = ["export", "-t", "bytes", "--no-eos", *written(tmp_path), "--out"]
    assert "repeat `--text-field`" in " ".join(cli(*command, tmp_path / "one", *FLAGS[2:]).err.split())
    assert cli(*command, tmp_path / "both", *FLAGS).status == 0
    assert [bytes(ids.tolist()) for ids in tokenloupe.open_shards(tmp_path / "both")] == [b"Good soup", b"Cold tea"]


def test_one_field_is_stored_as_a_string_and_several_survive_a_job():
    assert deciding_fields(ReadOptions.of(text_field=["body"]))["text_field"] == "body"
    assert ReadOptions.of(text_field="body").arguments() == ["--text-field", "body"]
    assert ReadOptions.of(text_field=[]) == ReadOptions()
    several = ReadOptions.of(text_field=FIELDS)
    assert msgspec.json.decode(msgspec.json.encode(several), type=ReadOptions).arguments() == FLAGS
