import os
import random
import select
import shlex
import shutil
import subprocess
import sys
import unicodedata

import pytest

from tokenloupe import agree, load, train
from tokenloupe.analysis.agreement.excerpts import excerpt
from tokenloupe.analysis.agreement.inputs import first_block
from tokenloupe.analysis.agreement.programs import ProgramSide
from tokenloupe.analysis.agreement.sides import ListedSide
from tokenloupe.analysis.vectorized.encoder import VectorizedEncoder
from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import bytes_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.workspace.paths import APP_FOLDER, SAMPLE_FOLDER

LLAMA3 = "shared/tokenizers/llama3/tokenizer.model"
XLMR = "FacebookAI/xlm-roberta-base"


@pytest.mark.slow
def test_equal_encoders_agree_on_the_hard_cases(tokenizer):
    for other in (tokenizer("openai-community/gpt2"), "vectorized"):
        result = agree(tokenizer("gpt2"), other)
        assert (result.agree, result.first, result.documents) == (True, None, 21)


@pytest.mark.slow
def test_a_wrong_split_pattern(tokenizer):
    first = agree(tokenizer(LLAMA3), tokenizer(f"{LLAMA3}#pattern=o200k"), ["fine", "é, my iPhone broke"]).first
    assert (first.id, first.offset, first.stage, first.is_minimal) == ("1", 6, "pre-tokenization", True)
    assert first.minimal in " iPhone" and first.ours == tokenizer(LLAMA3).encode(first.minimal) != first.theirs


@pytest.mark.slow
def test_xlm_r_has_two_causes(tokenizer, tmp_path):
    bare = tmp_path / "xlm-r.model"  # without the configs that shift its ids
    bare.write_bytes(tokenizer(f"{XLMR}:sentencepiece.bpe.model").source.data)
    texts = ["Hello there", unicodedata.normalize("NFD", "Say 한글 now"), "More words"]
    result = agree(tokenizer(str(bare)), tokenizer(XLMR), texts)
    assert [(cause.stage, cause.documents) for cause in result.causes] == [("other ids", 2), ("normalization", 1)]
    assert [len(cause.examples[0].minimal) for cause in result.causes] == [1, 2]


def test_t5s_two_files_break_ties_differently(tokenizer, shared):
    text = (
        (shared / "texts/botchan.txt").read_text()[:3000] + "\n" + "\n".join("Title\n" + "-" * n for n in range(5, 30))
    )
    a, b = tokenizer("t5"), tokenizer("google-t5/t5-small")
    first = agree(a, b, text).first
    assert (
        first.stage == "merges or scores"
        and len(first.minimal) < 40
        and a.encode(first.minimal) != b.encode(first.minimal)
    )


@pytest.mark.parametrize(
    ("wrong", "stage", "minimal"),
    [
        (lambda gpt2, text: gpt2.encode(text.replace("W", "w")), "normalization", "W"),
        (lambda gpt2, text: gpt2.encode(text, parse_special=True), "special tokens", "<|endoftext|>"),
        (lambda gpt2, text: [*gpt2.encode(text), 50256], "special tokens", ""),
        (lambda gpt2, text: [i + 1 for i in gpt2.encode(text)], "other ids", None),
        (
            lambda gpt2, text: [j for i in gpt2.encode(text) for j in ([28254, 78] if i == 15496 else [i])],
            "merges or scores",
            "Hello",
        ),
    ],
)
def test_each_stage_is_named(wrong, stage, minimal, tokenizer):
    gpt2 = tokenizer("gpt2")
    first = agree(gpt2, lambda text: wrong(gpt2, text), "Hello World<|endoftext|>").first
    assert first.stage == stage and minimal in (None, first.minimal)


def test_the_hard_cases_expose_t5s_ties(tokenizer):
    result = agree(tokenizer("t5"), tokenizer("google-t5/t5-small"))
    assert {cause.stage: cause.examples[0].minimal for cause in result.causes}["merges or scores"] == "-------"


def spans(split):
    return [split.data[start:end].decode() for start, end in zip(split.starts, split.ends, strict=True)]


def test_an_excerpt_lays_listed_ids_over_the_text(tokenizer):
    gpt2, filler = tokenizer("gpt2"), " é word" * 500
    text = f"{filler} Hello World{filler}"
    theirs = [*gpt2.encode(f"{filler} Hel"), 2**40, *gpt2.encode("lo"), 50256, *gpt2.encode(f" world{filler}")]
    one, other = excerpt(text, len(filler.encode()), gpt2, None, theirs)
    assert one.text == other.text == "".join(spans(other)) and len(one.text) < 400
    place = spans(one).index(" Hello")
    assert spans(other)[place : place + 5] == [" Hel", "lo", "", " World", " é"]
    assert [other.data[start:end] for start, end in other.changed] == [b"W"]


@pytest.mark.parametrize("spec", ["gpt2", "t5", "bert"])
def test_any_ids_give_an_excerpt_with_ordered_spans(spec, tokenizer):
    own, rng = tokenizer(spec), random.Random(0)
    for text in ["", *HARD_CASES.values(), " ".join(HARD_CASES.values())]:
        theirs = own.encode(text)
        theirs[(place := rng.randint(0, len(theirs))) : place + rng.randrange(9)] = rng.sample(range(60_000), 3)
        one, other = excerpt(text, int([*own.split(text).starts, len(text.encode())][place]), own, None, theirs)
        assert one.text == other.text and one.text in text
        for split in (one, other):
            edges = [0, *split.starts.tolist(), len(split.data)]
            assert edges == sorted(edges) and (split.starts <= split.ends).all()


@pytest.mark.parametrize(
    "listing", ["97 98\r\n\r\n99\r\n\r\n", "[[97, 98], [], [99]]", "[\n[97,\n98],\n[],\n[99]\n]\n"]
)
def test_ids_for_several_documents(listing):
    assert ListedSide(listing, "ids", 3).ids([None] * 3, []) == [[97, 98], [], [99]]


def test_a_check_that_would_prove_nothing_is_refused(cli, tmp_path):
    (tmp_path / "ids").write_text("97\n" * len(HARD_CASES))
    assert "needs the text" in cli("agree", "-t", "bytes", "--ids", tmp_path / "ids").err
    assert cli("agree", "-t", "bytes", "-t", "bytes", "--text", "é", "--bytes", 1).status == 2


def test_what_a_program_leaves_running_is_ended(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = shlex.join(["sh", "-c", f"exec 3>{pipe}; sleep 20 & echo 97"])
    assert cli("agree", "-t", "bytes", "--command", command, "--text", "a").status == 0
    assert select.select([reader], [], [], 10)[0] and os.read(reader, 1) == b""  # no writer is left
    os.close(reader)


@pytest.mark.parametrize("given", [[97.5], [[97]], {"input_ids": [97]}, None])
def test_a_function_must_return_ids(given, tokenizer):
    with pytest.raises(InputError, match="one flat list"):
        agree(tokenizer("bytes"), lambda text: given, "a")


def test_ids_from_standard_input(cli):
    assert cli("agree", "-t", "bytes", "--ids", "-", "--text", "ab", stdin=b"97\n98\n").status == 0


def test_what_a_checker_says_is_passed_on(cli):
    done = cli("agree", "-t", "bytes", "--command", "sh -c 'echo oops >&2; exit 3'", "--env-prefix", "X", "--text", "a")
    assert (done.status, "status 3. It said: oops" in done.err) == (1, True)


def test_saved_ids(cli, tmp_path):
    (tmp_path / "ids").write_text("[97, 98]\n99 101\n")
    arguments = ["agree", "-t", "bytes", "--ids", tmp_path / "ids", "-", "--json"]
    done = cli(*arguments, "--per", "line", stdin=b"ab\ncd\n")
    assert (done.status, done.json["differing"], done.json["first"]["offset"], done.json["first"]["minimal"]) == (
        1,
        1,
        1,
        None,
    )
    assert cli(*arguments, stdin=b"abce").status == 0
    assert cli(*arguments, "--per", "line", stdin=b"a\nb\nc").status == 2


@pytest.mark.parametrize(
    ("size", "separator", "text"),
    [(99, None, "a<|endoftext|>é"), (20, None, "a"), (15, "~", "a<|endoftext|>"), (99, "é", "a<|endoftext|>")],
)
def test_the_first_block(size, separator, text):
    [file] = bytes_inputs("a<|endoftext|>é<|endoftext|>b".encode(), "a.txt")
    assert first_block(file, size, ReadOptions(separator=separator)).text == text


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "cannot start"),
        ("import sys; sys.exit('no model')", "status 1. It said: no model"),
        ("import os; os.abort()", "crashed"),
        ("import time; time.sleep(60)", "timed out"),
        ("print('hello')", "did not print ids"),
    ],
)
def test_a_failing_program_exits_with_2(code, message, cli):
    command = shlex.join([sys.executable, "-S", "-c", code]) if code else "./no-such-program"
    done = cli(
        "agree", "-t", "bytes", "--command", command, "--timeout", 0.5 if "sleep" in command else 30, "--text", "a"
    )
    assert (done.status, message in done.err) == (2, True)


def test_a_checker_runs_in_its_own_folder_with_absolute_paths(cli, tmp_path, monkeypatch):
    (tmp_path / "tool").mkdir()
    (tmp_path / "my.model").write_text("minbpe v1\n\n0\n")
    (tmp_path / "tool/check.sh").write_text('echo "$X_MODEL" | cat - "$X_IDS" "$X_TEXT" > seen')
    monkeypatch.chdir(tmp_path)
    assert (
        cli("agree", "-t", "my.model", "--command", "sh tool/check.sh", "--env-prefix", "X", "--text", "ab").status == 0
    )
    assert (tmp_path / "tool/seen").read_text() == f"{tmp_path}/my.model\n97\n98\nab"


@pytest.mark.slow
def test_the_cpp_example_in_both_protocols(cli, shared, tmp_path):
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    source = (APP_FOLDER / "docs/examples/greedy_encoder.cpp").read_text()
    # The wrong one merges the rightmost of equal pairs first, which shows only in runs such as "   ".
    wrong = source.replace("insert({id, place})", "insert({id, -place})").replace(
        "begin());\n", "begin());\nplace = -place;\n"
    )
    builds = [
        subprocess.Popen(["g++", "-std=c++20", "-x", "c++", "-o", tmp_path / name, "-"], stdin=subprocess.PIPE)
        for name in ("right", "wrong")
    ]
    for build, code in zip(builds, (source, wrong), strict=True):
        build.communicate(code.encode())
    train(
        [SAMPLE_FOLDER / "prose.md", SAMPLE_FOLDER / "code.py"],
        tmp_path / "bpe",
        pattern="none",
        vocab_size=900,
        per="line",
    )
    model, novel = tmp_path / "bpe/merges.model", shared / "texts/botchan.txt"

    block = first_block(bytes_inputs(novel.read_bytes(), "novel")[0], 200_000, ReadOptions())
    expected = VectorizedEncoder(load(model)).encode([block.text]).ids.tolist()
    assert len(block.text.encode()) == 200_000 and len(expected) < 120_000
    assert ProgramSide(f"{tmp_path}/right {model}", 60).ids([block], [[]]) == [expected]

    def run(command, *more):
        return cli("agree", "-t", model, "--command", command, *more, "--json")

    assert run(tmp_path / "right", "--env-prefix", "FORGE_TOK", novel, "--bytes", 200_000).status == 0
    for done in (
        run(f"{tmp_path}/wrong {model}", "--text", "if a:\n   b"),
        run(tmp_path / "wrong", "--env-prefix", "FORGE_TOK", "--text", "if a:\n     b"),
    ):
        assert (done.status, set(done.json["first"]["minimal"])) == (1, {" "})
