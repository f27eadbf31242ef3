"""Our ids against those of each engine's own library, of llama.cpp and of Mistral."""

import functools
import pickle
import random
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from huggingface_hub import hf_hub_download

from sweeps import slow_except
from tokenloupe import load
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.formats.merge_list import MergeList
from tokenloupe.workspace.paths import SAMPLE_FOLDER

LLAMA2 = "shared/tokenizers/tokenizer.llama2"
LLAMA3 = "shared/tokenizers/llama3/tokenizer.model"
SAMPLES = [path.read_text() for path in sorted(SAMPLE_FOLDER.rglob("*.*"))]


@functools.lru_cache(1)
def library_tokenizer(repository):
    return tokenizers.Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))


def plain_samples(subject):
    texts = []
    for text in SAMPLES:
        for spelling in subject.special_tokens:
            text = text.replace(spelling, "")
        texts.append(text.replace("＜", ""))
    return texts


def assert_equal_ids(subject, reference, **switches):
    for text in plain_samples(subject):
        expected = reference(text)
        assert subject.encode(text, **switches) == expected
        assert subject.split(text, **switches).ids.tolist() == expected


@pytest.mark.parametrize(
    ("spec", "vocabulary"),
    [
        ("gpt2", "gpt-2"),
        ("r50k_base", "gpt-2"),
        ("openai-community/gpt2", "gpt-2"),
        ("openai-community/gpt2:merges.txt", "gpt-2"),
        ("bert", "bert-bge"),
        ("google-bert/bert-base-uncased:vocab.txt", "bert-bge"),
        (LLAMA2, "llama-spm"),
        (LLAMA3, "llama-bpe"),
    ],
)
def test_llama_cpp_cases(spec, vocabulary, tokenizer, llama_cpp_cases):
    cases = llama_cpp_cases(vocabulary)
    assert len(cases) == 46
    for text, ids in cases:
        assert tokenizer(spec).encode(text) == ids, text
        assert tokenizer(spec).split(text).ids.tolist() == ids, text


@pytest.mark.parametrize("name", [name for name in ENCODINGS if name != "llama3"])
def test_equals_tiktoken(name, tokenizer):
    subject, reference = tokenizer(name), tiktoken.get_encoding(name)
    assert subject.special_tokens == reference._special_tokens
    assert subject.split_pattern == reference._pat_str
    assert_equal_ids(subject, reference.encode_ordinary)
    text = " a ".join(list(subject.special_tokens)[:20])
    assert subject.encode(text, parse_special=True) == reference.encode(text, allowed_special="all")


@pytest.mark.parametrize(
    "spec",
    slow_except(
        [
            "google-t5/t5-small",
            "google-bert/bert-base-multilingual-cased",
            "google-bert/bert-base-multilingual-cased:vocab.txt",
            "FacebookAI/roberta-base",
            "FacebookAI/roberta-base:vocab.json",
            "FacebookAI/xlm-roberta-base",
            "EleutherAI/pythia-70m",
            "HuggingFaceTB/SmolLM2-135M-Instruct",
        ],
        "google-t5/t5-small",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ),
)
def test_equals_tokenizers(spec, tokenizer):
    subject = tokenizer(spec)
    reference = library_tokenizer(spec.split(":")[0])
    assert_equal_ids(subject, lambda text: reference.encode(text).ids, add_special=True)
    text = " a ".join(token.content for token in reference.get_added_tokens_decoder().values())
    assert subject.encode(text, parse_special=True) == reference.encode(text, add_special_tokens=False).ids
    assert len(subject.vocabulary) == reference.get_vocab_size()


@pytest.mark.parametrize("spec", ["t5", LLAMA2, "sample-unigram"])
def test_equals_sentencepiece(spec, tokenizer):
    subject = tokenizer(spec)
    assert_equal_ids(subject, sentencepiece.SentencePieceProcessor(model_proto=subject.source.data).encode)


def test_equals_mistral_on_tekken():
    import mistral_common
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    path = Path(mistral_common.__file__).parent / "data" / "tekken_240911.json"
    subject, reference = load(path), Tekkenizer.from_file(path)
    assert_equal_ids(subject, lambda text: reference.encode(text, bos=True, eos=True), add_special=True)
    assert len(subject.vocabulary) == reference.n_words
    assert subject.special_tokens == {reference.id_to_piece(i): i for i in range(1000)}


def greedy(merges, text):
    ids = list(text.encode())
    for new_id, pair in enumerate(merges, 256):
        place = 0
        while place < len(ids) - 1:
            if (ids[place], ids[place + 1]) == pair:
                ids[place : place + 2] = [new_id]
            place += 1
    return ids


@pytest.mark.parametrize("seed", range(40))
def test_merge_lists_merge_greedily_even_with_duplicate_and_unreachable_tokens(seed, tmp_path):
    rng, usable, merges = random.Random(seed), [97, 98], []
    for new_id in range(256, 280):
        merges.append((rng.choice(usable[:9]), rng.choice(usable)))
        usable.append(new_id)
    (tmp_path / "m").write_bytes(MergeList("", {}, merges).to_bytes())
    subject = load(tmp_path / "m")
    texts = ["".join(rng.choices("ab", k=rng.randrange(200))) for _ in range(10)]
    for text in texts + [subject.decode([token_id]) for token_id in usable]:
        assert subject.encode(text) == greedy(merges, text)


@pytest.mark.parametrize("spec", ["gpt2", "t5", "bert"])
def test_pickles(spec, tokenizer):
    copy = pickle.loads(pickle.dumps(tokenizer(spec)))
    assert copy.encode("Hello, wörld", add_special=True) == tokenizer(spec).encode("Hello, wörld", add_special=True)
