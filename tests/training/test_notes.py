"""A run names the true cause of a short vocabulary, says what --special took away, and scores each file."""

import json

import pytest

from tokenloupe import load, train
from tokenloupe.training.pattern_cost import choose_pattern
from tokenloupe.training.record import read_record
from tokenloupe.workspace.paths import SAMPLE_FOLDER

LANGUAGES = SAMPLE_FOLDER / "languages"
ENGLISH, HINDI = LANGUAGES / "eng_Latn.txt", LANGUAGES / "hin_Deva.txt"


@pytest.fixture
def run(tmp_path):
    def size_and_notes(inputs=None, **options):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        return len(train(inputs, out, **options)), " ".join(read_record(out).notes)

    return size_and_notes


@pytest.mark.parametrize("pattern", [None, "cl100k"])
def test_the_pattern_is_named_where_it_stops_the_vocabulary(run, pattern):
    _, notes = run(HINDI, pattern=pattern)
    reached, better_notes = run(HINDI, pattern="o200k")
    assert f"because of the split pattern. With --pattern o200k, the same text gives {reached:,}." in notes
    assert "lack of text" not in notes
    assert "for lack of text" in better_notes
    assert "pattern" not in better_notes


@pytest.mark.parametrize(("script", "first"), [("Bengali", 0x980), ("Gujarati", 0xA80), ("Telugu", 0xC00)])
def test_a_costly_pattern_is_named_in_a_full_vocabulary_too(run, script, first):
    text = HINDI.read_text().translate({0x900 + place: first + place for place in range(0x60)})  # they share a layout
    size, notes = run(texts=[text], vocab_size=500)
    assert size == 500
    assert f"cuts {script} text" in notes
    assert "Give --pattern o200k" in notes


def test_a_small_part_of_the_corpus_is_named_too(run):
    texts = [*(path.read_text() for path in LANGUAGES.glob("*_Latn.txt")), HINDI.read_text()[:1200]]
    assert "cuts Devanagari text" in run(texts=texts, vocab_size=2000)[1]


@pytest.mark.parametrize("name", ["eng_Latn", "fra_Latn", "rus_Cyrl", "kor_Hang", "hin_Deva", "tha_Thai"])
def test_the_pattern_is_chosen_from_the_text(run, name):
    path, has_marks = LANGUAGES / f"{name}.txt", name in ("hin_Deva", "tha_Thai")
    assert choose_pattern([path.read_text()]) == ("o200k" if has_marks else "gpt2")
    assert ("--pattern o200k" in run(path)[1]) == has_marks


def test_a_pattern_is_chosen_for_any_sample():
    assert choose_pattern([]) == choose_pattern(["", " "]) == "gpt2"
    assert choose_pattern([ENGLISH.read_text(), HINDI.read_text()]) == "o200k"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_frequency": 5}, "--min-frequency"),
        ({"max_token_length": 2}, "--max-token-length"),
        ({"regex": "[aeiou]"}, "--regex"),
        ({"min_frequency": 5, "rules": ["digits"]}, "--min-frequency"),
        ({"model": "wordlevel", "min_frequency": 5}, "--min-frequency"),
        ({"model": "sp-bpe", "max_token_length": 2}, "--max-token-length"),
    ],
)
def test_an_option_is_named_where_it_stops_the_vocabulary(run, options, cause):
    _, notes = run(ENGLISH, **options)
    reached, _ = run(ENGLISH, **{name: options[name] for name in options.keys() & {"model", "rules"}})
    assert f"because of {cause}. Without {cause}, the same text gives {reached:,}." in notes


def test_python_is_told_its_own_keyword(run, caplog):
    run(HINDI)
    assert 'With pattern="o200k", the same text' in caplog.text


def test_other_causes(run):
    assert "Raise --sample-size" in run(ENGLISH, sample_size=1000)[1]
    assert "one token for each character" in run(ENGLISH, model="sp-char")[1]
    assert "each Han character" in run(LANGUAGES / "zho_Hans.txt", model="wordpiece")[1]
    assert run(ENGLISH, min_frequency=1)[1].endswith("for lack of text.")


@pytest.mark.parametrize(
    ("model", "special", "said"),
    [
        ("bpe", ["<|user|>"], ["no EOS", "To keep <|endoftext|>, give it with --special"]),
        ("bpe", ["</s>"], ["Its EOS is </s>", "To keep <|endoftext|>, give it with --special"]),
        ("wordpiece", ["[PAD]", "[X]"], ["lacks [CLS], [SEP], [MASK].", "no [CLS] and [SEP] around"]),
        ("bpe", ["<|user|>", "<|endoftext|>"], []),
        ("bpe", None, []),
        ("sp-bpe", ["<|user|>"], []),
    ],
)
def test_special_tokens_that_were_replaced_are_named(run, model, special, said):
    _, notes = run(ENGLISH, model=model, special_tokens=special, vocab_size=300)
    assert all(words in notes for words in said)
    assert bool(notes) == bool(said)


def test_each_file_is_scored(cli, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"plain words, line {number}\n" for number in range(400)))
    (tmp_path / "b.txt").write_text("".join(f"{chr(0x4E00 + number)}\n" for number in range(3000)))
    files = [str(tmp_path / name) for name in ("a.txt", "b.txt")]
    flags = [*files, "--vocab-size", "300", "--held-out", "0.3", "--out", str(tmp_path / "out")]
    answer = json.loads(cli("train", *flags, "--json").out)
    rows = answer["held_out_by_file"]
    assert [row["source"] for row in rows] == files
    assert rows[0]["bytes_per_token"] > 2 > rows[1]["bytes_per_token"]
    assert sum(row["bytes"] for row in rows) == read_record(tmp_path / "out").held_out_bytes
    together = sum(row["bytes"] for row in rows) / sum(row["tokens"] for row in rows)
    assert together == pytest.approx(answer["held_out"][-1]["bytes_per_token"])
    assert "held-out text of each file" in cli("train", *flags).out
    assert train(files, tmp_path / "again", vocab_size=300, held_out=0.3).held_out_by_file.to_dict("records") == rows
    assert load(tmp_path / "out").held_out_by_file is None
