import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from tiktoken.load import load_tiktoken_bpe

from tokenloupe import Document, InputError, load, read_documents, train
from tokenloupe.documents.options import ReadOptions
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.training import quality
from tokenloupe.training.boundaries import cutter
from tokenloupe.training.options import MODELS, SUBWORD_MODELS, TrainOptions
from tokenloupe.training.run import run_training
from tokenloupe.training.sample import take_sample
from tokenloupe.workspace.paths import SAMPLE_FOLDER

FILES = [SAMPLE_FOLDER / name for name in ("prose.md", "code.py", "numbers.txt", "languages/rus_Cyrl.txt")]
TEXTS = [path.read_text() for path in FILES] + [text for name, text in HARD_CASES.items() if name != "special text"]


@pytest.fixture
def on_text(tmp_path):
    def run(text, **options):
        (tmp_path / "corpus.txt").write_text(text)
        return train(tmp_path / "corpus.txt", tmp_path / f"out{len(list(tmp_path.iterdir()))}", **options)

    return run


def learned(tokenizer):
    vocabulary = tokenizer.vocabulary
    return [vocabulary.token_bytes[i].decode(errors="replace") for i in vocabulary.ordinary_ids]


def test_every_model_gives_the_same_bytes_in_another_process_on_one_core_in_another_order(tmp_path):
    script = f"""
import os, sys, tokenloupe
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for model in {MODELS}:
    out = f"{{sys.argv[1]}}/{{model}}"
    tokenloupe.train(sys.argv[2:], out, model=model, vocab_size=700, per="line", sample_size=9000)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "b", *reversed(FILES)], check=True)
    for model in MODELS:
        subject = train(FILES, tmp_path / "a" / model, model=model, vocab_size=700, per="line", sample_size=9000)
        assert subject.vocabulary.highest_id + 1 == len(subject.vocabulary) <= 700
        for path in (tmp_path / "a" / model).iterdir():
            assert path.read_bytes() == (tmp_path / "b" / model / path.name).read_bytes(), path


@pytest.mark.parametrize("model", MODELS)
def test_results_load_in_their_own_libraries(model, tmp_path):
    train(FILES, tmp_path, model=model, vocab_size=600, special_tokens=["<|endoftext|>", "<a,b>"])
    subject = load(tmp_path)
    if model.startswith("sp-"):
        peers = [sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "tokenizer.model")).encode]
    else:
        from transformers import AutoTokenizer

        bare = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
        peers = [AutoTokenizer.from_pretrained(tmp_path).encode, lambda text: bare.encode(text).ids]
    assert all(peer(text) == subject.encode(text) for peer in peers for text in TEXTS)
    assert {"<|endoftext|>", "<a,b>"} <= subject.special_tokens.keys()


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k", r"\p{L}+|\p{N}{1,2}+|[\s\S]"])
def test_byte_level_numbering_and_its_three_files_agree(pattern, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    subject = train(FILES, tmp_path, vocab_size=900, pattern=pattern)
    assert list(subject.vocabulary.token_bytes[:256]) == [bytes([byte]) for byte in range(256)]
    assert subject.special_tokens == {"<|endoftext|>": 899} and subject.eos_id == 899
    recorded, ranks = (
        json.loads((tmp_path / "training.json").read_text()),
        load_tiktoken_bpe(str(tmp_path / "ranks.tiktoken")),
    )
    peer = tiktoken.Encoding("", pat_str=recorded["pattern"], mergeable_ranks=ranks, special_tokens={})
    merge_list = load(tmp_path / "merges.model")
    assert all(subject.encode(text) == peer.encode(text) == merge_list.encode(text) for text in TEXTS)


@pytest.mark.parametrize(
    ("options", "why"),
    [({"lowercase": True}, "normalize"), ({"pattern": r"\w+"}, "differently"), ({"pattern": "a*"}, "empty text")],
)
def test_files_that_would_give_other_ids_are_left_out_with_the_reason(options, why, tmp_path):
    train(FILES, tmp_path, vocab_size=400, **options)
    assert not (tmp_path / "ranks.tiktoken").exists() and why in (tmp_path / "training.json").read_text()


def test_word_level_order_and_no_holes(on_text):
    vocabulary = on_text("b a Z é 10 9 z z B", model="wordlevel").vocabulary
    assert " ".join(map(vocabulary.spelling, range(len(vocabulary)))) == "[UNK] z 10 9 B Z a b é"
    vocabulary = on_text("pad PAD x", model="wordlevel", special_tokens=["pad", "[UNK]"], lowercase=True).vocabulary
    assert [vocabulary.spelling(i) for i in vocabulary.ids] == ["pad", "[UNK]", "x"] and vocabulary.highest_id == 2


def morphemes(joint):
    rng = random.Random(0)
    words = (rng.choice(["walk", "jump", "play", "mark"]) + joint + rng.choice(["ING", "ED", "ER"]) for _ in range(800))
    return "".join(word + " \n"[number % 9 == 0] for number, word in enumerate(words))


def before_capitals(text):
    assert "▁" not in text and " " in text
    return re.split(r"(?<=[a-z])(?=[A-Z])", text)


@pytest.mark.parametrize("model", SUBWORD_MODELS)
def test_no_learned_token_crosses_a_boundary(model, on_text):
    def crossing(subject):
        return [token for token in learned(subject) if re.search("[a-z][A-Z]", token)]

    assert crossing(on_text(morphemes(""), model=model))
    for text, options in [
        (morphemes("<|>"), {"delimiter": "<|>"}),
        (morphemes(""), {"pretokenizer": before_capitals}),
        (morphemes(""), {"rules": ["camelcase"]}),
        (morphemes(""), {"regex": "[A-Z]+"}),
    ]:
        subject = on_text(text, model=model, **options)
        assert not crossing(subject)
        assert subject.split("walkING").pieces[-1] == "ING"
        assert all(
            token.isascii() and "|" not in token and "\x1f" not in token
            for token in learned(subject)[256 * (model == "bpe") :]
        )


def test_rules_hold_when_a_byte_level_model_encodes(on_text):
    subject = on_text("abCd Ab " * 50 + "aя1", rules=["camelcase", "scripts", "digits"])
    library = tokenizers.Tokenizer.from_buffer(subject.source.data)
    text, cut = "xYzHTTPServerяa12語の", cutter(TrainOptions(rules=("camelcase", "scripts", "digits")))
    assert cut(text) == ["x", "Yz", "HTTP", "Server", "я", "a", "1", "2", "語", "の"]
    assert [text[start:end] for _, (start, end) in library.pre_tokenizer.pre_tokenize_str(text)] == cut(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pretokenizer": str.split}, "pieces of 'a cat sat' join to 'acatsat'"),
        ({"pretokenizer": lambda text: 1 / 0}, "failed on 'a cat sat': ZeroDivisionError"),
        ({"pretokenizer": lambda text: 1 / 0, "model": "sp-bpe"}, "failed on 'a cat sat'"),
        ({"pretokenizer": list, "delimiter": "|"}, "cannot go with"),
        ({"vocab_size": 100}, "minimum here is 257"),
        ({"model": "sp-bpe", "vocab_size": 100, "byte_fallback": True}, "minimum here is 264"),
        ({"model": "sp-unigram", "vocab_size": 100, "byte_fallback": True}, "minimum here is 264"),
        ({"model": "sp-char", "vocab_size": 100, "byte_fallback": True}, "minimum here is 2"),
        ({"model": "sp-word", "vocab_size": 2}, "minimum here is"),
        ({"model": "wordpiece", "vocab_size": 6}, "minimum here is 13"),
        ({"model": "sp-bpe", "min_frequency": 2}, "no use for min_frequency="),
        ({"model": "sp-bpe", "normalization": "nfc"}, "no nfc normalization"),
        ({"model": "sp-bpe", "normalization": "none", "lowercase": True}, "part of NFKC"),
        ({"model": "sp-bpe", "delimiter": "a cat sat"}, "only delimiters"),
        ({"pretokenizer": "my_cuts:cut"}, "the function itself"),
        ({"regex": "("}, "not valid"),
        ({"pattern": "("}, "cannot be used"),
    ],
)
def test_refusals(options, message, on_text, tmp_path):
    with pytest.raises(InputError, match=message):
        on_text("a cat sat", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.txt"]


@pytest.mark.parametrize("model", MODELS)
def test_a_tiny_corpus_trains_and_states_the_size_reached(model, cli, tmp_path):
    done = cli("train", "--text", "a cat sat", "--model", model, "--vocab-size", 8000, "--out", tmp_path, "--json")
    assert done.json["vocab_size"] == len(load(tmp_path).vocabulary) and "of the 8,000" in done.err


@pytest.mark.parametrize("model", SUBWORD_MODELS)
def test_token_options(model, tmp_path):
    options = {"max_token_length": 4, "split_digits": True, "lowercase": True, "normalization": "nfkc"}
    subject = train(FILES[:3], tmp_path, model=model, vocab_size=900, **options)
    tokens = learned(subject)[256 * (model == "bpe") :]
    assert max(len(token.strip() if model == "wordpiece" else token) for token in tokens) == 4
    assert not any(re.search(r"\d\d|[A-Z]", token) for token in tokens)
    assert subject.split("a\n\tb").lost_bytes == 0


def test_long_lines_are_used_and_unseen_bytes_survive(on_text):
    assert " zebra" in learned(on_text("a b\n" + "zebra yak " * 2000, model="sp-bpe"))
    assert on_text("a cat").split("\x00🦊").round_trip
    assert on_text("a cat", model="sp-unigram", byte_fallback=True).split("🦊").round_trip


def test_the_sample_is_bounded_seeded_and_blind_to_order():
    documents = [Document("", f"document {n % 900} " * 9, "") for n in range(1000)]
    options = TrainOptions(sample_size=20_000, held_out=0.1)
    sample = take_sample(documents, options)
    assert 19_000 < sample.bytes <= 20_000 and sample.held_out and not set(sample.texts) & set(sample.held_out)
    assert sample == take_sample(random.Random(0).sample(documents, 1000), options)
    assert sample.texts != take_sample(documents, TrainOptions(sample_size=20_000, held_out=0.1, seed=1)).texts
    assert len(take_sample(documents, TrainOptions()).texts) == 1000


@pytest.mark.parametrize("model", ["bpe", "sp-bpe"])
def test_a_sweep_equals_separate_runs(model, tmp_path):
    def run(size):
        options = TrainOptions(model=model, vocab_size=size, held_out=0.3)
        return run_training(read_documents(*FILES), tmp_path / str(size), options, [], ReadOptions())

    large, small = run(900), run(400)
    curve = quality.sweep(large, [10, 400, 5000])
    assert [point.vocab_size for point in curve] == [400, 900] and curve[0].bytes_per_token < curve[1].bytes_per_token
    assert curve[0] == quality.score(small.tokenizer, quality.held_out_texts(small))


def test_the_command_repeats_a_run_and_keeps_other_folders(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_cuts.py").write_text("def cut(text):\n    return text.partition('a')\n")
    (tmp_path / "a.txt").write_text("banana bandana\ncabana\n")
    cut = ["--pretokenizer", "my_cuts:cut"]
    assert cli("train", "a.txt", "--per", "line", "--out", "first", *cut).status == 0
    assert cli("train", "--repeat", "first", "--name", "second").status == 2
    assert cli("train", "--repeat", "first", "--name", "second", *cut).status == 0
    assert load("second").source.data == load("first").source.data
    assert "Leave out --seed" in cli("train", "--repeat", "first", "--out", "other", "--seed", 1, *cut).err
    assert "already holds" in cli("train", "a.txt", "--out", "first").err
    (tmp_path / "a.txt").write_text("other")
    assert "hash differs" in cli("train", "--repeat", "first", "--out", "third", *cut).err


def test_a_bad_place_for_the_result_is_refused_before_reading(cli, tmp_path):
    (bad := tmp_path / "bad.jsonl").write_text("{")
    assert "would hide" in cli("train", bad, "--name", "gpt2").err
    assert "cannot be a name" in cli("train", bad, "--name", "a/b").err
    assert "not a folder that you can write to" in cli("train", bad, "--out", bad / "out").err


def test_the_working_folder_can_take_the_result_and_idle_options_are_reported(cli, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    done = cli("train", *FILES, "--out", ".", "--delimiter", "@@@", "--held-out", 0.3, "--sweep", 9, "--sweep", 300)
    assert "'@@@' is nowhere" in done.err and "Not scored: 9." in done.err
    assert Path("tokenizer.json").is_file()


def test_no_small_file_is_mostly_held_out():
    documents = list(read_documents(SAMPLE_FOLDER / "languages"))
    held_out = take_sample(documents, TrainOptions(held_out=0.1)).held_out
    shares = [sum(len(text) for text in held_out if text in each.text) / len(each.text) for each in documents]
    assert 0 < max(shares) < 0.6


def test_a_folder_with_a_picture_in_it_can_be_repeated(cli, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/a.txt").write_text("a cat sat")
    (tmp_path / "corpus/cat.png").write_bytes(b"\x89PNG" + bytes(100))
    first = train(tmp_path / "corpus", tmp_path / "first")
    assert cli("train", "--repeat", tmp_path / "first", "--out", tmp_path / "again").status == 0
    assert load(tmp_path / "again").source.data == first.source.data


def test_a_rerun_does_not_pass_off_a_damaged_folder_as_saved(tmp_path):
    train(FILES[0], tmp_path / "out", vocab_size=300)
    (tmp_path / "out/tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"tokenizer\.json is gone"):
        train(FILES[0], tmp_path / "out", vocab_size=300)


def test_another_tools_record_is_not_taken_for_a_newer_one(tmp_path):
    (tmp_path / "training.json").write_text('{"loss": 2.5}')
    with pytest.raises(InputError, match="is not the record of a training run"):
        train(FILES[0], tmp_path)


def test_the_scripts_rule_knows_oriya():
    assert cutter(TrainOptions(rules=("scripts",)))("ଓଡ଼ିଆabc") == ["ଓଡ଼ିଆ", "abc"]
