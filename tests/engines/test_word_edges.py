"""Cuts that are proved from a split pattern itself, checked against the tokenizers library on the whole text."""

import random

import pytest
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from tokenloupe import load
from tokenloupe.core import tokenizer as core
from tokenloupe.engines import long_texts
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.huggingface import word_edges
from tokenloupe.formats.gguf import patterns
from tokenloupe.training.boundaries import RULES

PROSE = "It's late, and the 'old' road is long.\nNobody walks there (or so they say).\n" * 20
LAYOUTS = {
    "DeepSeek V3": patterns.DEEPSEEK_V3,
    "Qwen 3.5": [patterns.QWEN35],
    "BLOOM": [r" ?[^(\s|[.,!?…。，、।۔،])]+"],
    "Falcon in GGUF": patterns.FALCON,
    "words with spaces": [patterns.EXAONE_MOE],
    "SuperBPE": patterns.SUPERBPE,
    "trained with rules": [*RULES.values(), patterns.GPT2],
}


@pytest.fixture(scope="module")
def definition():
    """Its merges cross words, so a wrong cut shows."""
    library = Tokenizer(models.BPE())
    library.pre_tokenizer = pre_tokenizers.ByteLevel(False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=600, initial_alphabet=alphabet, show_progress=False)
    library.train_from_iterator([*HARD_CASES.values(), *PROSE.splitlines()], trainer)
    return library.to_str()


@pytest.mark.parametrize("name", [*LAYOUTS, "Phi-4"])
def test_prose_without_digits_is_cut(name, definition, monkeypatch):
    steps = [pre_tokenizers.Split(Regex(each), "isolated") for each in LAYOUTS.get(name, [])]
    steps = steps or [pre_tokenizers.Split(Regex(patterns.LLAMA3), "removed", invert=True)]
    library = Tokenizer.from_str(definition)
    library.pre_tokenizer = pre_tokenizers.Sequence([*steps, library.pre_tokenizer])
    tokenizer = load(library)
    assert len(list(tokenizer.cutter(False).pieces(PROSE, 100))) > 8
    text = "".join(random.Random(name).choices([*HARD_CASES.values(), *PROSE[:76]], k=300))
    monkeypatch.setattr(core, "LONG_CHARACTERS", 0)
    monkeypatch.setattr(long_texts, "PIECE_CHARACTERS", 3)
    assert tokenizer.encode(text) == library.encode(text).ids


def random_pattern(chance, *, is_inner=False):
    def item():
        kind = chance.random()
        if kind < 0.07 and not is_inner:
            return chance.choice(["$", r"\b", r"\z", "(?<=a)", r"(?<!\s)", "^", "(?<=ab)"])
        if kind < 0.17 and not is_inner:
            return f"{chance.choice(['(?=', '(?!'])}{random_pattern(chance, is_inner=True)})"
        body = chance.choice(["a", "b", " ", r"\.", r"\s", r"\S", r"\p{L}", "[^a]", "[b.]", "A"])
        if kind > 0.85 and not is_inner:
            body = f"{chance.choice(['(', '(?:', '(?i:'])}{random_pattern(chance, is_inner=True)})"
        return body + chance.choice(["", "", "", "+", "?", "*", "?+", "++", "*+", "+?", "{2}", "{1,2}"])

    return "|".join("".join(item() for _ in range(chance.randint(1, 3))) for _ in range(chance.randint(1, 3)))


@pytest.mark.slow
def test_a_proved_edge_holds_for_random_patterns():
    chance, proved = random.Random(0), 0
    for _ in range(1500):
        given = [random_pattern(chance) for _ in range(chance.randint(1, 2))]
        behavior, invert = chance.choice([("Isolated", False), ("Removed", False), ("Removed", True)])
        steps = [{"type": "Split", "pattern": {"Regex": each}, "behavior": behavior} for each in given]
        library = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(p), behavior.lower(), invert) for p in given])
        (rule,) = word_edges.rules_of(steps, None)

        def words(text, start=0, library=library):
            return [(low + start, high + start) for _, (low, high) in library.pre_tokenize_str(text)]

        text = "".join(chance.choices("aab .\n", k=30))
        for cut in range(1, len(text)):
            if rule.holds(text[cut - 1 : cut + 1]):
                proved += 1
                after = words(text[cut - 1 :], cut - 1)[len(words(text[cut - 1])) :]
                assert words(text[:cut]) + after == words(text), (given, behavior, invert, text, cut)
    assert proved > 3000
