"""The public functions give what the commands give, and take what a notebook has."""

import json
import subprocess
import sys
from html.parser import HTMLParser

import datasets
import numpy as np
import pandas as pd
import pytest
import tiktoken
import transformers

import tokenloupe
from sweeps import slow_except

RECORDS = [
    {"id": "a", "body": "The clock strikes twelve.", "language": "en"},
    {"id": "b", "body": "Die Uhr schlägt zwölf.", "language": "de"},
    {"id": "c", "body": "A pendulum swings. " * 20, "language": "en"},
]
MESSAGES = [{"role": "user", "content": "Hi <b>there</b>"}, {"role": "assistant", "content": "Hello"}]
TEMPLATE = "{% for m in messages %}[{{ m.role }}] {{ m.content }}\n{% endfor %}"
FORMS = {
    "frame": lambda: pd.DataFrame(RECORDS),
    "generator": lambda: (record for record in RECORDS),
    "dataset": lambda: datasets.Dataset.from_list(RECORDS),
}


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "corpus.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    return path


def as_json(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


def text_of(drawing):
    """What a browser would show, and the tags that it would find."""
    parser, texts, tags = HTMLParser(), [], set()
    parser.handle_data, parser.handle_starttag = texts.append, lambda tag, _: tags.add(tag)
    parser.feed(drawing._repr_html_())
    return "".join(texts), tags


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "keywords"),
    [
        ("count", "--by language", {"by": "language"}),
        ("count", "--add-special", {"add_special": True}),
        ("compare", "--by language --baseline en --price 2", {"by": "language", "baseline": "en", "price": 2}),
        ("chunk", "--size 20 --overlap 4", {"size": 20, "overlap": 4}),
    ],
)
def test_a_table_is_the_json_of_its_command(cli, corpus, name, flags, keywords):
    printed = cli(name, "-t", "gpt2", "-t", "t5", corpus, "--text-field", "body", *flags.split(), "--json").printed
    rows = printed if name == "chunk" else printed[0]
    table = getattr(tokenloupe, name)(["gpt2", "t5"], corpus, text_field="body", **keywords)
    assert list(table.columns) == list(rows[0])
    for ours, theirs in zip(as_json(table), rows, strict=True):
        ours.pop("encode_mb_per_second", None)
        assert ours == {key: pytest.approx(theirs[key]) if type(theirs[key]) is float else theirs[key] for key in ours}


@pytest.mark.parametrize("form", slow_except(FORMS, "frame"))
def test_python_objects_are_inputs(form, tmp_path):
    live = tiktoken.get_encoding("r50k_base")
    ids = [live.encode(record["body"]) for record in RECORDS]
    counts = tokenloupe.count(live, FORMS[form](), text_field="body", by="language")
    assert counts.set_index("group")["tokens"].to_dict() == {"en": len(ids[0] + ids[2]), "de": len(ids[1])}
    assert tokenloupe.compare(live, FORMS[form](), text_field="body")["tokens"].item() == sum(map(len, ids))
    chunks = tokenloupe.chunk(live, FORMS[form](), text_field="body", size=3, mode="trim")
    assert chunks[["id", "ids"]].to_numpy().tolist() == [[name, row[:3]] for name, row in zip("abc", ids, strict=True)]
    assert (
        tokenloupe.agree(live, "gpt2", FORMS[form]() if form != "generator" else ["a"] * 3, text_field="body").documents
        == 3
    )
    tokenloupe.export(live, FORMS[form](), tmp_path / "shards", text_field="body")
    assert [row.tolist() for row in tokenloupe.open_shards(tmp_path / "shards")] == [[*row, 50256] for row in ids]


@pytest.mark.slow
def test_the_other_answers_are_those_of_the_commands(cli, tmp_path):
    both = ["-t", "gpt2", "-t", "bert"]
    splits = tokenloupe.split(["gpt2", "bert"], text="Héllo", add_special=True)
    assert [each.to_json() for each in splits] == cli("split", *both, "--text", "Héllo", "--add-special", "--json").json
    found = tokenloupe.explain("gpt2", texts=["a", "unbelievable"], document=1, token=1)
    assert found.to_json() == cli("explain", "-t", "gpt2", "--text", "unbelievable", "--token", "1", "--json").json
    assert tokenloupe.decode("gpt2", "tensor([[15496, 995]])") == tokenloupe.decode("gpt2", np.array([15496, 995]))
    assert as_json(tokenloupe.list()) == cli("list", "--json").json
    (path := tmp_path / "chat.json").write_text(json.dumps(MESSAGES))
    assert as_json(tokenloupe.chat("smollm2", MESSAGES)) == cli("chat", "-t", "smollm2", path, "--json").json


def test_vocabularies(cli):
    names = ["sample-bpe", "sample-wordpiece"]
    found = tokenloupe.vocab(names, search="clock", audit=True, diff=True)
    printed = cli("vocab", "-t", names[0], "-t", names[1], "--search", "clock", "--audit", "--diff", "--json").json
    assert found.to_json() == printed
    assert as_json(found.overlaps) == printed["overlaps"] and as_json(found.added) == printed["diff"]["added"]
    own = found.matches.query("tokenizer == 'sample-bpe'").drop(columns="tokenizer")
    assert len(own) and as_json(own) == printed["tokenizers"][0]["matches"]
    assert found.tokens.groupby("tokenizer").size().tolist() == found.tokenizers["size"].tolist()
    assert list(tokenloupe.vocab("bytes", search="none such").matches.columns) == list(found.matches.columns)


@pytest.mark.slow
def test_chat_equals_transformers():
    live = transformers.AutoTokenizer.from_pretrained(tokenloupe.load("smollm2").source.path.parent)
    row = pd.DataFrame({"messages": [np.array(MESSAGES)]}).iloc[0]
    for template in (None, TEMPLATE):
        expected = live.apply_chat_template(MESSAGES, chat_template=template, return_dict=False)
        assert tokenloupe.chat(live, row, template=template)["ids"].item() == expected
    assert tokenloupe.agree("smollm2", live, ["Hello world"]).agree and tokenloupe.agree(live, live.encode, "Hi").agree


@pytest.mark.slow
def test_conversations_as_pandas_holds_them():
    messages = [MESSAGES[0] | {"name": "x"}, MESSAGES[1]]
    template = "{% for m in messages %}{% if m.name %}[{{ m.name }}]{% endif %}{% endfor %}"
    for given in (pd.DataFrame(messages), pd.Series(messages)):
        assert tokenloupe.chat("gpt2", given, template=template)["text"].item() == "[x]"
    table = tokenloupe.chat(["smollm2", "gpt2"], MESSAGES)
    assert "left out: gpt2" in table.attrs["notes"][0]
    for given in ([np.array(MESSAGES)], [tuple(MESSAGES)]):
        assert tokenloupe.count("smollm2", given)["tokens"].item() == table["tokens"].item()


def test_calls_of_the_first_release():
    assert tokenloupe.agree("gpt2", "bytes", pd.Series(["hello"])).first.id == "0"
    assert next(tokenloupe.Chunker("bytes", 5, add_eos=None).chunks("a")).ids == [97]


def test_training_is_scored_named_and_repeated(cli, tmp_path):
    prose = tokenloupe.workspace.paths.SAMPLE_FOLDER / "prose.md"
    trained = tokenloupe.train(prose, name="mine", vocab_size=400, held_out=0.2, sweep=[300], per="paragraph")
    flags = ["--vocab-size", "400", "--held-out", "0.2", "--sweep", "300", "--per", "paragraph", "--json"]
    printed = cli("train", prose, "--out", tmp_path / "a", *flags).json
    assert trained.held_out.to_dict("records") == printed["held_out"] and len(trained.held_out) == 2
    again = tokenloupe.train(out=tmp_path / "b", repeat=tmp_path / "a")
    assert again.source.data == trained.source.data == tokenloupe.load("mine").source.data


def test_dolma_settings(corpus, tmp_path):
    words = ["--documents", corpus, "--destination", tmp_path / "out", "--fields.text_field_name", "body"]
    words += ["--tokenizer.name_or_path", "gpt2", "--tokenizer.eos_token_id", 50256]
    assert tokenloupe.tokens([*words, "--dryrun"])["tokenizer"]["eos_token_id"] == 50256
    assert not (tmp_path / "out").exists() and tokenloupe.tokens(words)["documents"] == 3


def test_results_draw_themselves_and_text_stays_text():
    hostile = "<img src=x> $a$"
    shown, tags = text_of(tokenloupe.split(["gpt2", "bytes"], text=hostile))
    assert shown.count(hostile) == 2 and "gpt2" in shown and "img" not in tags
    table = tokenloupe.chat("gpt2", text=hostile, template=TEMPLATE)
    shown, tags = text_of(table)
    assert f"[user] {hostile}" in shown and "img" not in tags and "table" in text_of(table[["tokens"]])[1]
    for name in ("gpt2", "t5", "bert"):
        found = tokenloupe.explain(name, text="unbelievably<img>", token=1)
        shown, tags = text_of(found)
        assert found.reason in shown and found.piece.strip() in shown and "img" not in tags


def test_notes_are_logged_and_kept_with_keywords(caplog):
    table = tokenloupe.count("bert", [{"text": "a"}, {"text": 3}, {"other": "b"}], skip_bad=True)
    assert table.attrs["notes"] == caplog.messages
    assert any("Skipped" in note for note in caplog.messages) and "add_special=True includes" in caplog.text


def test_progress(corpus, capsys):
    seen = []
    tokenloupe.count("bytes", corpus, text_field="body", progress=lambda *now: seen.append(now))
    assert seen[-1][0] == "Reading" and seen[-1][2] == corpus.stat().st_size and not capsys.readouterr().err
    tokenloupe.count("bytes", texts=["a" * 100_000] * 3, progress=lambda *now: seen.append(now))
    assert seen[-1] == ("Reading", 300_000, 0)
    tokenloupe.count("bytes", corpus, text_field="body", progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: tokenloupe.count("gpt2", "Hello world"), "texts="),
        (lambda: tokenloupe.count([], texts="a"), "at least one tokenizer"),
        (lambda: tokenloupe.count(pd.DataFrame(RECORDS), "gpt2"), "DataFrame"),
        (lambda: tokenloupe.count("gpt2", pd.DataFrame({"a": ["x y"], "b": ["z w"]})), "with text_field"),
        (lambda: tokenloupe.chunk("gpt2", texts="a"), "Give size=, or name a model with fit="),
        (lambda: tokenloupe.Chunker("gpt2", "8"), "size is '8'"),
        (lambda: tokenloupe.split("gpt2", text=["a"]), "one string"),
        (lambda: tokenloupe.agree("gpt2", "bytes", RECORDS), "Text 0 is a dict"),
        (lambda: tokenloupe.decode("gpt2", b"15496 995"), "not bytes"),
        (lambda: tokenloupe.chat("smollm2", "What time is it?"), "text="),
        (lambda: tokenloupe.agree("gpt2"), "one other side"),
        (lambda: tokenloupe.chat("smollm2", [{"role": "user", "content": object()}]), "holds a"),
        (lambda: tokenloupe.export("gpt2", texts="a"), "out= is missing"),
        (lambda: tokenloupe.train(texts="a"), "Give either out= or name="),
        (lambda: list(tokenloupe.read_documents([{"text": None}])), "skip_bad=True"),
    ],
)
def test_a_wrong_call_says_what_to_do(call, complaint):
    with pytest.raises((tokenloupe.InputError, TypeError), match=complaint):
        call()


@pytest.mark.parametrize("code", ["import tokenloupe", "import tokenloupe.cli"])
def test_starting_imports_nothing_slow(code):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}, sys; print(*sys.modules)"], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "streamlit", "tiktoken"} & set(loaded)
