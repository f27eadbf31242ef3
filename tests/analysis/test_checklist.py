"""The checklist in each face, on ports that are broken and on ports that are only spelled differently."""

import copy
import json

import pytest

import tokenloupe
from analysis.mutants import SUBJECTS, TEMPLATE
from sweeps import slow_except
from tokenloupe.analysis.agreement.probes import probe_texts
from tokenloupe.engines.patterns import PATTERNS


@pytest.fixture(scope="module")
def original():
    return SUBJECTS["tokenizers BPE"][0]()


def swap_specials(port):
    vocab, added = port.main["model"]["vocab"], port.main["added_tokens"]
    vocab["<unk>"], vocab["<pad>"] = vocab["<pad>"], vocab["<unk>"]
    added[0]["content"], added[3]["content"] = "<pad>", "<unk>"


BROKEN = {
    "special tokens": swap_specials,
    "probes": lambda port: port.main["model"]["merges"].pop(),
    "decoding": lambda port: port.main.update(decoder=None),
    "chat template": lambda port: port.config.update(chat_template=TEMPLATE.replace("Tools: ", "")),
    "added tokens": lambda port: port.main["added_tokens"][-1].update(lstrip=True),
}


@pytest.mark.parametrize("part", slow_except(BROKEN, "special tokens"))
def test_only_a_strict_check_fails_on_a_part(part, original, tmp_path, cli):
    BROKEN[part](port := copy.deepcopy(original))
    specs = original.save(tmp_path / "original"), port.save(tmp_path / "port")
    given = ["agree", "-t", specs[0], "-t", specs[1], "--text", "Hi"]
    lenient, strict = cli(*given), cli(*given, "--strict", "--json")
    assert (lenient.status, strict.status) == (0, 1)
    assert f"The two differ in {part}. --strict fails on that." in lenient.out
    printed = json.loads(strict.out)
    assert (printed["agree"], printed["differing"]) == (False, 0)
    assert [each["part"] for each in printed["checklist"] if each["status"] == "failed"] == [part]
    assert tokenloupe.agree(*specs, "Hi", strict=True).to_json() == printed


def merges_as_strings(port):
    port.main["model"]["merges"] = [" ".join(pair) for pair in port.main["model"]["merges"]]


def pattern_spelled_out(port):
    split = {"type": "Split", "pattern": {"Regex": PATTERNS["gpt2"].replace("$", r"\z")}, "behavior": "Isolated"}
    steps = [split | {"invert": False}, port.main["pre_tokenizer"] | {"use_regex": False}]
    port.main["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}


RESPELLED = [
    merges_as_strings,
    pattern_spelled_out,
    lambda port: port.main["model"].update(vocab=dict(sorted(port.main["model"]["vocab"].items()))),
    lambda port: port.main["model"].update(ignore_merges=True),
    lambda port: port.main.update(decoder={"type": "Sequence", "decoders": [port.main["decoder"]]}),
    lambda port: port.config.update(chat_template=TEMPLATE.replace("{{ bos_token }}", "{# a comment #}<s>")),
    lambda port: port.config.update(chat_template=[{"name": "default", "template": TEMPLATE}]),
]


@pytest.mark.slow
@pytest.mark.parametrize("respell", RESPELLED)
def test_another_spelling_passes(respell, original, tmp_path):
    respell(port := copy.deepcopy(original))
    result = tokenloupe.agree(original.save(tmp_path / "original"), port.save(tmp_path / "port"), strict=True)
    assert [each for each in result.checklist if each.status != "passed"] == []


@pytest.mark.parametrize(
    ("one", "other"),
    slow_except(
        [
            ("gpt2", "openai-community/gpt2"),
            ("r50k_base", "shared/gguf/ggml-vocab-gpt-2.gguf"),
            ("bert", "shared/gguf/ggml-vocab-bert-bge.gguf"),
        ],
        ("bert", "shared/gguf/ggml-vocab-bert-bge.gguf"),
    ),
)
def test_another_format_passes(one, other, tokenizer):
    result = tokenloupe.agree(tokenizer(one), tokenizer(other), strict=True)
    assert [each for each in result.checklist if each.status != "passed"] == []


def test_the_probes_need_every_merge_even_where_words_are_looked_up_whole(original, tmp_path):
    whole = copy.deepcopy(original)
    whole.main["model"]["ignore_merges"] = True
    tokenizer = tokenloupe.load(whole.save(tmp_path / "whole"))
    lengthened = [line for text in probe_texts(tokenizer) for line in text.split("\n") if line.endswith("\ua66e")]
    used = {token_id for text in lengthened for token_id in tokenizer.encode(text)}
    words = [i for piece, i in tokenizer.vocabulary.id_by_bytes.items() if piece.lstrip(b" ").isalpha()]
    assert len(words) > 100
    assert set(words) <= used


def test_what_a_side_cannot_show_is_not_checked():
    asked = []

    def nearly(text):
        asked.append(text)
        return list(text.replace("\x7f", "").encode())

    lenient = tokenloupe.agree("bytes", nearly, "Hi")
    assert ({each.status for each in lenient.checklist}, lenient.agree, asked) == ({"not checked"}, True, ["Hi"])
    strict = tokenloupe.agree("bytes", nearly, "Hi", strict=True)
    assert [each.status for each in strict.checklist] == [*["not checked"] * 5, "failed"]
    assert (strict.agree, strict.checklist[-1].examples[0].text) == (False, "\x7f")


def test_a_program_gets_the_probes(cli):
    result = cli("agree", "-t", "bytes", "--text", "Hi", "--strict", "--command", "od -An -v -tu1")
    assert result.status == 0
    assert "The same ids on 40 texts" in result.out
    assert "5 of 6 parts could not be checked" in result.out


@pytest.mark.slow
@pytest.mark.parametrize(("other", "failed"), [("R", []), ("S", ["chat template"]), (None, ["chat template"])])
def test_a_template_that_is_picked_by_name_is_compared_too(other, failed, tmp_path):
    sides = []
    for side, rag in (("a", "R"), ("b", other)):
        folder = tokenloupe.convert("bytes", "tokenizer.json", tmp_path / side).folder
        (folder / "chat_template.jinja").write_text("{{ messages[0].content }}")
        if rag:
            (folder / "additional_chat_templates").mkdir()
            (folder / "additional_chat_templates" / "rag.jinja").write_text(rag)
        sides.append(tokenloupe.load(folder))
    assert tokenloupe.agree(*sides, strict=True).failed_parts == failed


@pytest.mark.parametrize("is_function", [False, True])
def test_a_strict_check_reports_its_texts_and_its_probes(is_function):
    tokenizer, reports = tokenloupe.load("sample-bpe"), []
    other = tokenizer.encode if is_function else tokenizer
    assert tokenloupe.agree(
        tokenizer, other, ["Hello"], strict=True, progress=lambda *report: reports.append(report)
    ).agree
    assert ("Reading", 5, 0) in reports
    shares = [done / total for stage, done, total in reports if "vocabulary" in stage and total]
    assert any(0.2 < share < 0.8 for share in shares) and shares[-1] == 1
