import pytest

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export import run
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
    monkeypatch.setattr("tokenloupe.shards.output.OutputFolder.progress_seconds", -1)
    monkeypatch.setattr(run._Reporter, "tick", run._Reporter.report)
    seen, files, options = [], find_inputs([corpus[0]]), ExportOptions(**options)
    manifest = run.run_export(
        tokenizer("sample-bpe"), files, tmp_path / "out", ReadOptions(), options, progress=seen.append
    )
    assert len(seen) > 30 and seen[-1].bytes_read == seen[-1].bytes_in_all
    assert max(abs(now.bytes_read / now.bytes_in_all - now.tokens / manifest.tokens) for now in seen) < 0.1


def test_work_that_starts_over_is_not_counted_as_done(corpus, tmp_path, tokenizer, monkeypatch):
    monkeypatch.setattr("tokenloupe.shards.output.OutputFolder.progress_seconds", -1)
    monkeypatch.setattr(run._Reporter, "tick", run._Reporter.report)
    options = ExportOptions(pack="concatenate", sequence_length=64)
    asked = (tokenizer("sample-bpe"), find_inputs([corpus[0]]), tmp_path / "out", ReadOptions(), options)

    def interrupt(now):
        if now.bytes_read > now.bytes_in_all / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.run_export(*asked, progress=interrupt)
    seen = []
    run.run_export(*asked, progress=seen.append)
    assert 0.25 < seen[0].bytes_read / seen[0].bytes_in_all < 0.42  # one file of the three was finished


@pytest.mark.parametrize("options", [{}, {"max_documents": 60}, {"weights": (1.0,)}])
def test_a_global_shuffle_reports_its_first_reading(options, corpus, tmp_path, tokenizer, monkeypatch):
    monkeypatch.setattr("tokenloupe.shards.output.OutputFolder.progress_seconds", -1)
    monkeypatch.setattr(run._Reporter, "tick", run._Reporter.report)
    seen, files, options = [], find_inputs([corpus[0]]), ExportOptions(global_shuffle=True, **options)
    run.run_export(tokenizer("sample-bpe"), files, tmp_path / "out", ReadOptions(), options, progress=seen.append)
    reading = [now for now in seen if not now.tokens]
    assert len({now.bytes_to_shuffle for now in reading}) >= len(files)
    assert all(now.label.startswith("Reading to shuffle") and not now.bytes_read for now in reading)
    assert all(now.label.endswith("tokens") for now in seen[len(reading) :])
