import random

import pytest
import tiktoken
import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers

from tokenloupe import load
from tokenloupe.engines import losses
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.losses import Loss, LossFinder

PLAIN = ["the", "cat", "a", "b", "e", "Hello", "12", ".", ",", " ", " ", " ", "  ", "\n", "\t", "é"]
ODD = [
    *"{}\x00\x04\x1c\x85\xa0\xad\u200b\u200d\ufeff\ufffd\ufe0f\u0301\u0323▁ﬁß中😀\U00040000-#",
    *[
        "नमस्ते",
        "한",
        "e\u0301",
        "o\u0323\u0302",
        "²\u0301",
        "<unk>",
        "[UNK]",
        "<|endoftext|>",
        "x" * 120,
        "ab",
        "<!-- c -->",
    ],
]


def small_bpe(normalizer=None, pre_tokenizer=None, added=(), **model):
    letters = sorted(set("".join(PLAIN) + "x<!->\u0301\u0323"))
    spellings = letters + [f"##{letter}" for letter in letters if letter != "b"]
    built = tokenizers.Tokenizer(models.BPE({text: n for n, text in enumerate(spellings)}, [], **model))
    built.normalizer, built.pre_tokenizer = normalizer, pre_tokenizer
    built.add_tokens(list(added))
    return built


def byte_level(pre_tokenizer=None):
    built = tokenizers.Tokenizer(models.BPE({c: n for n, c in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []))
    last = pre_tokenizers.ByteLevel(add_prefix_space=False)
    built.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizer, last]) if pre_tokenizer else last
    return built


def ranks(pattern):
    return tiktoken.Encoding(
        "own", pat_str=pattern, mergeable_ranks={bytes([b]): b for b in range(256)}, special_tokens={}
    )


MADE = {
    "whole bytes": byte_level,
    "removing split": lambda: byte_level(pre_tokenizers.Split(Regex("ab"), "removed")),
    "delimiter": lambda: byte_level(pre_tokenizers.CharDelimiterSplit("-")),
    "pattern with gaps": lambda: ranks(r"[^#a]+|a[^b]"),
}
NAMED = ["t5", "bert", "smollm2", "pythia", "gpt2", "cl100k_base", "sample-unigram", "sample-wordpiece"]


def texts_for(seed, count=150):
    rng = random.Random(seed)
    texts = [""]
    for _ in range(count):
        parts = rng.choices(PLAIN, k=rng.randrange(12)) + rng.choices(ODD, k=rng.choice([0, 1, 1, 2]))
        texts.append("".join(rng.sample(parts, len(parts))))
    return texts


@pytest.mark.parametrize("parse_special", [False, True])
@pytest.mark.parametrize("name", [*NAMED, *MADE, pytest.param("xlm-r", marks=pytest.mark.slow)])
def test_it_flags_the_texts_that_a_split_does(name, parse_special, tokenizer):
    loaded = load(MADE[name]()) if name in MADE else tokenizer(name)
    texts = texts_for(f"{name} {parse_special}") + [text for text in HARD_CASES.values() if len(text) < 2000]
    expected = [n for n, text in enumerate(texts) if loaded.split(text, parse_special=parse_special).lost_bytes]
    finder = LossFinder(loaded, parse_special=parse_special)
    found = finder.lossy(texts, BulkEncoder(loaded, parse_special=parse_special).encode(texts))
    assert [texts[n] for n in set(found) ^ set(expected)] == []
    assert [n for n, text in enumerate(texts) if finder.loses(text)] == expected
    assert finder.is_lossless == (name in ("gpt2", "cl100k_base", "pythia", "whole bytes")) == (not expected)


@pytest.mark.parametrize(
    ("built", "text", "loses"),
    [
        (small_bpe(), "the cat", False),
        (small_bpe(), "the {cat", True),
        (small_bpe(added=["{cat}"]), "the {cat}", False),
        (small_bpe(None, pre_tokenizers.Whitespace(), continuing_subword_prefix="##"), "ba be", False),
        (small_bpe(None, pre_tokenizers.Whitespace(), continuing_subword_prefix="##"), "ba ab", True),
        (small_bpe(normalizers.NFC()), "e\u0301", False),
        (small_bpe(normalizers.NFC()), "a\u0301", True),
        (small_bpe(normalizers.Replace(Regex("<!--.*?-->"), "")), "a <!- c -> b", False),
        (small_bpe(normalizers.Replace(Regex("<!--.*?-->"), "")), "a <!-- c --> b", True),
    ],
)
def test_a_bpe_with_no_unknown_token(built, text, loses):
    loaded = load(built)
    assert LossFinder(loaded).loses(text) == bool(loaded.split(text).lost_bytes) == loses


@pytest.mark.parametrize(
    ("name", "lost", "is_unknown"), [("t5", "{", True), ("bert", "\u200b", False), ("smollm2", "\x04", False)]
)
def test_a_long_text_is_never_split_whole(name, lost, is_unknown, tokenizer, monkeypatch):
    loaded, sizes = tokenizer(name), []
    split = loaded.split
    monkeypatch.setattr(loaded, "split", lambda text, **how: sizes.append(len(text)) or split(text, **how))
    finder, text = LossFinder(loaded), "The café is open.\n" * 5000
    assert not finder.loses(text)
    assert finder.loses(f"{text}to {lost} be")
    assert finder.first_loss(f"{text}to {lost} be") == Loss(lost, is_unknown, 5001, 4)
    assert max(sizes) < 20_000


def test_the_edge_of_a_passage_makes_no_loss(monkeypatch):
    monkeypatch.setattr(losses, "_PASSAGE", 7)
    built = tokenizers.Tokenizer(models.WordLevel({"?": 0, "lighthouse": 1}, unk_token="?"))
    built.pre_tokenizer = pre_tokenizers.Whitespace()
    finder = LossFinder(load(built))
    assert finder.first_loss("lighthouse " * 60) is None
    assert finder.first_loss("lighthouse " * 60 + "keeper") == Loss("keeper", True, 1, 661)
