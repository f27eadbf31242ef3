"""`train --base`, against the engines' own libraries and transformers."""

import json
from collections import Counter
from itertools import pairwise

import pytest
import sentencepiece
import tiktoken
import tiktoken.load
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from sweeps import slow_except
from tokenloupe import InputError, load, train
from tokenloupe.documents.options import ReadOptions
from tokenloupe.formats import tokenizer_json_writer
from tokenloupe.jobs import train as train_job
from tokenloupe.training.extend.learning import learn
from tokenloupe.training.options import TrainOptions
from tokenloupe.workspace.paths import SAMPLE_FOLDER

FILES = [SAMPLE_FOLDER / f"languages/{name}.txt" for name in ("hin_Deva", "rus_Cyrl", "zho_Hans")]
LINES = [line for file in FILES for line in file.read_text(encoding="utf-8").splitlines()]
LLAMA2 = "shared/tokenizers/tokenizer.llama2"


def saved(folder, files):
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def own_library(folder):
    if (ranks := folder / "ranks.tiktoken").exists():
        pattern = json.loads((folder / "training.json").read_text())["pattern"]
        table = tiktoken.load.load_tiktoken_bpe(str(ranks))
        return tiktoken.Encoding("new", pat_str=pattern, mergeable_ranks=table, special_tokens={}).encode
    if (file := folder / "tokenizer.json").exists():
        library = tokenizers.Tokenizer.from_file(str(file))
        return lambda text: library.encode(text, add_special_tokens=False).ids
    return sentencepiece.SentencePieceProcessor(str(next(folder.glob("*.model")))).encode


@pytest.mark.parametrize(
    "spec",
    slow_except(
        ["gpt2", "smollm2", "p50k_base", LLAMA2, "llama2 as json", "t5", "t5 as json", "bert"], "gpt2", "t5", "bert"
    ),
)
def test_old_ids_stay_and_every_reader_agrees(spec, tokenizer, tmp_path, monkeypatch):
    from transformers import AutoTokenizer

    if spec == "llama2 as json":
        base = load(saved(tmp_path / "base", tokenizer_json_writer.write(tokenizer(LLAMA2)).files))
    else:
        base = tokenizer("google-t5/t5-small" if spec == "t5 as json" else spec)
    out = tmp_path / "out"
    extension = train(FILES, out, base=base, add=400, special_tokens=["<|tool|>"]).extension
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    new, own, auto = load(out), own_library(out), AutoTokenizer.from_pretrained(out)

    assert new.vocabulary.token_bytes[: len(base)] == base.vocabulary.token_bytes
    assert dict(new.special_tokens) == {**base.special_tokens, "<|tool|>": len(base) + 400}
    assert all(auto.convert_tokens_to_ids(text) == token_id for text, token_id in new.special_tokens.items())
    assert (new.bos_id, new.eos_id, new.added_before) == (base.bos_id, base.eos_id, base.added_before)
    assert auto.chat_template == base.source.config.get("chat_template")
    for line in [*LINES, "Plain English stays."]:
        assert new.encode(line) == own(line) == auto.encode(line, add_special_tokens=False)
    assert new.encode("Plain English stays.") == base.encode("Plain English stays.")
    assert len({i for line in LINES for i in own(line) if i >= len(base)}) > 200
    assert {row.source: row.after for row in extension.gains} == {
        str(file): len(own(file.read_text(encoding="utf-8"))) for file in FILES
    }

    rows = json.loads((out / "added.json").read_text())
    assert [row["id"] for row in rows] == list(range(len(base), len(new)))
    for row in rows[:-1]:
        if base.unknown_id not in row["base_ids"]:
            assert base.vocabulary.bytes_of(row["base_ids"]) == new.vocabulary.token_bytes[row["id"]]


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_added_tokens_above_the_model_keep_their_ids(ignore_merges, tmp_path):
    library = tokenizers.Tokenizer.from_buffer(tokenizer_json_writer.write(load("sample-bpe")).files["tokenizer.json"])
    library.model.ignore_merges = ignore_merges
    library.add_special_tokens(["<|turn|>"])
    library.add_tokens(["<think>"])
    train(FILES, tmp_path, base=library, add=100, words=["tokenloupe"])
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert new.get_vocab().items() > library.get_vocab().items()
    assert new.encode("<|turn|><think>").ids == library.encode("<|turn|><think>").ids
    first = library.get_vocab_size()
    assert new.encode("tokenloupe").ids == [first + 100]
    new.model.ignore_merges = False
    for token_id in range(first, first + 100):
        assert [token.id for token in new.model.tokenize(new.id_to_token(token_id))] == [token_id]


@pytest.mark.parametrize(
    "spec",
    slow_except(
        ["gpt2", "sample-bpe", "sample-unigram", "sample-wordpiece"], "sample-bpe", "sample-unigram", "sample-wordpiece"
    ),
)
def test_own_words_need_no_text(spec, cli, tmp_path):
    done = cli(
        "train", "--base", spec, "--word", "zyxqwv", "--word", "müllerz", "--special", "<|x|>", "--out", tmp_path
    )
    assert done.status == 0, done.err
    new, own, first = load(tmp_path), own_library(tmp_path), len(load(spec))
    for word in ("zyxqwv", "müllerz"):
        assert new.encode(word) == own(word)
        assert own(word)[-1] >= first
        assert new.vocabulary.token_bytes[own(word)[-1]].strip() in (word.encode(), b"mullerz")
    assert new.decode(new.encode("zyxqwv")) == "zyxqwv"
    assert new.encode("<|x|>", parse_special=True) == [len(new) - 1]


def test_repeat_and_the_end_of_the_pairs(cli, tmp_path):
    first = cli("train", FILES[0], "--base", "sample-bpe", "--add", 9000, "--out", tmp_path / "a", "--json")
    assert f"Added {first.json['added']:,} of the 9,000" in first.err
    assert first.json["curve"][-1]["tokens"] == first.json["gains"][0]["after"] < first.json["curve"][0]["tokens"]
    assert cli("train", "--repeat", tmp_path / "a", "--out", tmp_path / "b").status == 0
    a, b = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "ab")
    assert a == b


@pytest.mark.slow
def test_the_job_names_a_pattern_that_limits_the_gain(tmp_path, workspace):
    for name, file, is_limited in (("hindi", FILES[0], True), ("russian", FILES[1], False)):
        request = train_job.Request(name, [str(file)], ReadOptions(), TrainOptions(base="gpt2", add=200), [])
        assert len(train_job.run(request, tmp_path, lambda progress: None).extension.tokens) == 200
        notes = json.loads((load(name).source.path.parent / "training.json").read_text())["notes"]
        assert any("split pattern" in note for note in notes) == is_limited


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"add": 5, "vocab_size": 900}, "cannot go with"),
        ({"add": 5, "pattern": "o200k"}, "cannot go with"),
        ({"add": 5, "model": "wordpiece"}, "cannot go with"),
        ({}, "needs something to add"),
        ({"base": None, "add": 5}, "Name it with"),
        ({"words": ["two words"]}, "cuts it in parts"),
        ({"special_tokens": ["in"]}, "ordinary token"),
    ],
)
def test_refusals_leave_nothing(options, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        train(FILES, tmp_path / "out", **{"base": "sample-bpe", **options})
    assert not (tmp_path / "out").exists()


def test_a_plain_run_records_no_base(tmp_path):
    train(FILES, tmp_path, vocab_size=300)
    record = json.loads((tmp_path / "training.json").read_text())
    assert not {"base", "add", "words"} & {*record, *record["options"]}


@given(st.dictionaries(st.text("abc", min_size=1, max_size=9), st.integers(1, 5), max_size=8))
def test_each_merge_is_of_a_commonest_pair(counts):
    words = {" ".join(word): count for word, count in counts.items()}
    for piece in learn([(list(word), count) for word, count in counts.items()], [], str.__add__, 1):
        pairs = Counter()
        for word, count in words.items():
            last = None
            for pair in pairwise(word.split()):
                last = None if pair == last else pair  # "a a a" can be merged once
                pairs[pair] += count if last else 0
        assert piece.uses == pairs[piece.parts] == max(pairs.values())
        old, new = " {}  {} ".format(*piece.parts), f" {piece.spelling} "
        words = {" ".join(f" {word.replace(' ', '  ')} ".replace(old, new).split()): n for word, n in words.items()}
    assert not any(" " in word for word in words)


@pytest.mark.parametrize(
    "spec", slow_except(["bert", "sample-wordpiece", "sample-unigram", "t5", "cl100k_base"], "bert", "sample-wordpiece")
)
def test_a_new_token_with_a_usual_name_takes_no_role_from_an_old_one(spec, tmp_path):
    base = load(spec)
    train(None, tmp_path / "out", base=base, special_tokens=["<s>", "</s>", "<|end_of_text|>"])
    extended = load(tmp_path / "out")
    assert extended.eos_id == base.eos_id
    assert extended.bos_id == (extended.special_tokens["<s>"] if base.bos_id is None else base.bos_id)
