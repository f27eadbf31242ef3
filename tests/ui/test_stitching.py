"""Whatever is split in stretches must equal a fresh split of the whole text."""

import random

import pytest
import tokenizers

from sweeps import slow_except
from tokenloupe import load
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.seams import Seams, seams_of
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits.splitting import Latest
from tokenloupe.ui.splits.stitching import Splitter

SEAMS = {
    "gpt2": Seams.BOTH_SIDES,
    "o200k_base": Seams.BOTH_SIDES,
    "cl100k_base": Seams.BOTH_SIDES,
    "bert": Seams.BOTH_SIDES,
    "smollm2": Seams.BOTH_SIDES,
    "sentencepiece-bpe": Seams.BOTH_SIDES,
    "metaspace": Seams.BOTH_SIDES,
    "t5": Seams.BEFORE,
    "sample-unigram": Seams.BEFORE,
    "bytes": Seams.NONE,
}
WORDS = ["the", "Token", "it's", "a", "1234", ".....", "e\u0301", "ﬁn", "слово", "λογος", "שלום", "كتاب", "भारत", "한"]
ODDITIES = [*" \n\t'\u0301\u200b🦊中", "  ", "\r\n", "</s>", "[SEP]", "[UNK]", "<|endoftext|>"]


@pytest.fixture(scope="module")
def named(tokenizer, tmp_path_factory):
    import sentencepiece

    lines = [random_text(random.Random(seed), 30) for seed in range(100)]
    prefix = tmp_path_factory.mktemp("models") / "bpe"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_prefix=prefix, model_type="bpe", vocab_size=400, minloglevel=2
    )
    metaspace = tokenizers.SentencePieceBPETokenizer()
    metaspace.train_from_iterator(lines, 500, show_progress=False)
    own = {
        "sentencepiece-bpe": load(prefix.with_suffix(".model")),
        "metaspace": load(tokenizers.Tokenizer.from_str(metaspace.to_str())),
    }
    return lambda name: own.get(name) or tokenizer(name)


def random_text(rng, words):
    kinds = rng.choices([[f" {word}" for word in WORDS], ODDITIES, list(HARD_CASES.values())], [20, 5, 1], k=words)
    return "".join(rng.choice(kind)[:40] for kind in kinds).encode(errors="replace").decode()[rng.randrange(2) :]


@pytest.mark.parametrize("name", SEAMS)
@pytest.mark.parametrize("special", slow_except([False, True], True))
def test_edits_starts_steps_and_counts_equal_a_fresh_split(named, name, special):
    rng, tokenizer = random.Random(0), named(name)
    assert seams_of(tokenizer) == SEAMS[name]
    splitter = Splitter(tokenizer, special, special)
    for _ in range(6):
        text = random_text(rng, 80)
        split = splitter.whole(text)
        for _ in range(8):
            at = rng.choice([0, len(text), *rng.choices(range(len(text) + 1), k=4)])
            text = text[:at] + random_text(rng, rng.randrange(3)) + text[at + rng.choice([0, 0, 1, 9]) :]
            split = splitter.after_edit(split, text)
            fresh = tokenizer.split(text, parse_special=special, add_special=special).to_json()
            assert split.to_json() == fresh, text
        assert splitter.in_steps(text, rng.randrange(40), lambda: True).to_json() == fresh, text
        assert splitter.count(text, rng.randrange(40), lambda: True) == len(fresh["ids"])
        start = splitter.start(text, 200).to_json()
        assert len(start["ids"]) > 5 or not SEAMS[name]
        for column in ("ids", "spans", "kinds"):
            assert start[column] == fresh[column][: len(start[column])], text


def test_an_edit_splits_only_the_words_around_it(tokenizer, monkeypatch):
    splitter, seen = Splitter(tokenizer("gpt2")), []
    old, split = splitter.whole("one two three four five"), splitter.tokenizer.split
    monkeypatch.setattr(splitter.tokenizer, "split", lambda text, **how: seen.append(text) or split(text, **how))
    splitter.after_edit(old, "one two thr3ee four five")
    assert seen == ["a thr3ee"]


@pytest.mark.parametrize("change", ["added token", "replacement", "no cutting"])
def test_a_pipeline_that_looks_across_spaces_has_no_seams(change):
    library = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "new": 1}, unk_token="?"))
    if change != "no cutting":
        library.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    if change == "added token":
        library.add_tokens(["new york"])
    if change == "replacement":
        library.normalizer = tokenizers.normalizers.Replace("new york", "new")
    assert seams_of(load(library)) == Seams.NONE


def test_a_long_text_shows_its_start_then_the_rest_and_a_download_waits(tokenizer):
    chosen = [Chosen(spec, tokenizer(spec), "red") for spec in ("gpt2", "t5", "bert")]
    text, latest = "Some words, and more. " * 12_000, Latest()
    expected = [each.tokenizer.encode(text) for each in chosen]
    outcome = latest.split(chosen, text)
    assert [(panel.whole, panel.count) for panel in outcome.panels] == [(False, None)] * 3
    while not all(panel.whole for panel in outcome.panels):
        for panel, ids in zip(outcome.panels, expected, strict=True):
            assert panel.split.ids.tolist() == ids[: max(1, len(panel.split))]
            assert panel.count in (None, len(ids))
        latest.wait_for_more(outcome.steps_done)
        outcome = latest.split(chosen, text)
    latest.split(chosen, text + "more")
    assert [panel.split.text for panel in latest.panels] == [text + "more"] * 3


def test_work_that_is_no_longer_wanted_ends_at_the_next_step(tokenizer):
    assert Splitter(tokenizer("gpt2")).in_steps("some words " * 9, 10, iter([True, False]).__next__) is None
