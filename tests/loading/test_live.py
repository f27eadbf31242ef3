"""`load` on other libraries' objects. Each library is its own oracle."""

import json
import pickle
import random

import pytest
import sentencepiece
import tiktoken
import tokenizers
from tokenizers import models, pre_tokenizers

import tokenloupe
from sweeps import slow_except
from tokenloupe import InputError, load
from tokenloupe.conversations.templates import own_template
from tokenloupe.loading.catalog import BUILTIN_FOLDER

UNIGRAM, WORDPIECE = str(BUILTIN_FOLDER / "sample-unigram.model"), str(BUILTIN_FOLDER / "sample-wordpiece.json")
PARTS = [*" \n-.aé中🦊7", "----", " the", "Hello", "<new>", "zzqq", "<s>", "</s>", "[SEP]", "<|endoftext|>", "<unk>"]
_rng = random.Random(0)
TEXTS = ["".join(_rng.choices(PARTS, k=_rng.randrange(25))) for _ in range(200)]


def assert_same_ids(live, own_ids, folder, *, parse_special=True):
    """Also after a pickle, and from the files that an export keeps."""
    loaded = load(live)
    for name, data in loaded.source.files.items():
        (folder / name).write_bytes(data)
    expected = [own_ids(text) for text in TEXTS]
    for each in (loaded, pickle.loads(pickle.dumps(loaded)), load(folder)):
        assert [each.encode(text, parse_special=parse_special, add_special=True) for text in TEXTS] == expected
    for text, ids in zip(TEXTS[:30], expected, strict=False):
        assert loaded.split(text, parse_special=parse_special, add_special=True).ids.tolist() == ids
    return loaded


def custom_encoding():
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"th": 256, b"the": 257, b"--": 258, b" t": 259}
    return tiktoken.Encoding("mine", pat_str=r"\S{1,3}|\s", mergeable_ranks=ranks, special_tokens={"<new>": 300})


def test_our_own_is_given_back(tokenizer):
    assert load(tokenizer("bytes")) is tokenizer("bytes")


def test_a_published_encoding_is_known_as_such(tmp_path):
    live = tiktoken.get_encoding("cl100k_base")
    loaded = assert_same_ids(live, lambda text: live.encode(text, allowed_special="all"), tmp_path)
    assert loaded.source.settings == {"encoding": "cl100k_base"}


def test_a_custom_encoding_is_kept_by_an_export(tmp_path):
    from tokenloupe.shards.manifest import TokenizerRecord

    live = custom_encoding()
    loaded = assert_same_ids(live, lambda text: live.encode(text, allowed_special="all"), tmp_path)
    (tmp_path / "a.txt").write_text("the --- theme")
    tokenloupe.export(loaded, tmp_path / "a.txt", tmp_path / "out", eos_id=300, processes=1)
    for kept in (TokenizerRecord.of(loaded).load(tmp_path / "out"), load(tmp_path / "out/tokenizer")):
        assert kept.encode("a the<new>", parse_special=True) == live.encode("a the<new>", allowed_special="all")


@pytest.mark.parametrize("switches", [{}, {"add_bos": True}, {"add_eos": True, "out_type": str}])
def test_sentencepiece(switches, tmp_path):
    live = sentencepiece.SentencePieceProcessor(model_file=UNIGRAM, **switches)
    assert_same_ids(live, lambda text: live.encode(text, out_type=int), tmp_path, parse_special=False)


def test_tokenizers_with_added_tokens_padding_and_truncation(tmp_path):
    live = tokenizers.Tokenizer.from_file(WORDPIECE)
    live.add_tokens(["zzqq"])
    live.add_special_tokens(["<new>"])
    expected = {text: live.encode(text).ids for text in TEXTS}
    live.enable_truncation(4)
    live.enable_padding(length=9)
    before = live.to_str()
    assert "<new>" in assert_same_ids(live, expected.get, tmp_path).special_tokens
    assert live.to_str() == before


def test_a_wrapper_of_tokenizers(tmp_path):
    live = tokenizers.ByteLevelBPETokenizer()
    live.train_from_iterator(TEXTS, vocab_size=300, special_tokens=["<s>"], show_progress=False)
    assert_same_ids(live, lambda text: live.encode(text).ids, tmp_path)


def test_unigram_scores_survive_to_the_last_bit():
    rng = random.Random(1)
    scores = [(f"p{number}", -rng.uniform(0, 30)) for number in range(5000)]
    live = tokenizers.Tokenizer(models.Unigram([("<unk>", 0.0), *scores], 0))
    live.add_tokens(["zzqq"])
    for parse_special in (False, True):
        held = pickle.loads(pickle.dumps(load(live))).library(parse_special)
        assert [tuple(entry) for entry in json.loads(held.to_str())["model"]["vocab"][1:]] == scores
        assert held.encode("p1zzqq").ids == live.encode("p1zzqq").ids


@pytest.mark.parametrize("repo", slow_except(["openai-community/gpt2", "google-t5/t5-small"], "google-t5/t5-small"))
def test_transformers(repo, tokenizer, tmp_path):
    from transformers import AutoTokenizer

    live = AutoTokenizer.from_pretrained(tokenizer(repo).source.path.parent)
    live.add_tokens(["zzqq"])
    live.add_special_tokens({"bos_token": "<new>"})
    live.add_bos_token, live.chat_template = True, "{{ bos_token }}"
    live.eos_token = "zzqq"
    expected = {text: live.encode(text) for text in TEXTS}
    live("a", truncation=True, max_length=3)  # which stays set on its backend
    before = live.backend_tokenizer.to_str()
    loaded = assert_same_ids(live, expected.get, tmp_path)
    assert (loaded.bos_id, loaded.eos_id) == (live.bos_token_id, live.eos_token_id)
    assert own_template(loaded) == "{{ bos_token }}"
    assert live.backend_tokenizer.to_str() == before


def test_transformers_on_sentencepiece(tmp_path):
    from transformers import BertGenerationTokenizer

    live = BertGenerationTokenizer(UNIGRAM)
    live.add_tokens(["zzqq"])
    live.add_special_tokens({"eos_token": "<new>"})
    loaded = assert_same_ids(live, live.encode, tmp_path)
    assert loaded.eos_id == live.eos_token_id
    assert loaded.eos_id not in loaded.encode("<new>")
    assert loaded.decode(loaded.encode("zzqq")) == "zzqq"


def with_python_part():
    live = tokenizers.Tokenizer.from_file(WORDPIECE)
    live.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(object())
    return live


def with_moved_token():
    live = tokenizers.Tokenizer(models.WordLevel({"a": 0}, "a"))
    live.add_tokens(["new"])
    live.model = models.WordLevel({"a": 0, "b": 1, "c": 2}, "a")
    return live


def reversing_subclass():
    from transformers import PreTrainedTokenizerFast

    class Reversing(PreTrainedTokenizerFast):
        def _encode_plus(self, text, **options):
            return super()._encode_plus(text[::-1], **options)

    return Reversing(tokenizer_file=WORDPIECE)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (with_python_part, "Python code"),
        (with_moved_token, "changes its added tokens"),
        (reversing_subclass, "its ids for"),
        (lambda: __import__("transformers").ByT5Tokenizer(), "ByT5Tokenizer cuts text in Python"),
        (lambda: tokenizers.Tokenizer(models.BPE({"a": 0}, [], dropout=0.1)), "dropout"),
        (lambda: sentencepiece.SentencePieceProcessor(model_file=UNIGRAM, enable_sampling=True), "at random"),
        (lambda: sentencepiece.SentencePieceProcessor(model_file=UNIGRAM, reverse=True), "its ids for"),
        (sentencepiece.SentencePieceProcessor, "no model yet"),
    ],
)
def test_what_cannot_be_held_is_refused(make, message):
    live = make()
    with pytest.raises(InputError, match=message):
        load(live)


@pytest.mark.parametrize(
    ("value", "named"),
    [(None, "None"), (3, "type int"), (b"gpt2", "type bytes"), (models.BPE(), "type BPE"), (dict, "class dict")],
)
def test_a_wrong_type_is_named(value, named):
    with pytest.raises(TypeError, match=f"{named}.*tiktoken Encoding"):
        load(value)


@pytest.mark.parametrize(("stated", "message"), [({"eos_id": "x"}, "damaged"), ({"eos_id": 10**6}, "id 1000000")])
def test_a_damaged_config(stated, message, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(load(UNIGRAM).source.data)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenloupe": stated}))
    with pytest.raises(InputError, match=message):
        load(tmp_path)
