"""What the pages do with a finished export."""

import shutil

import pytest

from tokenloupe import export
from tokenloupe.core.errors import InputError
from tokenloupe.shards import archive
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.verify import verify
from tokenloupe.workspace.paths import SAMPLE_FOLDER


@pytest.mark.parametrize("format", FORMATS)
def test_a_zip_comes_back_whole_and_its_documents_are_found_without_sources(tokenizer, tmp_path, format):
    bpe, languages = tokenizer("sample-bpe"), SAMPLE_FOLDER / "languages"
    export(bpe, languages, tmp_path / "out", format=format, max_size=None if format == "nanogpt" else 9_000)
    (tmp_path / "a.zip").write_bytes(archive.zipped(Shards(tmp_path / "out").manifest, tmp_path / "out"))
    folder = archive.unzip(tmp_path / "a.zip")
    assert verify(Shards(folder)).problems == []

    shutil.rmtree(folder / "sources", ignore_errors=True)
    dataset = Shards(folder)
    assert dataset.find_documents(lambda done, total: None)
    texts = [path.read_text(encoding="utf-8") for path in sorted(languages.iterdir())]
    assert dataset.lengths().tolist() == [len(bpe.encode(text)) + 1 for text in texts]


def test_a_broken_zip_is_refused(tmp_path):
    (tmp_path / "a.zip").write_bytes(b"PK not really")
    with pytest.raises(InputError, match="cannot be unpacked"):
        archive.unzip(tmp_path / "a.zip")
