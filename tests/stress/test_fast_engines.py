"""A short run of `fuzz.py engines`, and the layouts that must stay off the fast path."""

import json
import random
import re

import pytest

import tokenloupe
from sweeps import slow_except
from tokenloupe.engines.bulk import BulkEncoder

from .fast_engines import BUILT, LLAMA2, ON_TOKIE, WORDS, added, differences, random_texts, spec_of


@pytest.mark.parametrize(
    "name", slow_except([*(name for name in ON_TOKIE if name != "xlm-r"), "smollm2", LLAMA2, *BUILT], "bert", "smollm2")
)
def test_a_fast_engine_gives_the_reference_ids(name, shared, tmp_path):
    tokenizer = tokenloupe.load(spec_of(name, tmp_path, shared, size=8000))
    for parse_special in (False, True):
        engine, share, wrong = differences(tokenizer, random_texts(tokenizer, 700, name), parse_special)
        assert (engine, wrong) == ("tokie" if name in ON_TOKIE else "gigatoken", [])
        assert share > 0.6


@pytest.mark.parametrize("spec", slow_except(["bert", "mbert", "google-t5/t5-small"], "bert", "google-t5/t5-small"))
@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_text_without_spaces_keeps_its_ids(spec, threads, tokenizer, shared):
    encoder = BulkEncoder(tokenizer(spec), threads=threads)
    assert encoder.start_fast_engine()
    chinese, thai = ((shared / f"flores200/dev/{name}.dev").read_text() for name in ("zho_Hans", "tha_Thai"))
    texts = ["".join(each.split())[:30_001] for each in (chinese, thai)] + ["harbour\n" * 9001, "foo.barbaz(" * 7001]
    for text in texts:
        expected = tokenizer(spec).encode(text)
        assert encoder.encode([text]).ids.tolist() == encoder.encode_one(text) == expected
    assert encoder.name_engine() == "tokie"


def edited(tokenizer, edit, folder):
    layout = json.loads(tokenizer.definition)
    edit(layout)
    (path := folder / "edited.json").write_text(json.dumps(layout))
    return tokenloupe.load(path)


def without_piece(layout, piece):
    next(entry for entry in layout["model"]["vocab"] if entry[0] == piece)[0] = "qqqq"


def with_token(layout, **flags):
    layout["added_tokens"].append(added("Fox", len(layout["model"]["vocab"]), False) | flags)


EDITS = [
    ("sample-wordpiece", lambda layout: layout["normalizer"].update(lowercase=False, strip_accents=True)),
    ("sample-wordpiece", lambda layout: layout["normalizer"].update(lowercase=True, strip_accents=False)),
    ("sample-wordpiece", lambda layout: layout["normalizer"].update(clean_text=False)),
    ("sample-wordpiece", lambda layout: layout["model"].update(max_input_chars_per_word=200)),
    ("sample-wordpiece", with_token),
    ("sample-wordpiece", lambda layout: with_token(layout, normalized=True)),
    ("sample-wordpiece", lambda layout: with_token(layout, single_word=True)),
    ("google-t5/t5-small", lambda layout: without_piece(layout, "x")),
    ("google-t5/t5-small", lambda layout: with_token(layout, lstrip=True)),
    ("google-t5/t5-small", lambda layout: layout["pre_tokenizer"]["pretokenizers"].pop(0)),
]


@pytest.mark.slow
@pytest.mark.parametrize(("spec", "edit"), EDITS)
def test_an_unusual_layout_keeps_its_ids(spec, edit, tokenizer, tmp_path):
    subject = edited(tokenizer(spec), edit, tmp_path)
    texts = [*random_texts(subject, 500, 0), "a Fox", "Foxes FOX", "a xylophone, exxon, xx"]
    for parse_special in (False, True):
        encoder = BulkEncoder(subject, parse_special=parse_special)
        encoder.start_fast_engine()
        expected = [subject.encode(text, parse_special=parse_special) for text in texts]
        assert [row.tolist() for row in encoder.encode(texts).rows()] == expected


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["bert", "google-t5/t5-small"])
@pytest.mark.parametrize("parse_special", [False, True])
def test_a_long_text_goes_to_tokie_in_pieces(spec, parse_special, tokenizer):
    rng, subject = random.Random(0), tokenizer(spec)
    text = " ".join(rng.choices([*WORDS, "-------", "\n"], k=35_000)) + " a\u0898\x7fb\ud800"
    encoder = BulkEncoder(subject, parse_special=parse_special)
    assert encoder.start_fast_engine() and len(text) > 200_000
    assert encoder.encode(["a", text]).rows()[1].tolist() == subject.encode(text, parse_special=parse_special)
    assert encoder.name_engine() == "tokie"


@pytest.mark.parametrize(("ending", "engine"), [("", "tokie"), ("\u0898", "tokenizers")])
def test_the_manifest_names_the_engine_that_ran(ending, engine, tmp_path):
    (path := tmp_path / "in.txt").write_text(("Some words. " * 1000 + ending + "\n") * 90)
    assert tokenloupe.export("sample-wordpiece", path, tmp_path / "out", per="line", eos_id=0)["engine"] == engine


@pytest.mark.parametrize("seed", range(6))
def test_ties_after_an_unknown_character(seed, tokenizer, tmp_path):
    rng = random.Random(seed)
    pieces = {rng.choice(["", "▁"]) + "".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(40)}
    vocab = [["<unk>", 0.0], *([piece, -15 * rng.random()] for piece in sorted({*pieces, *"▁abc"}))]
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocab}
    changes = {"model": model, "added_tokens": [], "post_processor": None}
    subject = edited(tokenizer("google-t5/t5-small"), lambda layout: layout.update(changes), tmp_path)
    texts = ["".join(rng.choice("abcz中𠀀 ") * rng.choice([1, 3, 7]) for _ in range(5)) for _ in range(1000)]
    assert differences(subject, texts, parse_special=False) == ("tokie", 1, [])


@pytest.mark.parametrize("name", slow_except(["google-t5/t5-small", LLAMA2, "gemma3.json", "mistral.json"], LLAMA2))
def test_token_ends_are_those_of_a_split(name, shared, tmp_path):
    subject = tokenloupe.load(spec_of(name, tmp_path, shared))
    for parse_special in (False, True):
        fast, slow = (BulkEncoder(subject, parse_special=parse_special, fast=is_fast) for is_fast in (True, False))
        assert fast.start_fast_engine()
        for text in (text for text in random_texts(subject, 500, 0) if not re.search("[\ud800-\udfff]", text)):
            (ids, ends), (expected_ids, expected_ends) = fast.encode_with_ends(text), slow.encode_with_ends(text)
            assert (ids, ends.tolist()) == (expected_ids, expected_ends.tolist()), text
