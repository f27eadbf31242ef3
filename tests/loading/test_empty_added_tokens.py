import shutil

import pytest

import tokenloupe


@pytest.mark.parametrize("content", ["", "[]\n", "{}"])
def test_an_empty_list_of_added_tokens_adds_none(content, tmp_path):
    bare = tokenloupe.load("sample-wordpiece")
    shutil.copy(bare.source.path, tmp_path / "tokenizer.json")
    (tmp_path / "added_tokens.json").write_text(content)
    assert tokenloupe.load(tmp_path).encode("A clock") == bare.encode("A clock")
