"""Our own BPE trainer gives the bytes that the trainer of the tokenizers library gives."""

import random

import pytest

from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.training import byte_level, merging, word_counts
from tokenloupe.training.boundaries import cutter
from tokenloupe.training.corpus import TrainingText
from tokenloupe.training.options import TrainOptions
from tokenloupe.workspace.paths import SAMPLE_FOLDER

# Few letters give many ties and runs; the others try each class that a pattern knows.
ALPHABETS = [
    "a",
    "ab",
    "ab ",
    "abc  \n",
    "aA'sStl1 .\r\n\t/",
    "कािं ्ก่ǅʰ漢٣\u017f'\xa0\x85\x1c\u2028\u200c\x00😀 e\u0301",
]
PROSE = [path.read_text() for path in sorted((SAMPLE_FOLDER / "languages").glob("*.txt"))]


def seeded_run(seed):
    rng = random.Random(seed)
    if rng.random() < 0.25:
        texts = [text[rng.randrange(200) :][:1500] for text in rng.sample(PROSE, 2)] + list(HARD_CASES.values())
    else:
        alphabet = rng.choice(ALPHABETS)
        texts = ["".join(rng.choices(alphabet, k=rng.randint(1, 200))) for _ in range(rng.randint(1, 30))]
    options = {
        "vocab_size": rng.choice([258, 270, 400, 5000]),
        "pattern": rng.choice([None, None, "cl100k", "o200k", "llama3", "qwen2", "tekken"]),
        "min_frequency": rng.choice([None, None, 0, 2, 5]),
        "max_token_length": rng.choice([None, None, 2, 3, 7]),
        "normalization": rng.choice([None, None, "nfc", "nfkc"]),
        "lowercase": rng.random() < 0.2,
        "special_tokens": rng.choice([None, None, ("ab", "<s>")]),
        "regex": rng.choice([None, None, None, "b+"]),
    }
    return [*texts, "cab"], options


@pytest.mark.parametrize("seed", range(60))
def test_the_files_equal_those_of_the_library(seed, monkeypatch):
    texts, asked = seeded_run(seed)
    options = TrainOptions(**asked)
    text = TrainingText(texts, cutter(options))
    with monkeypatch.context() as patch:
        patch.setenv("TOKENLOUPE_FAST", "0")
        expected = byte_level.train(text, options)
    monkeypatch.delattr(byte_level, "_learn_with_library")
    monkeypatch.setattr(merging, "_SHORTLIST", [1, 7, 600][seed % 3])
    assert byte_level.train(text, options) == expected


def test_a_character_that_the_engines_class_differently_goes_to_the_library(monkeypatch):
    real = word_counts._with_gigatoken
    monkeypatch.setattr(word_counts, "_with_gigatoken", lambda texts: real([text.replace("ŋ", " ŋ") for text in texts]))
    library = byte_level.pre_tokenizer(TrainOptions())
    assert word_counts.count_words(["so so"], PATTERNS["gpt2"], library) == {b"so": 1, b" so": 1}
    assert word_counts.count_words([*["so"] * 50, "soŋ"], PATTERNS["gpt2"], library) is None


def test_no_words_give_no_merges():
    assert merging.learn_merges({}, 5) == merging.learn_merges({b"a": 3}, 5) == []


def test_the_trainer_is_silent(capfd):
    byte_level.train(TrainingText(["some text"], lambda text: [text]), TrainOptions())
    assert capfd.readouterr() == ("", "")
