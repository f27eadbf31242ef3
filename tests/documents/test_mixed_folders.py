import zipfile

import pytest

from tokenloupe import InputError

MANIFEST = '{"name": "x", "version": "1.0"}'


def test_skip_bad_gets_past_a_manifest_and_a_damaged_pdf(read, tmp_path):
    for name, content in {"a.json": MANIFEST, "b.pdf": "%PDF-1.4 cut", "c.txt": "words"}.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="--skip-bad leaves the file out"):
        read(".")
    result = read(".", skip_bad=True)
    assert result.texts == ["words"] and result.report.skipped == 2


def test_skip_bad_still_asks_for_the_field_when_nothing_else_can_be_read(read, tmp_path):
    (tmp_path / "a.json").write_text(MANIFEST)
    with pytest.raises(InputError, match="Which field"):
        read(".", skip_bad=True)


def test_a_zip_inside_a_zip_is_named_as_such(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
        inner.writestr("a.txt", "words")
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as outer:
        outer.write(tmp_path / "inner.zip", "inner.zip")
    assert "an archive inside an archive" in read("outer.zip").notes
