"""A text that is encoded in pieces has the ids and spans that its engine gives it whole."""

import base64
import json
import random

import numpy as np
import pytest
import sentencepiece
import tiktoken
import tokenizers

from sweeps import slow_except
from tokenloupe import InputError, load
from tokenloupe.analysis.corpora import changes, comparison, costly_words, ledger, tokenized
from tokenloupe.analysis.vectorized import encoder as vectorized
from tokenloupe.core import tokenizer as core
from tokenloupe.documents.document import Document
from tokenloupe.engines import alignment, long_texts, sentencepiece_engine
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.huggingface import tokenizer as huggingface

LLAMA_2, LLAMA_3 = "shared/tokenizers/tokenizer.llama2", "shared/tokenizers/llama3/tokenizer.model"
GGUF = [f"shared/gguf/ggml-vocab-{name}.gguf" for name in ("bert-bge", "deepseek-coder", "llama-spm", "starcoder")]
PYTHIA, MARKED = "EleutherAI/pythia-70m", "a tokenizer.json with no pre-tokenizer"
SPECS = ["gpt2", "cl100k_base", "o200k_base", LLAMA_3, "bytes", "bert", PYTHIA, "smollm2", "xlm-r", MARKED, LLAMA_2]
SPECS += ["t5", "sample-unigram", "FacebookAI/roberta-base", "google/flan-t5-small", *GGUF]
PARTS = [
    *HARD_CASES.values(),
    *"aAZ sé1 \n\r\t'.,/=+_-<>\u0301\u0338\u200d\u0600\xa0▁中文。，กิ่น🦊ΣΐİＡ㎏",
    *("the", " of", "'s", "'ll", "123", "   ", "\n\n", "天地玄黄", "ภาษาไทย", '{"a":[1,2]}', "QUJD+/9z"),
]
COLUMNS = ("ids", "kinds", "starts", "ends", "unknown", "dropped", "changed")


@pytest.fixture(scope="module")
def named(tokenizer, shared):
    library = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>", fuse_unk=True))
    library.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=600, special_tokens=["<unk>", "<s>"], show_progress=False)
    library.train_from_iterator([(shared / "texts/botchan.txt").read_text()[:50_000]], trainer)
    layout = json.loads(library.to_str()) | {"pre_tokenizer": None}
    steps = [{"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
    layout["normalizer"] = {"type": "Sequence", "normalizers": steps}
    marked = load(tokenizers.Tokenizer.from_str(json.dumps(layout)))
    return lambda spec: marked if spec == MARKED else tokenizer(spec)


def check_in_pieces(tokenizer, text, size, monkeypatch, **switches):
    with monkeypatch.context() as patch:
        patch.setattr(sentencepiece_engine, "_OWN_SPANS_CHARACTERS", len(text))
        ids, whole = tokenizer.encode(text, **switches), tokenizer.split(text, **switches)
        patch.setattr(core, "LONG_CHARACTERS", 0)
        patch.setattr(long_texts, "PIECE_CHARACTERS", size)
        patch.setattr(alignment, "_BLOCK_TOKENS", size)
        patch.setattr(sentencepiece_engine, "_OWN_SPANS_CHARACTERS", 0)
        assert tokenizer.encode(text, **switches) == ids
        split = tokenizer.split(text, **switches)
    for column in COLUMNS:
        assert np.array_equal(getattr(split, column), getattr(whole, column)), column


@pytest.mark.parametrize("spec", slow_except(SPECS, "gpt2", "cl100k_base", "bert", "smollm2", MARKED, LLAMA_2, "t5"))
def test_hard_text_in_tiny_pieces(spec, named, monkeypatch):
    tokenizer, chance = named(spec), random.Random(spec)
    parts = PARTS + list(tokenizer.special_tokens)[-3:] * 2
    for turn in range(4):
        text = "".join(chance.choices(parts, k=150))
        size, switches = chance.randint(1, 9), {"parse_special": turn % 2 == 1, "add_special": turn % 4 > 1}
        check_in_pieces(tokenizer, text, size, monkeypatch, **switches)
    if (tokenizer.engine, tokenizer.algorithm) != ("sentencepiece", "unigram"):
        assert len(list(tokenizer.cutter(False).pieces(text, 40))) > 3


@pytest.mark.parametrize(
    ("spec", "alphabet"),
    [
        *((spec, alphabet) for spec in ("gpt2", PYTHIA) for alphabet in ("a", "0123456789", "天地中文的", "=-", "\n")),
        *(("smollm2", " "), ("smollm2", " \n"), ("o200k_base", "ab"), (LLAMA_3, "กานม"), (LLAMA_3, "aA")),
    ],
)
def test_one_long_word_is_cut(spec, alphabet, named, monkeypatch):
    text = "It's " + "".join(random.Random(0).choices(alphabet, k=30_001)) + "x end"
    assert len(list(named(spec).cutter(False).pieces(text, 7000))) > 2
    check_in_pieces(named(spec), text, 7000, monkeypatch)


def ids_of_the_library(tokenizer, text):
    if tokenizer.engine == "tiktoken":
        return tiktoken.get_encoding("r50k_base").encode_ordinary(text)
    if tokenizer.engine == "sentencepiece":
        return sentencepiece.SentencePieceProcessor(model_proto=tokenizer.source.data).encode(text)
    return tokenizers.Tokenizer.from_buffer(tokenizer.definition).encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize(
    "spec", slow_except(["gpt2", "bert", PYTHIA, "smollm2", "xlm-r", "t5", LLAMA_2], "gpt2", "bert", "t5")
)
def test_a_long_document_has_the_ids_of_the_library(spec, tokenizer, shared):
    prose = (shared / "texts/botchan.txt").read_text()[:120_000]
    chinese = "".join((shared / "flores200/dev/zho_Hans.dev").read_text().split()) * 3
    text = prose + chinese[:110_000] + base64.b64encode(random.Random(0).randbytes(90_000)).decode()
    assert len(text) > core.LONG_CHARACTERS
    expected = ids_of_the_library(tokenizer(spec), text)
    assert BulkEncoder(tokenizer(spec)).encode([text]).ids.tolist() == expected
    assert tokenizer(spec).split(text).ids.tolist() == expected


@pytest.mark.slow
def test_text_with_no_cut_is_refused_past_the_limit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface.HuggingFaceTokenizer, "most_uncut_bytes", 1_000_000)
    (path := tmp_path / "word.txt").write_text("a" * 1_100_000)
    result = cli("count", "-t", "xlm-r", path)
    assert result.status == 2
    assert all(part in " ".join(result.err.split()) for part in ("word.txt", "1.1 MB", "Divide the document"))


def test_text_that_would_exhaust_memory_is_refused(tokenizer, monkeypatch):
    monkeypatch.setattr(type(tokenizer("t5")), "memory_per_byte", 10**12)
    with pytest.raises(InputError, match="more memory than there is"):
        tokenizer("t5").encode("word " * 300_000)


@pytest.mark.parametrize("spec", slow_except(["gpt2", "bert", PYTHIA, "xlm-r"], "gpt2", "bert", PYTHIA))
def test_word_numbers_in_pieces(spec, named, monkeypatch):
    text = "".join(random.Random(spec).choices(PARTS, k=300))
    whole = named(spec).word_numbers(text)
    monkeypatch.setattr(long_texts, "PIECE_CHARACTERS", 7)
    assert named(spec).word_numbers(text) == whole


def test_the_vectorized_encoder_in_pieces(tokenizer, monkeypatch):
    gpt2, text = tokenizer("gpt2"), "".join(random.Random(0).choices(PARTS, k=300))
    expected = gpt2.encode(text)
    monkeypatch.setattr(vectorized, "_WHOLE_CHARACTERS", 0)
    monkeypatch.setattr(long_texts, "PIECE_CHARACTERS", 200)
    assert vectorized.VectorizedEncoder(gpt2).encode([text]).ids.tolist() == expected


@pytest.mark.parametrize("documents", [1, 5])
def test_a_comparison_is_the_same_in_small_blocks(documents, tokenizer, monkeypatch):
    chance, tokenizers = random.Random(documents), [tokenizer(spec) for spec in ("gpt2", "bert", "t5", LLAMA_2)]
    given = [Document(str(line), "".join(chance.choices(PARTS, k=200)), "file", line) for line in range(documents)]

    def findings():
        found = comparison.compare(given, tokenizers)
        rows = [row | {"encode_mb_per_second": None} for row in found.rows()]
        return rows, found.ledger.examples, found.ledger.words.most(None, 0, 1, 50)

    whole = findings()
    for module in (changes, costly_words, ledger, tokenized):
        monkeypatch.setattr(module, "AT_A_TIME", 37)
    if documents == 1:
        monkeypatch.setattr(comparison, "_BATCH_BYTES", 100)
    assert findings() == whole


def test_a_pattern_as_training_writes_it_has_cuts(cli, shared, tmp_path, monkeypatch):
    (path := tmp_path / "text.txt").write_text((shared / "texts/botchan.txt").read_text()[:20_000])
    assert cli("train", path, "--pattern", "cl100k", "--vocab-size", "400", "--out", tmp_path / "out").status == 0
    trained, text = load(tmp_path / "out/tokenizer.json"), "".join(random.Random(0).choices(PARTS, k=300))
    assert len(list(trained.cutter(False).pieces(text, 40))) > 3
    check_in_pieces(trained, text, 5, monkeypatch)
