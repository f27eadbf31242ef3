from types import SimpleNamespace

import pytest

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Saves `content` under `name` if it is given, and reads it. The working folder is a temporary one."""
    monkeypatch.chdir(tmp_path)

    def run(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        files, report = find_inputs([name]), ReadReport()
        documents = list(read_inputs(files, ReadOptions(**options), report))
        assert report.bytes_read == sum(file.size for file in files)
        return SimpleNamespace(
            documents=documents,
            texts=[document.text for document in documents],
            ids=[document.id for document in documents],
            lines=[document.line for document in documents],
            notes="\n".join(report.notes),
            report=report,
        )

    return run
