"""Each result is read by the target's own library, and set against the source's own library."""

import functools
import json
import random
from importlib.resources import files

import pytest
import sentencepiece
import tiktoken
import tokenizers
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tiktoken.load import load_tiktoken_bpe
from transformers import AutoTokenizer

from gguf_samples import TEXTS, trained_sentencepiece
from sweeps import slow_except
from tokenloupe import InputError, convert, load
from tokenloupe.analysis.agreement.checklist import compare_parts
from tokenloupe.analysis.conversion import run
from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats.written import TokenizerFiles

TEMPLATE = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}\n{% endfor %}"
CHAT = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": " Hi, 1234!"}]


def shuffled_texts(*extra):
    rng = random.Random(18)
    parts = [*" ".join(TEXTS.values()).split(" "), *["  ", " ", "\n", "\t", *extra] * 30]
    return [*TEXTS.values(), *("".join(rng.choices(parts, k=6)) for _ in range(200))]


@pytest.fixture(autouse=True)
def no_llama_cpp(monkeypatch):
    monkeypatch.delenv("LLAMA_TOKENIZE", raising=False)
    monkeypatch.setenv("PATH", "")


@functools.cache
def _trained(pattern):
    built = tokenizers.Tokenizer(tokenizers.models.BPE())
    steps = tokenizers.pre_tokenizers
    built.pre_tokenizer = steps.Sequence(
        [steps.Digits(individual_digits=True), steps.ByteLevel(add_prefix_space=False)]
        if pattern is None
        else [steps.Split(tokenizers.Regex(pattern), "isolated"), steps.ByteLevel(False, use_regex=False)]
    )
    built.decoder = tokenizers.decoders.ByteLevel()
    alphabet = steps.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=700, initial_alphabet=alphabet, show_progress=False)
    built.train_from_iterator(TEXTS.values(), trainer)
    built.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    built.add_tokens([tokenizers.AddedToken("<think>", normalized=False)])
    return built.to_str()


@pytest.fixture
def model(tmp_path):
    """A folder as Qwen's or SmolLM's, with an ordinary added token and two templates."""

    def make(pattern=PATTERNS["qwen2"], **stages):
        (folder := tmp_path / "model").mkdir()
        (folder / "tokenizer.json").write_text(json.dumps(json.loads(_trained(pattern)) | stages))
        templates = [{"name": "default", "template": TEMPLATE}, {"name": "tool_use", "template": "tools"}]
        config = {"eos_token": "<|im_end|>", "pad_token": "<|im_start|>", "chat_template": templates}
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return folder

    return make


def own_tiktoken(folder, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    stated = json.loads((folder / "tokenizer_config.json").read_text())["tokenloupe"]
    special = stated["special_tokens"] | stated.get("added_tokens", {})
    ranks = load_tiktoken_bpe(str(folder / "tiktoken.model"))
    return tiktoken.Encoding("own", pat_str=stated["pattern"], mergeable_ranks=ranks, special_tokens=special)


def test_cl100k_keeps_its_digits_and_the_gaps_in_its_ids(tmp_path):
    full = tiktoken.get_encoding("cl100k_base")
    ranks = {piece: rank for piece, rank in full._mergeable_ranks.items() if rank < 5000}
    small = tiktoken.Encoding(
        "small", pat_str=full._pat_str, mergeable_ranks=ranks, special_tokens=full._special_tokens
    )
    assert convert(small, "tokenizer.json", tmp_path / "out").checked_by == "tokenizers"
    auto = AutoTokenizer.from_pretrained(tmp_path / "out")
    for text in shuffled_texts("<|endofprompt|>"):
        assert auto.encode(text) == small.encode(text, allowed_special="all")
        assert auto.decode(auto.encode(text)) == text
    assert (auto.eos_token_id, len(auto.all_special_ids)) == (100257, 5)


@pytest.mark.parametrize("target", ["tokenizer.json", "gguf"])
def test_a_token_that_no_merge_reaches_is_still_taken_whole(target, tmp_path):
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256, b" word": 257}
    pattern = PATTERNS["llama3"]
    live = tiktoken.Encoding("few", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    convert(live, target, tmp_path / "out")
    assert load(tmp_path / "out").encode("ab word") == live.encode("ab word") == [256, 257]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", [None, r"\p{N}{1,3}+|\p{L}+$|\p{L}{1,4}|[^\p{L}\p{N}]+"])
def test_tiktoken_splits_as_the_source_does(pattern, model, tmp_path, monkeypatch):
    folder = model(pattern)
    outcome = convert(folder, "tiktoken", tmp_path / "out")
    theirs, source = own_tiktoken(outcome.folder, monkeypatch), tokenizers.Tokenizer.from_str(_trained(pattern))
    for text in shuffled_texts("<think>", "<|im_end|>", "1"):
        assert theirs.encode(text, allowed_special="all") == source.encode(text).ids
    assert [note for note in outcome.not_carried if "ordinary added tokens" in note]
    assert [note for note in outcome.not_carried if "chat template" in note]


@pytest.mark.parametrize("way", slow_except(["tiktoken", "gguf", "tokenizer.json"], "tiktoken"))
def test_a_round_trip_keeps_ids_specials_and_templates(way, model, tmp_path):
    folder = model()
    convert(folder, way, tmp_path / "there")
    convert(tmp_path / "there", "tokenizer.json", tmp_path / "back")
    before, after = map(AutoTokenizer.from_pretrained, (folder, tmp_path / "back"))
    texts = shuffled_texts("<think>", "<|im_end|>")
    assert after(texts).input_ids == before(texts).input_ids
    assert after.apply_chat_template(CHAT)["input_ids"] == before.apply_chat_template(CHAT)["input_ids"]
    assert (after.chat_template, after.eos_token, after.pad_token) == (
        before.chat_template,
        "<|im_end|>",
        "<|im_start|>",
    )
    for result in ("there", "back"):
        assert [part.summary for part in compare_parts(load(folder), load(tmp_path / result)) if part.failed] == []


@pytest.mark.slow
@pytest.mark.parametrize("target", ["tiktoken", "gguf"])
def test_a_lost_normalizer_writes_nothing_unless_forced(target, model, cli, tmp_path):
    command = ("convert", "-t", model(normalizer={"type": "Lowercase"}), "--to", target, "--out", tmp_path / "out")
    refused = cli(*command, "--json")
    smallest = refused.json["checks"][0]["smallest"]
    assert (refused.status, refused.json["files"], (tmp_path / "out").exists()) == (1, [], False)
    assert len(smallest["text"]) == 1
    assert smallest["text"] != smallest["text"].lower()
    assert "normalizer (Lowercase)" in refused.err
    forced = cli(*command, "--force")
    assert (forced.status, "gives other ids" in forced.out, "Smallest input" in forced.out) == (0, True, True)
    assert load(tmp_path / "out").encode(smallest["text"]) == smallest["result_ids"]


@pytest.mark.slow
def test_the_users_inputs_are_checked_too(model, tmp_path):
    folder = model(normalizer={"type": "Replace", "pattern": {"String": "zebra crossing"}, "content": "x"})
    assert convert(folder, "tiktoken", tmp_path / "without").agree
    outcome = convert(folder, "tiktoken", tmp_path / "with", texts=["Mind the zebra crossing, please."])
    assert (outcome.folder, outcome.smallest.text) == (None, "zebra crossing")


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["last merge", "special ids"])
def test_a_faulty_writer_is_caught(damage, model, tmp_path, monkeypatch):
    sound = run.TARGETS["tokenizer.json"]

    def write(tokenizer):
        written = sound.write(tokenizer).files
        layout = json.loads(written["tokenizer.json"])
        if damage == "last merge":
            layout["model"]["merges"].pop()
        else:
            first, second = layout["added_tokens"][:2]
            first["content"], second["content"] = second["content"], first["content"]
        return TokenizerFiles(written | {"tokenizer.json": json.dumps(layout).encode()}, [])

    monkeypatch.setitem(run.TARGETS, "tokenizer.json", sound._replace(write=write))
    assert convert(model(), "tokenizer.json", tmp_path / "out").checks[0].differing
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("spec", "target", "reason"),
    [
        ("sample-wordpiece", "tiktoken", "it is WordPiece"),
        ("sample-unigram", "tiktoken", "it is unigram"),
        ("sample-bpe", "sentencepiece", "it is byte-level BPE"),
        ("bytes", "gguf", "no name for this one"),
    ],
)
def test_a_pair_that_cannot_work_is_refused(spec, target, reason, cli, tmp_path):
    result = cli("convert", "-t", spec, "--to", target, "--out", tmp_path / "out", "--force")
    assert (result.status, reason in result.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_taken_folder_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(InputError, match="already holds"):
        convert("sample-bpe", "gguf", tmp_path, force=True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.slow
def test_mistrals_sentencepiece_in_auto_tokenizer(tmp_path):
    path = str(files("mistral_common") / "data/mistral_instruct_tokenizer_240323.model.v3")
    convert(path, "tokenizer.json", tmp_path / "json")
    source, auto = sentencepiece.SentencePieceProcessor(path), AutoTokenizer.from_pretrained(tmp_path / "json")
    texts = shuffled_texts(" " * 19, "[REFERENCE_DOC_1]")
    assert auto(texts, add_special_tokens=False).input_ids == source.encode(texts)
    assert (auto.bos_token_id, auto.eos_token_id, auto.unk_token_id) == (1, 2, 0)


@pytest.mark.parametrize("legacy", slow_except([True, False], False))
@pytest.mark.parametrize("normalization", ["identity", "nmt_nfkc"])
def test_a_sentencepiece_folder_with_added_tokens(legacy, normalization, tmp_path):
    options = {"normalization_rule_name": normalization, "remove_extra_whitespaces": normalization != "identity"}
    data = trained_sentencepiece(model_type="bpe", byte_fallback=True, **options)
    (folder := tmp_path / "model").mkdir()
    (folder / "tokenizer.model").write_bytes(data)
    added = {str(len(ModelProto.FromString(data).pieces)): {"content": "<|end|>", "special": True}}
    config = {"tokenizer_class": "LlamaTokenizer", "legacy": legacy, "added_tokens_decoder": added}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    assert convert(folder, "sentencepiece", tmp_path / "model again").agree
    assert convert(folder, "tokenizer.json", tmp_path / "json").smallest is None
    source, auto = load(folder), AutoTokenizer.from_pretrained(tmp_path / "json")
    texts = shuffled_texts("<|end|>", "</s>")
    assert auto(texts).input_ids == [source.encode(text, parse_special=True, add_special=True) for text in texts]
    assert convert(tmp_path / "json", "sentencepiece", tmp_path / "back").smallest is None
    back = sentencepiece.SentencePieceProcessor(str(tmp_path / "back/tokenizer.model"))
    assert back.encode(texts) == sentencepiece.SentencePieceProcessor(model_proto=data).encode(texts)


def test_a_unigram_differs_only_where_cuts_tie(tmp_path):
    outcome = convert("sample-unigram", "tokenizer.json", tmp_path / "out")
    assert outcome.folder is None
    assert outcome.checks[0].reordered == outcome.checks[0].differing
    assert "all with the same tokens in another order" in outcome.checks[0].verdict


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["sample-bpe", "sample-unigram", "sample-wordpiece"])
def test_gguf_says_that_llama_cpp_did_not_check_it(spec, cli, tmp_path):
    result = cli("convert", "-t", spec, "--to", "gguf", "--out", tmp_path / "out", "--json")
    assert (result.status, result.json["checked_by"], "llama.cpp did not" in result.err) == (0, "tokenloupe", True)
    assert [part.summary for part in compare_parts(load(spec), load(tmp_path / "out")) if part.failed] == []


def test_bert_frames_a_pair_as_before_after_gguf(tmp_path):
    convert("sample-wordpiece", "gguf", tmp_path / "gguf")
    convert(tmp_path / "gguf", "tokenizer.json", tmp_path / "back")
    auto = AutoTokenizer.from_pretrained(tmp_path / "back")
    assert auto.convert_ids_to_tokens(auto("a", "b").input_ids) == ["[CLS]", "a", "[SEP]", "b", "[SEP]"]


def test_a_named_llama_tokenize_that_is_missing_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LLAMA_TOKENIZE", str(tmp_path / "missing"))
    with pytest.raises(InputError, match="not a program"):
        convert("sample-bpe", "gguf", tmp_path / "out")


def test_auto_tokenizer_still_pads_masks_and_numbers_segments(tmp_path):
    (source := tmp_path / "bert").mkdir()
    (source / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n##a\n")
    (source / "config.json").write_text('{"model_type": "bert"}')
    convert(source, "tokenizer.json", tmp_path / "out")
    before, after = map(AutoTokenizer.from_pretrained, (source, tmp_path / "out"))
    assert before.special_tokens_map.items() <= after.special_tokens_map.items()
    pairs = (["a", "ba b"], ["b", "a"])
    assert dict(after(*pairs, padding=True)) == dict(before(*pairs, padding=True))


@pytest.mark.slow
@pytest.mark.parametrize("byte", [0xDF, 0xF1, 0xF4])
def test_a_byte_that_the_source_drops_is_found(byte, tmp_path):
    spellings = [to_byte_level(bytes([each])) for each in range(256) if each != byte]
    library = tokenizers.Tokenizer(tokenizers.models.BPE({text: i for i, text in enumerate(spellings)}, []))
    library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.decoder = tokenizers.decoders.ByteLevel()
    assert not convert(load(library), "tiktoken", tmp_path / "out").agree
    assert not (tmp_path / "out").exists()
