import json

import pytest

import tokenloupe
from tokenloupe.shards.export import task

CODE = "if x:\n  y = {1}"
FIRST = "line 2 (id 'd1'): at line 2, column 7 of its text, '{' became an unknown token."
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"


@pytest.fixture
def corpus(tmp_path):
    texts = ["Plain words.", CODE, "More plain words.", "A bell\x04 rings."] * 50
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"id": f"d{n}", "text": text}) + "\n" for n, text in enumerate(texts)))
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["count", "--json"],
        ["count", "--add-special"],
        ["chunk", "--size", 6],
        ["chunk", "--size", 60, "--prefix", "{passage} "],
        ["chunk", "--size", 6, "--mode", "window"],
        ["export", "--out", "OUT"],
        ["export", "--out", "OUT", "--sequence-length", 16, "--pack", "concatenate"],
    ],
    ids=str,
)
def test_every_command_counts_the_documents_and_names_the_first(cli, corpus, tmp_path, command):
    def run(name):
        return cli(*(tmp_path / name if each == "OUT" else each for each in command), "-t", name, corpus)

    assert f"t5 loses text in 100 documents. The first is {corpus}, {FIRST}" in run("t5").err
    assert "smollm2 loses text in 50 documents" in (said := run("smollm2").err)
    assert r"column 7 of its text, '\x04' vanished" in said
    assert "loses" not in (lossless := run("gpt2")).err
    assert lossless.status == 0


def test_chunk_checks_every_tokenizer(cli, corpus):
    said = cli("chunk", "-t", "gpt2", "-t", "t5", "--size", 20, corpus).err
    assert "t5 loses text in 100 documents" in said
    assert "gpt2" not in said


@pytest.mark.slow
def test_agree_and_explain(cli, corpus, caplog):
    agreed = cli("agree", "-t", "t5", "-t", "t5", corpus)
    assert agreed.status == 0
    assert f"t5 loses text in 100 documents. The first is {corpus}, {FIRST}" in agreed.err
    assert "loses" not in cli("agree", "-t", "t5", "-t", "t5").err
    assert "2 bytes of the text became unknown" in cli("explain", "-t", "t5", "--text", CODE).err
    tokenloupe.explain("t5", text=CODE)
    tokenloupe.agree("t5", "t5", [CODE])
    assert "2 bytes of the text became unknown" in caplog.text
    assert "t5 loses text in 1 document" in caplog.text


def test_dolmas_command(cli, corpus, tmp_path):
    settings = ["--tokenizer.name_or_path", "t5", "--tokenizer.eos_token_id", 1, "--destination", tmp_path / "out"]
    assert "t5 loses text in 100 documents" in cli("tokens", "--documents", corpus, *settings).err


def test_a_resumed_export_counts_each_document_once(corpus, tmp_path, monkeypatch, as_first_released):
    def export(name):
        tokenloupe.export("t5", corpus, tmp_path / name, max_size=400)
        return json.loads((tmp_path / name / "manifest.json").read_text())["notes"]

    whole, write_shards = export("whole"), task._write_shards
    assert any("loses text in 100 documents" in note for note in whole)

    def stopping(*arguments):
        for number, _ in enumerate(write_shards(*arguments)):
            if number == 3:
                raise KeyboardInterrupt
            yield

    with monkeypatch.context() as patch:
        patch.setattr(task, "_write_shards", stopping)
        for name in ("resumed", "resumed", "older"):
            with pytest.raises(KeyboardInterrupt):
                export(name)
    assert export("resumed") == whole

    [saved] = (tmp_path / "older").rglob("*checkpoint*")
    as_first_released(saved)
    assert any("leaves out the documents that an earlier release wrote" in note for note in export("older"))


def test_conversations(cli, tmp_path):
    (template := tmp_path / "template.jinja").write_text(TEMPLATE)
    chats = [{"messages": [{"role": "user", "content": text}]} for text in ("Hello", CODE, CODE)]
    (path := tmp_path / "chats.jsonl").write_text("".join(json.dumps(chat) + "\n" for chat in chats))
    (one := tmp_path / "chat.json").write_text(json.dumps(chats[1]))
    for options, whole in (([], "a message"), (["--template", template], "its prompt")):
        said = cli("count", "-t", "t5", path, *options).err
        assert f"t5 loses text in 2 conversations. The first is {path}, line 2" in said
        assert f"line 2, column 7 of {whole}, '{{' became" in said
    shown = cli("chat", "-t", "t5", "--template", template, one)
    assert "line 2, column 7 of the prompt, '{' became" in shown.out + shown.err


def test_training_reports_what_the_new_tokenizer_loses(cli, tmp_path):
    lines = [f"the tide number {n} comes in and goes out" for n in range(400)]
    (path := tmp_path / "text.txt").write_text("\n".join([*lines, "a lone Ж stands here"]))
    common = ["train", path, "--per", "line", "--vocab-size", 300]
    said = cli(*common, "--model", "sp-unigram", "--character-coverage", 0.99, "--out", tmp_path / "a").err
    assert "The new tokenizer loses text in" in said
    assert "became an unknown token" in said
    assert "loses" not in cli(*common, "--model", "bpe", "--out", tmp_path / "b").err


def test_python_logs_it_and_keeps_it_with_the_table(caplog):
    for table in (tokenloupe.count("t5", texts=[CODE]), tokenloupe.chunk("t5", texts=[CODE], size=50)):
        assert any("t5 loses text in 1 document." in note for note in table.attrs["notes"])
    assert caplog.text.count("t5 loses text in 1 document.") == 2
