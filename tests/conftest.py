import functools
import gc
import io
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiktoken.load
from hypothesis import settings

from tokenloupe.loading import openai_files

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
if SHARED.is_dir():
    os.environ["TIKTOKEN_CACHE_DIR"] = str(SHARED / "tiktoken-cache")
else:

    def _skip(*_):
        pytest.skip("needs OpenAI's rank files, from the outside test data in ../shared/data")

    _read_file = tiktoken.load.read_file
    openai_files._download = _skip
    tiktoken.load.read_file = lambda path: _skip() if "://" in path else _read_file(path)

# As the command does. Collecting after every 700 objects slows the large imports and each tokenizer that is loaded.
gc.set_threshold(100_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TOKENLOUPE_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a later test's worker processes would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the outside test data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def tokenizer(request):
    """A cached `load`. `shared/…` names a file in the outside test data."""
    from tokenloupe import load

    @functools.cache
    def cached(spec):
        if spec.startswith("shared/"):
            return load(request.getfixturevalue("shared") / spec.removeprefix("shared/"))
        return load(spec)

    return cached


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("TOKENLOUPE_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture
def llama_cpp_cases(shared):
    """llama.cpp's test texts, each with its expected ids under one of its vocabularies."""

    def read(vocabulary):
        texts = (shared / "gguf/cases.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
        lines = (shared / f"gguf/ggml-vocab-{vocabulary}.gguf.out").read_text().splitlines()
        return [(text, [int(word) for word in line.split()]) for text, line in zip(texts, lines, strict=True)]

    return read


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the real entry point in this process, and gives its status, out, err, json and printed (by line)."""
    from tokenloupe.cli import main

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.argv", ["tokenloupe", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        printed = [json.loads(line) for line in out.split("\n") if line] if "--json" in arguments else []
        parsed = json.loads(out) if printed and "chunk" not in arguments[:1] else None
        return SimpleNamespace(status=stopped.value.code, out=out, err=err, json=parsed, printed=printed)

    return run


@pytest.fixture
def as_first_released():
    """Rewrites an export's checkpoint as the first release would have left it."""

    def rewrite(checkpoint):
        state = json.loads(checkpoint.read_text())["state"]
        assert state["shards"]
        names = ("shards", "next_document", "tokens_done", "skipped", "done", "engine", "notes")
        checkpoint.write_text(json.dumps({name: state[name] for name in names}))

    return rewrite
