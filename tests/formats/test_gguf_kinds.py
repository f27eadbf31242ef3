"""GGUF's kinds and pre-tokenizer names, without llama.cpp's program. tests/interop runs that."""

import json
import pickle

import msgspec
import pytest
import sentencepiece
import tiktoken

from gguf_samples import (
    NEWER,
    RECORD,
    TEXTS,
    WRITER,
    comparable,
    converted,
    digest,
    named_bpe,
    scored_bpe,
    spanning_bpe,
    stripping_cases,
    trained_sentencepiece,
)
from tokenloupe import load
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import from_byte_level
from tokenloupe.formats import build
from tokenloupe.formats.gguf import patterns
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME, FAMILIES
from tokenloupe.shards.manifest import TokenizerRecord

RECORDED = json.loads(RECORD.read_text())
MARKED = {
    "model": "gemma4",
    "tokens": ["<unk>", "<bos>", "▁", "a", "b", "\n", "▁a", "▁b", "▁a▁b", "\n\n", "<0xC3>", "<0xA9>"],
    "token_type": [3, 3, 1, 1, 1, 1, 1, 1, 1, 1, 6, 6],
    "merges": ["▁ a", "▁ b", "▁a ▁b", "\n \n"],
    "bos_token_id": 1,
    "unknown_token_id": 0,
}


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(values):
        (tmp_path / "model.gguf").write_bytes(WRITER["gguf_bytes"](values))
        return load(tmp_path / "model.gguf")

    return write_and_load


def spellings(tokenizer, text, **switches):
    ids = tokenizer.encode(text, **switches)
    assert tokenizer.split(text, **switches).ids.tolist() == ids == tokenizer.encode_batch([text], **switches)[0]
    return " ".join(map(tokenizer.vocabulary.spelling, ids))


@pytest.mark.parametrize("name", [name for name in BY_NAME if name not in NEWER.split()])
def test_each_name_gives_the_ids_recorded_from_llama_cpp(name, loaded):
    values, text = comparable(name)
    assert digest(loaded(values).encode(text, add_special=True)) == RECORDED[name]


@pytest.mark.slow
def test_the_texts_tell_every_family_apart(loaded):
    text = "\n".join(TEXTS.values())
    names = [names.split()[0] for names in FAMILIES]
    digests = {name: digest(loaded(named_bpe(name)).encode(text, add_special=True)) for name in names}
    assert [name for name in names if list(digests.values()).count(digests[name]) > 1] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("k2-horizon", "می\u200cخواهم| हिन्दी| |123|4"),
        ("minicpm5", "a|  |123|4| it|'s"),
        ("ufakzeka", "Ankara|'da| |1|2"),
        ("laguna", "a|.|\n\n|b| |\n|1|2"),
        ("spark2_5", "a|.|\n|\n|1|2|.b|中文"),
        ("flint", "camel|Case| it's| |123|4|中文|.\n|/"),
        ("granite-embed-multi-97m", "Привет|Мир| हिन्दी| it's| |123|4"),
        ("inkling2", "camel|Case| |123|4"),
        ("tekken-num3", "it|'s| |1|234|567"),
        ("zonos3", "the cat, sat |123|4| ?!\n|on it"),
        # Where llama.cpp simplifies the model's pattern.
        ("youtu", "camel|Case|한국|，|中文|1|2"),
        ("tiny_aya", "camel|Case| |1|234| |123|4|x"),
        ("superbpe", "a b |١|٢٣٤| c"),
        ("deepseek-v3", "a| ~|b"),
        ("deepseek-coder", "1|\u2003\u2003|2"),
    ],
)
def test_the_words_that_build_9222_cannot_confirm(name, words, loaded):
    text = words.replace("|", "")
    ends = loaded(named_bpe(name)).word_ends(text)
    assert "|".join(text[start:end] for start, end in zip([0, *ends], ends, strict=False)) == words


def test_kimi_k2_is_cut_as_tiktoken_cuts(loaded):
    """Its pattern is written for tiktoken, whose regex dialect is another."""
    values = spanning_bpe()
    ranks = {from_byte_level(token): rank for rank, token in enumerate(values["tokens"][:-5])}
    original = tiktoken.Encoding("kimi", pat_str=patterns.KIMI_K2, mergeable_ranks=ranks, special_tokens={})
    # A merge for each way to spell a token, in the order of the ids, is how tiktoken merges.
    merges = sorted(
        spanning_bpe(share_of_merges=1)["merges"], key=lambda pair: ranks[from_byte_level(pair.replace(" ", ""))]
    )
    ours = loaded(values | {"pre": "kimi-k2", "merges": merges})
    texts = [text for name, text in TEXTS.items() if name not in ("repeats", "runs of spaces")]  # ties between merges
    assert [ours.encode(text) for text in texts] == [original.encode(text) for text in texts]
    assert ours.word_ends("camelCase中文x") == [5, 9, 11, 12]


def test_nemotron_drops_a_non_joiner_after_a_bracket(loaded):
    tokenizer = loaded(named_bpe("nemotron-3.5-embed"))
    assert tokenizer.decode(tokenizer.encode("[\u200cx] <\u200cy\u200c>")) == "[x] <y\u200c>"


def test_gemma4_merges_characters_across_words_and_falls_back_to_bytes(loaded):
    tokenizer = pickle.loads(pickle.dumps(loaded(MARKED | {"add_bos_token": False})))
    text = "a a b\n\né"
    assert spellings(tokenizer, text, add_special=True) == "<bos> a ▁a▁b \n\n <0xC3> <0xA9>"
    assert tokenizer.split(text).ends.tolist() == [1, 5, 7, 8, 9]
    assert (tokenizer.decode(tokenizer.encode(text)), tokenizer.warnings) == (text, [])


def test_a_word_mark_at_the_start_alone(loaded):
    first = {"model": "gpt2", "pre": "domyn-small", "tokenizer.ggml.metaspace.prepend_scheme": "first"}
    tokenizer = loaded(MARKED | first)
    assert spellings(tokenizer, "a<bos>a", parse_special=True) == "▁a <bos> a"
    assert tokenizer.decode(tokenizer.encode("a b")) == "a b"


@pytest.mark.parametrize(
    ("changes", "text", "expected"),
    [
        ({"pre": "mmbert"}, "a b\n\nb", "▁a ▁b \n\n ▁b"),
        ({"pre": "soprano", "tokens": [*MARKED["tokens"][:-1], " "]}, "A \n B?", "a   b <unk>"),
        ({"model": "whitespace"}, "a \n b", "a b"),
        ({"model": "whitespace", "tokenizer.ggml.normalizer.lowercase": True}, "A B", "a b"),
        ({"pre": "afmoe"}, "ab", "a b"),
    ],
)
def test_rules_that_are_only_llama_cpps_come_with_a_warning(changes, text, expected, loaded):
    tokenizer = loaded(MARKED | {"model": "gpt2", "token_type": [3, 3] + [1] * 10} | changes)
    assert spellings(tokenizer, text) == expected
    assert "may differ from the model's own" in tokenizer.warnings[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True},
        {"normalization_rule_name": "identity", "add_dummy_prefix": False, "remove_extra_whitespaces": False},
        {"user_defined_symbols": "cat,12", "unk_id": 2, "eos_id": 1, "pad_id": 0, "bos_id": -1},
    ],
)
def test_t5_gives_the_ids_of_the_model_that_it_was_converted_from(options, loaded):
    model = trained_sentencepiece(**options)
    original = sentencepiece.SentencePieceProcessor(model_proto=model)
    tokenizer = pickle.loads(pickle.dumps(loaded(converted(model))))
    assert (tokenizer.algorithm, tokenizer.warnings) == ("unigram", [])
    for text in TEXTS.values():
        expected = original.encode(text, add_eos=True)
        assert tokenizer.encode(text, add_special=True) == expected
        assert tokenizer.split(text, add_special=True).ids.tolist() == expected


def test_t5_rules_may_be_signed_bytes():
    values = converted(trained_sentencepiece())
    unsigned = WRITER["gguf_bytes"](values)
    signed = unsigned.replace(b"precompiled_charsmap\x09\0\0\0\0", b"precompiled_charsmap\x09\0\0\0\1")
    assert signed != unsigned
    assert build(Source("signed", "file", {"file": signed})).normalize("ﬁne") == "▁fine"


@pytest.mark.parametrize(("key", "value"), [("normalizer.nfc", True), ("metaspace.prepend_scheme", "first")])
def test_a_setting_that_is_not_applied_is_named(key, value, loaded):
    (warning,) = loaded(converted(trained_sentencepiece()) | {f"tokenizer.ggml.{key}": value}).warnings
    assert key in warning


def test_scores_may_be_whole_numbers(loaded):
    values = {"model": "llama", "tokens": ["<unk>", "<s>", "</s>", "a", "b", "ab", "ba"], "add_space_prefix": False}
    assert spellings(loaded(values | {"scores": [0, 0, 0, 0, 0, -2, -1]}), "aba") == "a ba"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("Phi-3", "<s> ▁ ▁a <|user|> ▁a ▁ <|end|> <|user|> ▁a </s> ▁a <|endoftext|> ▁ <0x0A> a <|end|>"),
        ("Phi-3, user-defined", "▁a <think> ▁a ▁ <think> ▁a"),
    ],
)
def test_phi_3_swallows_whitespace_after_its_special_tokens(case, expected, loaded):
    values, text = stripping_cases()[case]
    tokenizer = pickle.loads(pickle.dumps(loaded(values)))
    assert spellings(tokenizer, text, parse_special=True) == expected
    assert "<|user|>" not in spellings(tokenizer, text)


@pytest.mark.parametrize(("name", "strips"), [("Phi 3.5 Mini Instruct", True), ("Phi 4", False), ("Delphi 3", False)])
def test_phi_3_is_known_by_its_name(name, strips, loaded):
    tokenizer = loaded(scored_bpe() | {"general.name": name})
    assert (spellings(tokenizer, "<|end|>\na", parse_special=True) == "<|end|> ▁a") == strips


@pytest.mark.parametrize(("case", "mask"), [("Jina", "<mask>"), ("ModernBERT", "[MASK]"), ("Nomic", "<mask>")])
def test_a_mask_swallows_the_whitespace_before_it(case, mask, loaded):
    tokenizer = loaded(stripping_cases()[case][0])
    tight, loose, after = (
        tokenizer.encode(text, parse_special=True) for text in (f"a{mask}b", f"a \n{mask}b", f"a{mask}  b")
    )
    assert tight == loose != after


def test_an_exports_copy_of_phi_3_strips_unless_the_first_release_made_it(loaded):
    tokenizer = loaded(stripping_cases()["Phi-3"][0])
    record = TokenizerRecord.of(tokenizer)
    copies = (
        each.with_files(tokenizer.source.files)
        for each in (record, msgspec.structs.replace(record, applies_configs=False))
    )
    assert [spellings(copy, "<|end|>\na", parse_special=True) for copy in copies] == [
        "<|end|> ▁a",
        "<|end|> ▁ <0x0A> a",
    ]


@pytest.mark.parametrize("name", ["qwen2", "qwen35", "deepseek-r1-qwen", "llama-bpe"])
def test_qwens_missing_normalizer_is_told(name, loaded):
    assert any("NFC" in warning for warning in loaded(named_bpe(name)).warnings) == ("qwen" in name)
