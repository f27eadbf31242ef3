import random
import subprocess
import sys

import gigatoken
import pytest

from tokenloupe.engines.fast.batches import through_awkward, through_padding

WORDS = ["!", " the", " Việt", "\n", "中文", "🦊", " 12", "<|endoftext|>"]


@pytest.mark.parametrize("call", [through_awkward, through_padding])
@pytest.mark.parametrize("parallel", [False, True])
def test_both_calls_give_the_reference_ids_in_order(call, parallel, tokenizer):
    subject, rng = tokenizer("roberta"), random.Random(0)
    texts = ["", *("".join(rng.choices(WORDS, k=int(2 ** rng.uniform(-1, 9)))) for _ in range(300)), ""]
    backend = gigatoken.Tokenizer.from_json(subject.plain_definition())
    for batch in (texts, [""]):
        ids, lengths = call(backend, batch, parallel)
        expected = [subject.encode(text) for text in batch]
        assert lengths.tolist() == list(map(len, expected))
        assert ids.tolist() == [token_id for row in expected for token_id in row]


def test_a_small_export_leaves_slow_imports_alone(tmp_path):
    (tmp_path / "a.txt").write_text("Some words. " * 300_000)
    program = (
        "import sys, tokenloupe\n"
        "made = tokenloupe.export('gpt2', sys.argv[1], out=sys.argv[2])\n"
        "print(made['engine'], *sorted({*sys.argv[3:]} & set(sys.modules)))"
    )
    slow = ["awkward", "pandas", "pyarrow", "rich", "sentencepiece", "urllib.request"]
    command = [sys.executable, "-c", program, tmp_path / "a.txt", tmp_path / "out", *slow]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == ["gigatoken"]
