"""What a folder's configs say is applied, on every engine and in every use."""

import json
import pickle
import random

import pytest
import sentencepiece
import tokenizers

import tokenloupe
from sweeps import slow_except
from tokenloupe import InputError
from tokenloupe.chunking.seams import has_seams
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.seams import Seams, seams_of

LLAMA, GPT2_JSON = "shared/tokenizers/tokenizer.llama2", "openai-community/gpt2"
END = {"content": "<|im_end|>", "special": True}
FLAGGED = {
    "high tide": {},
    "<l>": {"lstrip": True},
    "<r>": {"rstrip": True, "normalized": False},
    "qz": {"single_word": True},
    "<|tool|>": {"special": True, "lstrip": True},
}


@pytest.fixture
def folder(tmp_path, tokenizer):
    """A folder with the vocabulary files of a SPEC, and these configs."""

    def make(spec, older=None, **config):
        source = tokenizer(spec).source
        (path := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        for name in {source.main, "merges.txt"} & set(source.files):
            (path / ("tokenizer.model" if spec == LLAMA else name)).write_bytes(source.files[name])
        for name, content in {"tokenizer_config.json": config, "added_tokens.json": older}.items():
            if content:
                (path / name).write_text(json.dumps(content))
        return path

    return make


def parsed(path, text):
    return tokenloupe.load(path).encode(text, parse_special=True)


def test_a_chat_token_on_llama(folder):
    path = folder(LLAMA, added_tokens_decoder={32000: END}, eos_token="<|im_end|>")
    assert parsed(path, "Hi<|im_end|>") == [6324, 32000]
    loaded = tokenloupe.load(path)
    assert loaded.eos_id == 32000 and 32000 not in loaded.encode("Hi<|im_end|>")


def test_the_older_file(folder):
    path = folder("gpt2", {"<|end|>": 50257, "tokenloupe": 50258}, eos_token="<|end|>")
    assert parsed(path, "a tokenloupe<|end|>") == [64, 220, 50258, 50257]
    assert tokenloupe.load(path).eos_id == 50257


def test_a_token_only_in_the_config(folder):
    path = folder(GPT2_JSON, added_tokens_decoder={50257: {"content": "<|tool|>", "special": True}})
    assert parsed(path, "a<|tool|>") == [64, 50257]


def test_fairseq_ids_and_the_bare_file(folder, cli, caplog):
    spec = "FacebookAI/xlm-roberta-base:sentencepiece.bpe.model"
    shifted = tokenloupe.load(folder(spec, tokenizer_class="XLMRobertaTokenizer"))
    assert shifted.encode("Hello world", add_special=True) == [0, 35378, 8999, 2] and not caplog.text
    bare = folder(spec)
    assert tokenloupe.load(bare).encode("Hello world", add_special=True) == [1, 35377, 8998, 2]
    assert caplog.text.count("SentencePiece's own ids") == 1
    assert cli("count", "-t", bare, "-", stdin=b"Hello").err.count("SentencePiece's own ids") == 1


def test_sentinels(folder):
    for spec in (folder("t5", extra_ids=100), "t5"):
        assert parsed(spec, "a <extra_id_0> b") == [3, 9, 32099, 3, 115]


@pytest.mark.parametrize("legacy", [True, False])
def test_legacy_decides_the_word_mark_after_a_token(folder, legacy):
    loaded = tokenloupe.load(folder(LLAMA, added_tokens_decoder={32000: END}, legacy=legacy))
    for text in ("Hi<|im_end|>Hi", "<|im_end|> Hi"):
        ids = loaded.encode(text, parse_special=True)
        assert loaded.decode(ids) == text and loaded.split(text, parse_special=True).ids.tolist() == ids
    assert loaded.encode("<|im_end|>Hi", parse_special=True) == [32000, 6324 if legacy else 18567]


def test_llamas_switches(folder):
    def ids(**config):
        return tokenloupe.load(folder(LLAMA, tokenizer_class="LlamaTokenizer", **config)).encode("Hi", add_special=True)

    assert ids() == [1, 6324]
    assert ids(add_bos_token=False, add_eos_token=True, add_prefix_space=False) == [18567, 2]


def test_a_user_defined_piece_that_is_called_special_needs_parsing(tmp_path):
    with (tmp_path / "tokenizer.model").open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a turn of the tide <>"]),
            model_writer=model,
            model_type="char",
            user_defined_symbols=["<turn>"],
            minloglevel=2,
        )
    (tmp_path / "tokenizer_config.json").write_text('{"eos_token": "<turn>"}')
    loaded = tokenloupe.load(tmp_path)
    assert loaded.eos_id == 3 and 3 in parsed(tmp_path, "a<turn>") and 3 not in loaded.encode("a<turn>")


def flagged(folder, tokenizer, spec):
    listed = {i: {"content": text, **FLAGGED[text]} for i, text in enumerate(FLAGGED, len(tokenizer(spec)))}
    return tokenloupe.load(folder(spec, added_tokens_decoder=listed, extra_ids=100 if spec == "t5" else 0))


def random_texts():
    chance, parts = random.Random(0), [*FLAGGED, " ", "  ", "\n", "a", "é", "1", ".", "word "]
    return ["".join(chance.choices(parts, k=chance.randrange(9))) for _ in range(300)]


def test_flags_on_tiktoken_equal_the_tokenizers_library(folder, tokenizer):
    ours = flagged(folder, tokenizer, "bytes")
    alphabet = {char: ord(char) for char in map(chr, range(256))}
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE(alphabet, []))
    theirs.add_tokens([tokenizers.AddedToken(text, **flags) for text, flags in FLAGGED.items()])
    for text in random_texts():
        expected = [each for i in theirs.encode(text).ids for each in ([i] if i > 255 else chr(i).encode())]
        assert ours.encode(text, parse_special=True) == expected, text


@pytest.mark.parametrize("spec", slow_except(["sample-bpe", LLAMA, "t5", GPT2_JSON], "sample-bpe", "t5"))
def test_added_tokens_work_everywhere(folder, tokenizer, spec):
    loaded, first, texts = flagged(folder, tokenizer, spec), len(tokenizer(spec)), random_texts()
    assert len(loaded) == first + len(FLAGGED) and loaded.vocabulary.find(b"high tide") == first
    copy = pickle.loads(pickle.dumps(loaded))
    for parse in (False, True):
        expected = [loaded.encode(text, parse_special=parse) for text in texts]
        assert any(first + 4 in ids for ids in expected) == parse
        encoder = BulkEncoder(loaded, parse_special=parse)
        assert encoder.start_fast_engine() == (spec in ("sample-bpe", LLAMA))
        assert [row.tolist() for row in encoder.encode(texts).rows()] == expected
        assert copy.encode_batch(texts, parse_special=parse) == expected
        for text, ids in zip(texts, expected, strict=True):
            split = loaded.split(text, parse_special=parse)
            assert split.ids.tolist() == ids
            assert len(loaded.word_numbers(text, parse_special=parse) or ids) == len(ids)
            for token_id, start, end in zip(ids, split.starts, split.ends, strict=True):
                if token_id >= first:
                    assert split.data[start:end].strip().decode() == list(FLAGGED)[token_id - first], text
    assert seams_of(loaded) is Seams.NONE and not has_seams(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["sample-bpe", LLAMA, "t5", GPT2_JSON])
def test_explain_and_chunk(folder, tokenizer, cli, spec):
    path = flagged(folder, tokenizer, spec).source.path.parent
    assert cli("explain", "-t", path, "-", stdin=b"at high tide <l> qz").status == 0
    chunks = cli("chunk", "-t", path, "--size", 8, "--json", "-", stdin=b"It is high tide <l> now. " * 9).printed
    loaded = tokenloupe.load(path)
    assert len(chunks) > 3 and all(len(loaded.encode(each["text"])) <= 8 for each in chunks)


def test_an_added_id_widens_the_dtype(folder, tmp_path):
    (text := tmp_path / "a.txt").write_text("a")
    path = folder("bytes", added_tokens_decoder={70000: END}, eos_token="<|im_end|>")
    tokenloupe.export(path, text, tmp_path / "out")
    assert list(tokenloupe.open_shards(tmp_path / "out")[0]) == [97, 70000]


@pytest.mark.parametrize("spec", ["bytes", "sample-unigram", "sample-wordpiece"])
@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"added_tokens_decoder": []}, "`added_tokens_decoder` in tokenizer_config.json is malformed"),
        ({"added_tokens_decoder": {"x": END}}, "x.* of `added_tokens_decoder` in tokenizer_config.json"),
        ({"added_tokens_decoder": {"9000": {}}}, "9000.* in tokenizer_config.json is malformed.*content"),
        ({"added_tokens_decoder": {"9000": {"content": ""}}}, "9000.* has no text"),
        ({"added_tokens_decoder": {"200": END}}, "tokenizer_config.json gives id 200 to"),
        ({"older": {"a b": -1}}, "a b.* in added_tokens.json is malformed"),
        ({"older": {"<a>": 9000, "<b>": 9000}}, "added_tokens.json has id 9000, and so has"),
        ({"eos_token": 5}, "`eos_token` in tokenizer_config.json"),
        ({"do_lower_case": "perhaps"}, "tokenizer_config.json is malformed.*do_lower_case"),
    ],
)
def test_a_bad_config_is_named_with_its_key(folder, spec, config, message):
    with pytest.raises(InputError, match=message):
        tokenloupe.load(folder(spec, **config))


@pytest.mark.parametrize(
    ("spec", "config", "message"),
    [
        ("sample-unigram", {"do_lower_case": True}, "`do_lower_case` in tokenizer_config.json is not applied"),
        ("sample-unigram", {"tokenizer_class": "PegasusTokenizer"}, "What PegasusTokenizer does"),
        ("sample-unigram", {"added_tokens_decoder": {90000: END}}, "leaves a gap"),
        ("sample-unigram", {"pad_token": "<new>"}, "has no id"),
        ("bytes", {"add_prefix_space": True}, "`add_prefix_space`"),
        (GPT2_JSON, {"added_tokens_decoder": {50256: END}}, "is left out"),
        (GPT2_JSON, {"add_bos_token": True, "bos_token": "<|endoftext|>"}, "transformers 5 ignores it"),
        (GPT2_JSON, {"add_bos_token": True}, "adds nothing"),
    ],
)
def test_nothing_doubtful_is_silent(folder, spec, config, message):
    [warning] = tokenloupe.load(folder(spec, **config)).warnings
    assert message in warning


@pytest.mark.parametrize("spec", [LLAMA, GPT2_JSON])
def test_a_config_may_hold_the_numbers_that_python_writes(folder, tokenizer, spec):
    path = folder(spec, model_max_length=float("inf"), eos_token="<|im_end|>")
    (path / "config.json").write_text(json.dumps({"model_type": "mamba2", "limit": [float("nan"), float("inf")]}))
    assert parsed(path, "Hi<|im_end|>") == [*tokenizer(spec).encode("Hi"), len(tokenizer(spec))]


@pytest.mark.parametrize("text", ["a ☃ b", "a☃b", "☃ ☃ b", "a☃ b ☃"])
def test_the_space_after_an_unknown_token_is_decoded(tokenizer, text):
    t5 = tokenizer("t5")
    library, ids = sentencepiece.SentencePieceProcessor(model_proto=t5.source.data), t5.encode(text)
    assert t5.decode(ids) == library.decode(ids).replace(" ⁇ ", "<unk>") == text.replace("☃", "<unk>")
