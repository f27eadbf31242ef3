import io
import pickle
import random
import tarfile
from pathlib import Path

import pytest

import tokenloupe
from tokenloupe import InputError
from tokenloupe.documents import tar_content
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs


def save_tar(name, members, mode="w:gz", **options):
    """A member is its name with its bytes, or with a link's type and target."""
    with tarfile.open(name, mode, **options) as archive:
        for path, content in members:
            info = tarfile.TarInfo(path)
            if isinstance(content, bytes):
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
            else:
                info.type, info.linkname = content
                archive.addfile(info)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.tar", "w"), ("a.TGZ", "w:gz"), ("a.tar.xz", "w:xz"), ("a.tbz2", "w:bz2")]
)
def test_a_tar_reads_as_its_folder(read, name, mode):
    long_name = f"{'é' * 120}.txt"
    members = [("./b.txt", b"b"), ("._b.txt", b"\0\5"), ("a/z.jsonl", b'{"text": "z"}'), (long_name, b"long")]
    save_tar(name, [*members, ("logo.png", b"\x89PNG\0\0\0")], mode)
    result = read(name)
    assert result.ids == [f"{name}/{each}:1" for each in ("a/z.jsonl", "b.txt", long_name)]
    assert result.texts == ["z", "b", "long"] and "logo.png: passed over" in result.notes
    assert read(f"{name}/b.txt").texts == ["b"]


def test_links_are_followed_only_inside_the_tar(read):
    Path("outside.txt").write_text("outside")
    links = [("b", (tarfile.LNKTYPE, "a")), ("d/c", (tarfile.SYMTYPE, "../a")), ("e", (tarfile.SYMTYPE, "outside.txt"))]
    save_tar("a.tgz", [("a", b"old"), ("a", b"new"), *links])
    result = read("a.tgz")
    assert result.texts == ["new"] * 3
    assert "a.tgz/a: passed over, because a later member" in result.notes and "a.tgz/e: passed over" in result.notes


def test_a_tar_under_another_name_says_what_to_do(read):
    save_tar("a.gz", [("a.txt", b"a")])
    with pytest.raises(InputError, match="Rename it"):
        read("a.gz")


@pytest.mark.parametrize("archives", [1, 6])
@pytest.mark.parametrize("shuffled", [False, True])
def test_tars_are_unpacked_only_a_few_times(read, monkeypatch, archives, shuffled):
    generator, passes = random.Random(0), []
    texts = {f"{number:02}.txt": generator.randbytes(500).hex() * 70 for number in range(40)}
    for number in range(archives):
        save_tar(f"{number}.tgz", [(name, text.encode()) for name, text in texts.items()], compresslevel=1)
    files = pickle.loads(pickle.dumps(find_inputs(["*.tgz"])))
    if shuffled:
        generator.shuffle(files)
    unpacked = tar_content.unpacked
    monkeypatch.setattr(tar_content, "unpacked", lambda *given: passes.append(1) or unpacked(*given))
    assert [each.text for each in read_inputs(files, ReadOptions())] == [texts[file.location] for file in files]
    assert len(passes) <= archives * (10 if shuffled else 1)


@pytest.mark.slow
def test_an_export_of_a_tar_equals_that_of_its_folder(read):
    members = [(f"{number}.jsonl", b'{"text": "Tide number %d"}' % number) for number in range(4)]
    save_tar("a.tgz", members)
    Path("a").mkdir()
    for name, content in members:
        Path("a", name).write_bytes(content)
    for source, out in [("a.tgz", "from-tar"), ("a", "from-folder")]:
        tokenloupe.export("sample-bpe", source, out=out, processes=2)
    from_tar, from_folder = (
        [ids.tolist() for ids in tokenloupe.open_shards(out)] for out in ("from-tar", "from-folder")
    )
    assert from_tar == from_folder and len(from_tar) == 4
