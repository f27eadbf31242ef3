import shutil

import numpy as np
import pytest

from tokenloupe import export
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import export as export_job
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.manifest import read_manifest
from ui.frame import page_test


def opened(path):
    app = page_test("shards").run()
    app.selectbox("shards-source").select("path").run()
    app.text_input("shards-path").input(str(path)).run()
    assert not app.exception
    return app


@pytest.mark.slow
def test_foreign_shards_show_ids_until_a_tokenizer_is_chosen(tmp_path):
    np.array([15496, 995, 50256] * 9, "<u4").tofile(tmp_path / "a.npy")
    app = opened(tmp_path / "a.npy")
    assert next(box.value for box in app.selectbox if box.label == "Tokenizer") == "None: ids only"
    assert "15496" in app.code[0].value


def test_every_problem_is_listed_and_a_hash_mismatch_leads(tmp_path):
    (tmp_path / "a.txt").write_text("Some words in a line\n" * 20)
    manifest = export("sample-bpe", tmp_path / "a.txt", tmp_path / "out", per="line", max_size=24)
    *others, last = (tmp_path / "out" / shard["path"] for shard in manifest["shards"])
    for path in others:
        path.unlink()
    last.write_bytes(last.read_bytes()[2:4] + last.read_bytes()[2:])
    listed = opened(tmp_path / "out").code[0].value.splitlines()
    assert len(listed) > len(others) > 12 and "hash mismatch" in listed[0]


def test_a_job_knows_its_export_from_a_later_one_in_that_folder(tmp_path):
    (tmp_path / "a.txt").write_text("one two")
    request = export_job.Request("bytes", [str(tmp_path / "a.txt")], ReadOptions(), ExportOptions(eos_id=1))
    first = export_job.run(request, tmp_path, lambda _: None)
    assert first.is_of(read_manifest(tmp_path / "shards"), {})
    shutil.rmtree(tmp_path / "shards")
    (tmp_path / "a.txt").write_text("two one")
    second = export_job.run(request, tmp_path, lambda _: None)
    assert first.summary == second.summary and not first.is_of(read_manifest(tmp_path / "shards"), {})
