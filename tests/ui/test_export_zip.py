import io
import runpy
import zipfile

from tokenloupe.shards import archive
from tokenloupe.shards.manifest import read_manifest


def test_the_script_in_a_downloaded_export_loads_its_ids(cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("Hello world")
    folder = tmp_path / "shards"
    assert cli("export", "-t", "gpt2", "--out", str(folder), str(tmp_path / "a.txt")).status == 0
    zipfile.ZipFile(io.BytesIO(archive.zipped(read_manifest(folder), folder))).extractall(tmp_path / "zip")
    monkeypatch.chdir(tmp_path / "zip")
    assert runpy.run_path("load.py")["ids"].tolist() == [15496, 995, 50256]
