import bz2
import gzip
import lzma
import pickle
import zipfile
from pathlib import Path

import fsspec
import pyarrow
import pytest

from tokenloupe import InputError, read_documents
from tokenloupe.documents import limits
from tokenloupe.documents.inputs import bytes_inputs, find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
}
TREE = {"b.txt": b"b", "a/z.jsonl.gz": gzip.compress(b'{"text": "z"}'), ".git/x": b"x", "logo.png": b"\x89PNG\0\0\0"}


@pytest.fixture
def tree(read):
    with zipfile.ZipFile("c.zip", "w") as archive:
        for name, data in TREE.items():
            Path("c", name).parent.mkdir(parents=True, exist_ok=True)
            Path("c", name).write_bytes(data)
            archive.writestr(name, data)


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files_are_read_whole_or_refused(read, suffix):
    packed = PACKERS[suffix](b'{"text": "a"}\n' * 50)
    assert read(f"a.jsonl.{suffix}", packed + packed).texts == ["a"] * 100
    for length in range(len(packed)):
        with pytest.raises(InputError, match=f"a.jsonl.{suffix} is cut short"):
            read(f"a.jsonl.{suffix}", packed[:length], skip_bad=True)


@pytest.mark.parametrize(("spec", "top"), [("c", "c"), ("c/**", "c"), ("c/*", "c"), ("c.zip", "c.zip")])
def test_folders_globs_and_zips(read, tree, spec, top):
    result = read(spec)
    assert result.ids == [f"{top}/a/z.jsonl.gz:1", f"{top}/b.txt:1"] and result.texts == ["z", "b"]
    assert f"{top}/logo.png: passed over" in result.notes


def test_named_files_are_never_passed_over(read, tree):
    assert read("c.zip/b.txt").texts == ["b"]
    assert read("c/.git/x").texts == ["x"]
    assert read("[draft].txt", "d").texts == ["d"]
    with pytest.raises(InputError, match="binary"):
        read("c/logo.png")
    Path("c/data.jsonl").write_bytes(bytes(100))
    with pytest.raises(InputError, match=r"data\.jsonl is a binary"):
        read("c")


@pytest.mark.parametrize("spec", ["nothing.txt", "c/*.csv", "c.zip/nothing", "memory://nothing", "what://x"])
def test_missing_inputs_are_named(tree, spec):
    with pytest.raises(InputError) as raised:
        find_inputs([spec])
    assert spec in str(raised.value)


def test_inputs_pickle_and_notice_changes(tree):
    files = find_inputs(["c/b.txt", "c.zip"]) + bytes_inputs(Path("c.zip").read_bytes(), "upload.zip")
    assert [each.text for each in read_inputs(pickle.loads(pickle.dumps(files)), ReadOptions())] == list("bzbzb")
    Path("c/b.txt").write_text("changed")
    assert find_inputs(["c/b.txt"])[0].fingerprint != files[0].fingerprint


def test_a_zip_cut_short_is_an_error(read, tree):
    with pytest.raises(InputError, match="cut short"):
        read("d.zip", Path("c.zip").read_bytes()[:-10])


def test_expansion_is_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "a" * 10**6)
    for name, content in [("a.zip", None), ("a.gz", gzip.compress(b"a" * 10**6))]:
        with pytest.raises(InputError, match="unpack it first"):
            read(name, content)


def test_the_guard_sees_every_path(tree, tmp_path):
    def guard(path):
        if not path.resolve().is_relative_to(tmp_path / "c"):
            raise InputError("outside")

    assert len(find_inputs(["c"], guard=guard)) == 3
    Path("c/link.zip").symlink_to(tmp_path / "c.zip")
    for spec in ["c", "c/*", "c/../*.zip", "c.zip/b.txt", "missing"]:
        with pytest.raises(InputError, match="outside"):
            find_inputs([spec], guard=guard)
    with pytest.raises(InputError, match="workspace"):
        find_inputs([(tmp_path / "c").as_uri()], guard=guard)


def test_urls(read, tree, tmp_path):
    fsspec.filesystem("memory").pipe({f"/corpus/{name}": data for name, data in TREE.items()})
    assert read("memory://corpus").texts == read((tmp_path / "c.zip").as_uri()).texts == ["z", "b"]
    assert read("memory://corpus/*.txt").texts == read((tmp_path / "c/b.txt").as_uri()).texts == ["b"]


def test_a_missing_driver_names_the_extra(monkeypatch):
    def no_driver(url):
        raise ImportError("Install s3fs to access S3")

    monkeypatch.setattr(fsspec.core, "url_to_fs", no_driver)
    with pytest.raises(InputError, match=r"pip install s3fs"):
        find_inputs(["s3://bucket/*.jsonl"])


def test_the_library_logs_what_it_skipped(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\nbroken')
    assert [each.text for each in read_documents(tmp_path, skip_bad=True)] == ["a"]
    assert "a.jsonl, line 2" in caplog.text


def test_the_library_takes_a_list_and_the_commands_names(tmp_path):
    (tmp_path / "a.txt").write_text('{"text": "a"}')
    assert [each.text for each in read_documents([tmp_path / "a.txt"] * 2, input_format="jsonl")] == ["a", "a"]
    with pytest.raises(InputError, match="at least one"):
        read_documents([])
    with pytest.raises(InputError, match="text_field is 2"):
        read_documents(tmp_path, text_field=2)
