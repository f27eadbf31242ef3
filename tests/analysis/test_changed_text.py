"""Changed text and the verdict, held to each engine's own decode."""

import difflib
import random

import pytest

import tokenloupe
from tokenloupe import Document
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.workspace.paths import SAMPLE_FOLDER

SPECS = ["gpt2", "pythia", "smollm2", "sample-unigram", "sample-bpe", "t5", "bert"]
PARTS = [
    *"  \n\t,.-(",
    "    ",
    " the",
    " cat",
    "dog",
    "Big",
    " tiếng",
    "ｆｕｌｌ",
    "e\u0301",
    "\uf900",
    "中",
    "\xa0",
    "12",
]


def tables_of(texts, tokenizers):
    return Tables(compare([Document(str(at), text, str(at)) for at, text in enumerate(texts)], tokenizers))


@pytest.mark.slow
@pytest.mark.parametrize("spec", SPECS)
def test_text_is_harmed_exactly_when_decoding_does_not_give_it_back(spec, tokenizer):
    rng, subject = random.Random(1), tokenizer(spec)
    texts = [*HARD_CASES.values(), *("".join(rng.choices(PARTS, k=rng.randint(1, 5))) for _ in range(400))]
    texts = [text for text in texts if len(text) < 5000]
    tables = tables_of(texts, [subject])
    back = [subject.decode(subject.encode(text)) for text in texts]
    rows = zip(texts, back, tables.rows, strict=True)
    assert [(text, got) for text, got, row in rows if (got != text) != bool(row["lost"] + row["changed"])] == []
    assert all(row["lost"] + row["changed"] <= row["bytes"] for row in tables.rows)
    for number, text in enumerate(texts):
        for example in tables.named("changes", str(number)):
            assert text.startswith(example["before"].removesuffix("…"), example["offset"])
            assert example["before"] != example["after"] or example["before"].endswith("…"), text


@pytest.mark.parametrize("spec", ["bert", "t5"])
@pytest.mark.parametrize("name", ["languages/vie_Latn.txt", "languages/eng_Latn.txt", "code.py"])
def test_the_amount_is_that_of_a_diff_with_the_decoded_text(spec, name, tokenizer):
    subject, lines = tokenizer(spec), (SAMPLE_FOLDER / name).read_text().splitlines(keepends=True)
    decode, differing = subject.processor.decode if spec == "t5" else subject.decode, 0
    for line in lines:
        back = decode(subject.encode(line)).replace(" ⁇ ", "\0")  # SentencePiece's unknown token
        matcher = difflib.SequenceMatcher(None, line, back, autojunk=False)
        differing += sum(len(line[a:b].encode()) or 1 for tag, a, b, *_ in matcher.get_opcodes() if tag != "equal")
    [total] = tables_of(lines, [subject]).totals
    assert total["lost"] + total["changed"] == pytest.approx(differing, rel=0.05)


@pytest.mark.parametrize(
    ("spec", "text", "changed"),
    [
        ("bert", "plain words, and more.", 0),
        ("t5", "Plain words, and more.", 0),
        ("bert", "Big cat", 1),
        ("bert", "tiếng", 3),
        ("bert", "a-b", 2),
        ("t5", "if x:\n    y", 4),
        ("t5", "ｆｕｌｌ", 12),
        ("pythia", "\uf900", 3),
    ],
)
def test_what_counts_as_changed(spec, text, changed, tokenizer):
    assert tables_of([text], [tokenizer(spec)]).rows[0]["changed"] == changed


def test_a_tokenizer_that_changes_text_is_never_recommended(cli):
    inputs = [SAMPLE_FOLDER / "languages/vie_Latn.txt", SAMPLE_FOLDER / "code.py"]
    result = tokenloupe.compare(["bert", "gpt2"], inputs)
    bert, gpt2 = result.table("totals").to_dict("records")
    assert bert["tokens"] < gpt2["tokens"] and bert["flagged"] and not bert["best"] and gpt2["recommended"]
    looks = f"bert looks {1 - bert['tokens'] / gpt2['tokens']:.1%} cheaper, but "
    assert result.verdict.startswith(f"Take gpt2: it is the only one that keeps the text; {looks}")
    assert result.verdict == result.attrs["verdict"]
    assert result.verdict in cli("compare", "-t", "bert", "-t", "gpt2", *inputs).out
    assert tokenloupe.compare(["bert", "t5"], inputs).verdict.startswith("None of these keeps the text")


def test_an_example_has_its_place():
    text = "plain words\n" + "and more of them " * 9 + "tiếng Việt"
    [example] = tokenloupe.compare("bert", texts=[text], table="changes").to_dict("records")
    assert example["before"].endswith("tiếng Việt") and example["after"].endswith("tieng viet")
    assert example["text_line"] == 2 and example["place"].startswith("line 2 of")


def test_the_verdict_owns_up_to_a_small_group_that_is_harmed(tokenizer):
    verdict = tables_of(["plain words " * 999 + "end", "Việt"], [tokenizer("bert"), tokenizer("bytes")]).verdict
    assert verdict.place == 0 and "not in 1 of 2 groups" in verdict.sentence


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("one\ntwo\nthree", "changes 15.4% of the text, all of it whitespace."),
        ("One\ntwo\nthree", "changes 23.1% of the text, mostly whitespace."),
        ("One Two\nThree", "changes 30.8% of the text."),
    ],
)
def test_the_verdict_says_when_the_harm_is_to_whitespace(text, ending):
    assert tokenloupe.compare("bert", texts=[text]).verdict.endswith(ending)


def test_a_change_that_hardly_shows_is_spelled_out(cli):
    assert "It looks alike, but has U+0066 U+0069" in cli("compare", "-t", "t5", "--text", "ﬁne").out
