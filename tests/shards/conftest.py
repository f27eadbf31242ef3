import json
import random

import pytest

from tokenloupe.workspace.paths import SAMPLE_FOLDER


@pytest.fixture
def corpus(tmp_path):
    """Three JSON Lines files of 40 documents each: their folder, and the texts in order."""
    rng, words = random.Random(0), (SAMPLE_FOLDER / "prose.md").read_text().split()
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 60))) + f" é{number}" for number in range(120)]
    (tmp_path / "corpus").mkdir()
    for part in range(3):
        rows = [json.dumps({"id": f"d{n}", "text": texts[n]}) + "\n" for n in range(40 * part, 40 * part + 40)]
        (tmp_path / f"corpus/{part}.jsonl").write_text("".join(rows))
    return tmp_path / "corpus", texts


@pytest.fixture
def contents():
    """Every visible file of a folder, for comparing two exports."""
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not str(path.relative_to(folder)).startswith(".")
    }
