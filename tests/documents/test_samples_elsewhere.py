"""The manual's examples, run outside a checkout."""

import pytest

from tokenloupe import InputError, read_documents


def test_a_missing_sample_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="The sample of that name is") as refusal:
        list(read_documents("sample_data/prose.md"))
    (document,) = read_documents(str(refusal.value).partition("name is ")[2].removesuffix("."))
    assert document.text
    with pytest.raises(InputError, match="Give a file"):
        list(read_documents("sample_data/no-such-sample.md"))
