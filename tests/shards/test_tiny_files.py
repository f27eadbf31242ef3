import json

import pytest

from tokenloupe import export, open_shards
from tokenloupe.shards.export import folder, plan

SPEC, COUNT = "sample-bpe", 70


@pytest.fixture
def tiny(tmp_path):
    (tmp_path / "tiny").mkdir()
    for number in range(COUNT):
        (tmp_path / f"tiny/{number:03}.json").write_text(json.dumps({"id": str(number), "text": f"note {number}"}))
    return tmp_path / "tiny"


def test_many_tiny_record_files_share_a_shard(tiny, tmp_path):
    assert len(export(SPEC, tiny, tmp_path / "out")["shards"]) == 1
    shards = open_shards(tmp_path / "out")
    assert [shards.origin(number).id for number in range(len(shards))] == [str(number) for number in range(COUNT)]


def test_a_stated_number_of_files_keeps_its_meaning(tiny, tmp_path, cli):
    assert len(export(SPEC, tiny, tmp_path / "tens", files_per_process=10)["shards"]) == COUNT // 10
    flags = f"--tokenizer.name_or_path {SPEC} --tokenizer.eos_token_id 0 --files_per_process 1 --json".split()
    assert cli("tokens", "--documents", f"{tiny}/*.json", "--destination", str(tmp_path / "out"), *flags).status == 0
    assert len(list(tmp_path.glob("out/*.npy"))) == COUNT


def test_an_export_begun_before_bundling_resumes_and_is_recognised(tiny, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as earlier, pytest.raises(KeyboardInterrupt):
        earlier.setattr(plan, "_MOST_TINY_FILES_APART", COUNT)
        earlier.setattr(folder, "move_into_place", interrupt)
        export(SPEC, tiny, tmp_path / "out")
    resumed = export(SPEC, tiny, tmp_path / "out")
    assert len(resumed["shards"]) == COUNT
    assert export(SPEC, tiny, tmp_path / "out") == resumed
