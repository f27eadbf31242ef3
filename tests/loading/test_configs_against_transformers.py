"""Model folders give the ids of transformers' AutoTokenizer, in each layout in which they are shipped."""

import functools
import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import tokenloupe
from sweeps import slow_except

transformers = pytest.importorskip("transformers")

SMOLLM2, PYTHIA = "HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-70m"
T5, XLM_R = "google-t5/t5-small", "FacebookAI/xlm-roberta-base"
ROBERTA = "FacebookAI/roberta-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REPOSITORIES = [
    *("openai-community/gpt2", ROBERTA, SMOLLM2, PYTHIA, T5, XLM_R, MINILM),
    *("google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased"),
]
VOCABULARIES = ["vocab.json", "merges.txt", "vocab.txt", "spiece.model", "sentencepiece.bpe.model"]
CONFIGS = ["config.json", "tokenizer_config.json", "special_tokens_map.json"]
NEW = {
    "Tokenloupe": {"normalized": True},
    "<left>": {"lstrip": True, "normalized": False},
    "<right>": {"rstrip": True, "normalized": False},
    "qzx": {"single_word": True, "normalized": False},
    "<|tool|>": {"special": True, "normalized": False},
}
TEXTS = [
    "Hello world, it's a Café in 東京.",
    *(f"a{text}b {text} c {text}{text}." for text in [*NEW, "tokenloupe", "Ｔokenloupe"]),
    *NEW,
]


@functools.cache
def shipped(repository):
    return Path(snapshot_download(repository, allow_patterns=["tokenizer.json", *VOCABULARIES, *CONFIGS]))


def copy_of(repository, folder, names):
    folder.mkdir()
    for name in names:
        if (shipped(repository) / name).exists():
            shutil.copyfile(shipped(repository) / name, folder / name)
    return folder


def edit(folder, name="tokenizer_config.json", **keys):
    before = json.loads((folder / name).read_text()) if (folder / name).exists() else {}
    (folder / name).write_text(json.dumps(before | keys))


def assert_same(folder, theirs=None):
    theirs, ours = theirs or transformers.AutoTokenizer.from_pretrained(folder), tokenloupe.load(folder)
    special = theirs.all_special_tokens
    for text in [*TEXTS, *(f"a{text}b {text} c" for text in special[:8] + special[-3:])]:
        assert ours.encode(text, parse_special=True, add_special=True) == theirs.encode(text), text
    assert len(ours) == len(theirs)
    assert theirs.eos_token_id in (None, ours.eos_id)
    return ours, theirs


@pytest.mark.parametrize("repository", slow_except(REPOSITORIES, MINILM))
def test_each_layout(repository, tmp_path):
    ours, theirs = assert_same(copy_of(repository, tmp_path / "whole", ["tokenizer.json", *CONFIGS]))
    assert bool(ours.warnings) == (repository == SMOLLM2)
    has_older_files = repository != PYTHIA
    if has_older_files:
        without = copy_of(repository, tmp_path / "without", VOCABULARIES + CONFIGS)
        # Without tokenizer.json, transformers forgets that RoBERTa's mask takes a space.
        ours, _ = assert_same(without, theirs if repository in (ROBERTA, XLM_R) else None)
        assert bool(ours.warnings) == (repository == ROBERTA)

    size = len(theirs)
    theirs.add_tokens([transformers.AddedToken(text, **flags) for text, flags in NEW.items()])
    theirs.save_pretrained(tmp_path / "saved")
    if repository != XLM_R:  # it takes seconds to load, and T5's file is of the same kind
        assert_same(tmp_path / "saved", theirs)

    # As transformers 4 saved them: in the config, and before that in a file of their own.
    main = VOCABULARIES if has_older_files else ["tokenizer.json"]
    listed = copy_of(repository, tmp_path / "listed", main + CONFIGS)
    edit(listed, added_tokens_decoder={i: each.__getstate__() for i, each in theirs.added_tokens_decoder.items()})
    assert_same(listed, theirs)
    if repository not in (SMOLLM2, XLM_R):  # SmolLM2 has only the newer layout
        older = copy_of(repository, tmp_path / "older", main + CONFIGS)
        edit(older, "added_tokens.json", **{text: token_id for token_id, text in enumerate(NEW, size)})
        edit(older, "special_tokens_map.json", eos_token="<|tool|>")
        if repository == ROBERTA:
            edit(older, "special_tokens_map.json", mask_token={"content": "<mask>", "lstrip": True})
        assert assert_same(older)[0].eos_id == size + len(NEW) - 1


@pytest.mark.parametrize("main", slow_except([["tokenizer.json"], VOCABULARIES], VOCABULARIES), ids=["json", "older"])
@pytest.mark.parametrize(
    ("repository", "keys"),
    [
        ("openai-community/gpt2", {"add_prefix_space": True}),
        ("openai-community/gpt2", {"pad_token": "[PAD]", "additional_special_tokens": ["<|tool|>", "<left>"]}),
        ("openai-community/gpt2", {"pad_token": ".", "extra_special_tokens": {"tool_token": "<|tool|>"}}),
        (MINILM, {"do_lower_case": False, "strip_accents": True}),
        (MINILM, {"strip_accents": False, "tokenize_chinese_chars": False}),
    ],
)
def test_switches(repository, keys, main, tmp_path):
    folder = copy_of(repository, tmp_path / "model", main + CONFIGS)
    edit(folder, **keys)
    ours, _ = assert_same(folder)
    assert ours.warnings or main == VOCABULARIES
    assert ours.decode(ours.encode("a.")).strip() == "a."


def test_where_transformers_drops_a_step_the_file_wins():
    ours = tokenloupe.load(SMOLLM2)
    library = transformers.PreTrainedTokenizerFast(tokenizer_file=str(shipped(SMOLLM2) / "tokenizer.json"))
    assert ours.encode("x =  1") == library.encode("x =  1")
    assert ours.warnings == ["These are the ids of tokenizer.json. transformers 5 leaves out its Digits step."]


@pytest.mark.parametrize(
    "keys",
    [
        {"tokenizer_class": "XLMRobertaTokenizer"},
        {"tokenizer_class": "CamembertTokenizer"},
        {"tokenizer_class": "MBartTokenizer", "src_lang": "ro_RO"},
        {"tokenizer_class": "MBart50Tokenizer", "src_lang": "sl_SI"},
        {"tokenizer_class": "NllbTokenizer", "src_lang": "zul_Latn"},
        {"tokenizer_class": "NllbTokenizer", "legacy_behaviour": True},
    ],
    ids=str,
)
def test_the_fairseq_family(keys, tmp_path):
    import sentencepiece

    with (tmp_path / "sentencepiece.bpe.model").open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*TEXTS, *Path(__file__).read_text().split()]),
            model_writer=model,
            model_type="bpe" if "Nllb" in keys["tokenizer_class"] else "unigram",
            vocab_size=200,
            character_coverage=1.0,
            minloglevel=2,
        )
    edit(tmp_path, **keys)
    if "Nllb" in keys["tokenizer_class"]:  # transformers needs the ids of the codes spelled out; we must not
        from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

        implied = tokenloupe.load(tmp_path)
        texts = enumerate([*FAIRSEQ_LANGUAGE_CODES, "<mask>"], 201)
        edit(tmp_path, added_tokens_decoder={i: {"content": text, "special": True} for i, text in texts})
        assert implied.special_tokens == tokenloupe.load(tmp_path).special_tokens
        assert "language codes" in implied.warnings[0]
    ours, theirs = tokenloupe.load(tmp_path), transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert ours.encode("Hello world ☃", add_special=True) == theirs.encode("Hello world ☃")
    assert ours.special_tokens == {text: theirs.convert_tokens_to_ids(text) for text in ours.special_tokens}
    assert len(ours) == len(theirs)


def test_flan_t5s_file_keeps_trailing_whitespace_and_says_so(tmp_path):
    folder = copy_of("google/flan-t5-small", tmp_path / "model", ["tokenizer.json", *CONFIGS])
    ours, theirs = tokenloupe.load(folder), transformers.AutoTokenizer.from_pretrained(folder)
    assert ours.encode("Hi\n") == [*theirs.encode("Hi\n", add_special_tokens=False), 3]
    assert "whitespace at the end of a text" in ours.warnings[0]


@pytest.mark.parametrize("add_prefix_space", [None, False])
@pytest.mark.slow
def test_llama_with_chat_tokens(tokenizer, add_prefix_space, tmp_path):
    (older := tmp_path / "older").mkdir()
    (older / "tokenizer.model").write_bytes(tokenizer("shared/tokenizers/tokenizer.llama2").source.data)
    edit(older, tokenizer_class="LlamaTokenizer", add_bos_token=True, add_prefix_space=add_prefix_space)
    assert "a run of spaces" in tokenloupe.load(older).warnings[0]

    theirs = transformers.AutoTokenizer.from_pretrained(older)
    theirs.add_special_tokens({"eos_token": "<|im_end|>", "additional_special_tokens": ["<|im_start|>"]})
    theirs.save_pretrained(saved := tmp_path / "saved")
    ours, _ = assert_same(saved)
    assert (ours.eos_id, ours.warnings) == (32000, [])

    edit(saved, add_prefix_space=False)
    ours, _ = assert_same(saved)
    assert bool(ours.warnings) == (add_prefix_space is None)
    assert ours.decode(ours.encode(" Hi")) == " Hi"
