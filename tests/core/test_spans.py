import unicodedata
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps import slow_except
from tokenloupe import InputError, Kind
from tokenloupe.core.display import runs

LLAMA2 = "shared/tokenizers/tokenizer.llama2"
XLMR, T5_JSON = "FacebookAI/xlm-roberta-base", "google-t5/t5-small"
LOSSLESS = ["gpt2", "cl100k_base", "roberta", "bytes", "sample-bpe", LLAMA2]
LOSSY = ["t5", T5_JSON, "bert", "mbert", XLMR, "pythia", "smollm2", "sample-wordpiece", "sample-unigram"]
QUICK_LOSSY = ["t5", T5_JSON, "bert", "smollm2", "sample-wordpiece", "sample-unigram"]
AWKWARD = [
    *" \t\n\r\x00\x04\xa0\u200b\u200d\u0301\u0323\u3000\ufeff\ufffd\U00050000aAeé½ﬁİ㎏한中ｶﾞ🦊{.▁",
    *["\u1112\u1161\u11ab", "हिन्दी", " the", "Hello", "  ", "</s>", "<unk>", "[UNK]", "<mask>", "<|endoftext|>"],
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=20).map("".join)


def spans(split):
    return list(zip(split.starts.tolist(), split.ends.tolist(), strict=True))


def slices(split, ranges):
    return [split.data[start:end].decode() for start, end in ranges]


def mask(split, ranges):
    marked = np.zeros(len(split.data), bool)
    for start, end in ranges:
        marked[start:end] = True
    return marked


@pytest.mark.parametrize("spec", [*LOSSLESS, *slow_except(LOSSY, *QUICK_LOSSY)])
@given(text=texts, parse=st.booleans(), add=st.booleans())
def test_spans_are_ordered_and_account_for_every_byte(spec, tokenizer, text, parse, add):
    subject = tokenizer(spec)
    split = subject.split(text, parse_special=parse, add_special=add)
    assert split.ids.tolist() == subject.encode(text, parse_special=parse, add_special=add)
    assert all(0 <= start <= end <= len(split.data) for start, end in spans(split))
    assert (np.diff(split.starts) >= 0).all() and (np.diff(split.ends) >= 0).all()
    assert (mask(split, spans(split)) | mask(split, split.dropped)).all()
    assert (split.starts == split.ends)[split.kinds == Kind.ADDED].all()
    assert parse or Kind.SPECIAL not in split.kinds
    assert (Kind.UNKNOWN in split.kinds) == bool(len(split.unknown))
    shown = list(runs(split))
    assert [token_id for run in shown for token_id in run.ids] == split.ids.tolist()
    assert add or "".join(run.text for run in shown) == text


@pytest.mark.parametrize("spec", slow_except(LOSSY, *QUICK_LOSSY))
@given(text=texts)
def test_text_that_is_not_reported_reaches_the_tokens(spec, tokenizer, text):
    split = tokenizer(spec).split(text)
    reported = mask(split, [*split.unknown, *split.dropped, *split.changed])
    output = iter(b"".join(split.tokenizer.vocabulary.token_bytes[i] for i in split.ids))
    untouched = np.frombuffer(split.data, np.uint8)[~reported].tobytes()
    assert all(byte in output for byte in b"".join(untouched.split()))  # a subsequence


@pytest.mark.parametrize("spec", LOSSLESS)
@given(text=texts)
def test_lossless_tokenizers_tile_the_input(spec, tokenizer, text):
    text = text.replace("▁", "")  # SentencePiece reads its own mark as a space
    split = tokenizer(spec).split(text)
    assert [0, *split.ends] == [*split.starts, len(split.data)]
    assert split.round_trip
    assert not (len(split.unknown) or len(split.dropped) or len(split.changed))
    for token_id, (start, end) in zip(split.ids, spans(split), strict=True):
        assert split.tokenizer.vocabulary.token_bytes[token_id] in (
            split.data[start:end],
            b" " * (not start) + split.data[start:end],
        )


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["bert", "mbert"])
@given(parts=st.lists(texts, max_size=4))
def test_encoding_each_word_once_changes_nothing(spec, tokenizer, parts):
    text = " ".join(parts + parts[::-1]) + "\n" + "".join(parts)
    with patch("tokenloupe.engines.huggingface.tokenizer._BY_WORD_BYTES", 10**9):
        whole = tokenizer(spec).split(text).to_json()
    with (
        patch("tokenloupe.engines.huggingface.tokenizer._BY_WORD_BYTES", -1),
        patch.multiple("tokenloupe.engines.fast.bert_words", _BLOCK_BYTES=7, _MAX_KEPT_BYTES=3000),
    ):
        assert tokenizer(spec).split(text).to_json() == whole


def test_a_character_of_three_tokens(tokenizer):
    split = tokenizer("gpt2").split("🦊")
    assert (split.ids.tolist(), spans(split)) == ([8582, 99, 232], [(0, 2), (2, 3), (3, 4)])
    assert split.pieces == ["\\xf0\\x9f", "\\xa6", "\\x8a"]
    assert list(runs(split)) == [("🦊", [8582, 99, 232], False, 0, 4)]


@pytest.mark.parametrize("spec", slow_except([XLMR, "t5", "pythia"], "t5", "pythia"))
def test_composed_characters_are_changed_and_not_lost(spec, tokenizer):
    split = tokenizer(spec).split(unicodedata.normalize("NFD", "café au lait"))
    assert (slices(split, split.changed), split.lost_bytes) == (["e\u0301"], 0)


@pytest.mark.slow
def test_decomposed_korean_leaves_no_hole(tokenizer):
    split = tokenizer(XLMR).split(unicodedata.normalize("NFD", "한글"))
    assert mask(split, spans(split)).all()


@pytest.mark.parametrize("spec", slow_except(["roberta", XLMR, T5_JSON], "roberta", T5_JSON))
def test_a_space_belongs_to_its_token(spec, tokenizer):
    assert spans(tokenizer(spec).split(" is the")) == [(0, 3), (3, 7)]


@pytest.mark.parametrize("spec", ["gpt2", "openai-community/gpt2"])
def test_special_text_is_plain_unless_parsed(spec, tokenizer):
    assert tokenizer(spec).encode("a<|endoftext|>b") == [64, 27, 91, 437, 1659, 5239, 91, 29, 65]
    assert tokenizer(spec).encode("a<|endoftext|>b", parse_special=True) == [64, 50256, 65]


@pytest.mark.parametrize("spec", ["t5", T5_JSON])
@pytest.mark.parametrize("text", ["a</s>b", "a＜/s＞b"])
def test_no_control_id_comes_from_a_unigram_vocabulary(spec, text, tokenizer):
    assert tokenizer(spec).encode(text) == [3, 9, 2, 87, 7, 3155, 115]


def test_stored_padding_and_truncation_are_off(tokenizer):
    assert len(tokenizer("minilm").encode("hi")) == 1
    assert len(tokenizer("minilm").encode("hi " * 500)) == 500


@pytest.mark.parametrize(
    ("spec", "text", "lost"),
    [
        ("smollm2", "a\x04b", ["\x04"]),
        ("smollm2", "a \x04!? b", ["\x04"]),
        ("t5", "if x:\n    y = {1}", ["{", "}"]),
        (T5_JSON, "if x:\n    y = {1}", ["{", "}"]),
        ("t5", "a\x04b", ["\x04"]),
        ("bert", "soft\xadware \u200b 🦊", ["\xad", "\u200b", "🦊"]),
    ],
)
def test_lost_text_is_located(spec, text, lost, tokenizer):
    split = tokenizer(spec).split(text)
    assert slices(split, split.lost) == lost
    assert split.warnings and not split.round_trip


def test_lower_casing_and_skipped_spaces_are_only_notes(tokenizer):
    split = tokenizer("bert").split("Hello \n World")
    assert (slices(split, split.changed), slices(split, split.dropped)) == (["H", "W"], [" \n "])
    assert not split.warnings
    assert split.notes[-1] == "The count leaves out 2 tokens that the model adds: [CLS] [SEP]"


def test_doubled_bos_and_eos_warn(tokenizer):
    split = tokenizer("roberta").split("<s>hi</s>", parse_special=True, add_special=True)
    assert split.ids.tolist() == [0, 0, 3592, 2, 2]
    assert [warning.split(":")[0] for warning in split.warnings] == ["<s> is doubled", "</s> is doubled"]


@pytest.mark.parametrize(
    ("spec", "before", "after"),
    [("gpt2", [], []), ("t5", [], [1]), ("bert", [101], [102]), ("smollm2", [], []), (LLAMA2, [1], [2])],
)
def test_added_tokens(spec, before, after, tokenizer):
    assert tokenizer(spec).encode("hi", add_special=True) == before + tokenizer(spec).encode("hi") + after


@pytest.mark.parametrize("spec", ["gpt2", "t5", "bert"])
def test_a_lone_surrogate_is_replaced(spec, tokenizer):
    assert tokenizer(spec).split("a\ud800b").text == "a\ufffdb"
    assert tokenizer(spec).encode("a\ud800b") == tokenizer(spec).encode("a\ufffdb")


def test_a_regex_overflow_is_an_error_and_the_tokenizer_lives(tokenizer):
    with pytest.raises(InputError, match="cl100k_base cannot encode"):
        tokenizer("cl100k_base").encode(" " * 1_000_000 + "x")
    assert tokenizer("gpt2").encode("x") == [87]


def test_ids_to_text_keeps_spans_around_broken_characters(tokenizer):
    split = tokenizer("gpt2").split_ids([30, 8582, 64, 8582, 99, 232])
    assert split.text == "?\ufffd\ufffda🦊"
    assert spans(split) == [(0, 1), (1, 7), (7, 8), (8, 10), (10, 11), (11, 12)]


def test_notebook_display_escapes_text(tokenizer):
    page = tokenizer("bytes").split("<u>")._repr_html_()
    assert "&lt;" in page and "<u>" not in page and "3 tokens" in page


@pytest.mark.parametrize(
    ("blanks", "dropped", "changed"),
    [("  \n", [[2, 4]], []), ("\n\t ", [[1, 3]], []), ("\n \n", [], [[1, 4]])],
)
def test_a_run_of_blanks_keeps_a_space_at_either_end(blanks, dropped, changed, tokenizer):
    split = tokenizer("t5").split(f"a{blanks}word")
    assert (split.starts[-1], split.dropped.tolist(), split.changed.tolist()) == (1, dropped, changed)


@pytest.mark.parametrize("spec", ["t5", "sample-unigram"])
@given(text=texts, parse_special=st.booleans())
def test_spans_from_the_normalizer_are_those_of_sentencepiece(spec, tokenizer, text, parse_special):
    expected = tokenizer(spec).split(text, parse_special=parse_special).to_json()
    with patch("tokenloupe.engines.sentencepiece_engine._OWN_SPANS_CHARACTERS", -1):
        assert tokenizer(spec).split(text, parse_special=parse_special).to_json() == expected
