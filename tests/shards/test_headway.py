import pytest

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export import run, task
from tokenloupe.shards.export.options import ExportOptions


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffle": True},
        {"pack": "concatenate", "sequence_length": 64},
        {"max_tokens": 4000},
        {"max_documents": 60},
    ],
)
def test_progress_keeps_pace_with_the_tokens_written(options, corpus, tmp_path, tokenizer, monkeypatch):
    monkeypatch.setattr(task, "_PROGRESS_SECONDS", -1)
    monkeypatch.setattr(run._Reporter, "tick", run._Reporter.report)
    seen, files, options = [], find_inputs([corpus[0]]), ExportOptions(**options)
    manifest = run.run_export(
        tokenizer("sample-bpe"), files, tmp_path / "out", ReadOptions(), options, progress=seen.append
    )
    assert len(seen) > 30 and seen[-1].bytes_read == seen[-1].bytes_in_all
    assert max(abs(now.bytes_read / now.bytes_in_all - now.tokens / manifest.tokens) for now in seen) < 0.1
