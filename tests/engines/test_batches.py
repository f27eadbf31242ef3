import random
import subprocess
import sys

import gigatoken
import pytest

from tokenloupe.core.process import allow_awkward
from tokenloupe.engines.fast.batches import BatchCaller

WORDS = ["!", " the", " Việt", "\n", "中文", "🦊", " 12", "<|endoftext|>"]


@pytest.fixture(scope="module")
def backend(tokenizer):
    return gigatoken.Tokenizer.from_json(tokenizer("roberta").plain_definition())


@pytest.mark.parametrize("has_awkward", [False, True])
@pytest.mark.parametrize("parallel", [False, True])
def test_both_answers_give_the_reference_ids_in_order(has_awkward, parallel, backend, tokenizer, monkeypatch):
    allow_awkward()
    if not has_awkward:
        monkeypatch.setitem(sys.modules, "awkward", None)
    assert isinstance(backend.encode_batch(["a"]), list) != has_awkward
    rng = random.Random(0)
    texts = ["", *("".join(rng.choices(WORDS, k=int(2 ** rng.uniform(-1, 9)))) for _ in range(300)), ""]
    for batch in (texts, [""], ["", ""], ["One text"], ["Only the first", ""]):
        ids, lengths = BatchCaller().encode(backend, batch, parallel=parallel)
        expected = [tokenizer("roberta").encode(text) for text in batch]
        assert lengths.tolist() == list(map(len, expected))
        assert ids.tolist() == [token_id for row in expected for token_id in row]


@pytest.mark.slow
@pytest.mark.parametrize(("lines", "imported"), [(1_000, []), (15_000, ["awkward"])])
def test_an_export_makes_only_the_slow_imports_that_pay(lines, imported, tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"text": "{"Some words. " * (200_000 // lines)}"}}\n' * lines)
    export = ["export", "-t", "gpt2", tmp_path / "a.jsonl", "--out", tmp_path / "out", "--json"]
    command = [sys.executable, "-X", "importtime", "-m", "tokenloupe", *export]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert '"engine":"gigatoken"' in done.stdout
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    slow = {"awkward.highlevel", "pandas", "rich", "sentencepiece"}
    assert [name.partition(".")[0] for name in modules & slow] == imported
