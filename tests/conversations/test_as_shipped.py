"""Conversations as data sets store them, and templates where models keep them."""

import json
import random

import pandas
import pyarrow
import pyarrow.parquet
import pytest

import tokenloupe
from conversations.examples import ARGUMENTS, PLAIN, STOCK, TOOLS, say, stock, tool, with_call
from gguf_samples import WRITER
from tokenloupe import InputError
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.cost import Chat

RECORDS = [
    {"messages": with_call(ARGUMENTS), "tools": TOOLS},
    {"messages": with_call({"ship": "Fram"}), "tools": [tool(ship={"type": "string", "enum": ["Fram"]})]},
    {"messages": PLAIN, "chat_template_kwargs": {"enable_thinking": False}},
    {"messages": PLAIN, "chat_template_kwargs": {"reasoning_effort": "very high"}},
]
NO_THINKING = "<think>\n\n</think>\n\n"


def write_lines(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


@pytest.mark.parametrize("name", ["llama3_1", "gptoss", "qwen3", "qwen3_coder", "deepseekv3"])
def test_every_way_to_store_a_conversation_gives_one_count(name, tmp_path, tokenizer):
    def count(inputs):
        return tokenloupe.count(tokenizer("smollm2"), inputs, template=STOCK[name])["tokens"].sum()

    chat = Chat(tokenizer("smollm2"), stock(name))
    expected = sum(
        chat.count(Conversation(r["messages"], r.get("tools"), r.get("chat_template_kwargs", {}))) for r in RECORDS
    )
    table = pyarrow.Table.from_struct_array(pyarrow.array(RECORDS))
    pyarrow.parquet.write_table(table, tmp_path / "chats.parquet")
    strings = [{key: value if key == "messages" else json.dumps(value) for key, value in r.items()} for r in RECORDS]
    assert count(write_lines(tmp_path / "plain.jsonl", RECORDS)) == expected
    assert count(tmp_path / "chats.parquet") == expected
    assert count(write_lines(tmp_path / "filled.jsonl", table.to_pylist())) == expected
    assert count(write_lines(tmp_path / "strings.jsonl", strings)) == expected
    assert count(pandas.DataFrame(table.to_pylist())) == expected
    assert (
        sum(tokenloupe.chat(chat.tokenizer, row, template=STOCK[name])["tokens"][0] for row in table.to_pylist())
        == expected
    )


def test_a_null_that_is_meant_stays_and_a_guess_is_told(tokenizer):
    chat, meant = Chat(tokenizer("smollm2"), stock("qwen3")), with_call({"port": None}, None)
    cost = chat.cost(Conversation.of(meant, [tool(port={"type": "string", "default": None})]))
    assert '{"port": null}' in cost.split.text and '"default": null' in cost.split.text and not cost.warnings
    cost = chat.cost(Conversation.of(pyarrow.array(meant).to_pylist()))
    assert "null" not in cost.split.text and "read as absent" in cost.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"messages": PLAIN, "tools": "[{"}, "'tools', line 1"),
        ({"messages": PLAIN, "tools": [1]}, "list of definitions"),
        ({"messages": with_call("{broken")}, "arguments in message 2"),
        ({"messages": [say("assistant", "", tool_calls=[1])]}, "of message 1 must be a list of calls"),
        ({"messages": PLAIN, "chat_template_kwargs": [1]}, "must be an object"),
        ({"messages": PLAIN, "chat_template_kwargs": {"messages": []}}, "is set from the conversation"),
    ],
)
def test_a_bad_record_is_named(record, message, cli, tmp_path):
    path = write_lines(tmp_path / "chats.jsonl", [{"messages": PLAIN}, record])
    result = cli("count", "-t", "smollm2", "--template", STOCK["llama3_1"], path)
    assert result.status and "line 2" in result.err and message in result.err


@pytest.mark.slow
def test_template_arguments_in_every_face(cli, tmp_path):
    common = ["-t", "smollm2", "--template", STOCK["qwen3"], "--template-arg", "enable_thinking=false", "--json"]
    [row] = cli("chat", "--text", "Hi", *common).json
    assert row["text"].endswith(NO_THINKING) and not row["warnings"]
    records, off = [{"messages": [say("user", "Hi")]}], {"enable_thinking": False}
    assert cli("count", write_lines(tmp_path / "a.jsonl", records), *common).json[0]["tokens"] == row["tokens"]
    assert (
        tokenloupe.count("smollm2", records, template=STOCK["qwen3"], template_args=off)["tokens"][0] == row["tokens"]
    )
    assert tokenloupe.chat("smollm2", text="Hi", template=STOCK["qwen3"], template_args=off)["text"][0] == row["text"]
    own = records[0] | {"chat_template_kwargs": {"enable_thinking": True}}
    [row] = cli("chat", write_lines(tmp_path / "own.json", [own]), *common).json
    assert not row["text"].endswith(NO_THINKING) and "conversation's own" in row["warnings"][0]


@pytest.mark.parametrize(
    ("typed", "value"),
    [("low", "low"), ('"1"', "1"), ("[1, null]", [1, None]), ("a=b", "a=b"), ("", ""), ("NaN", "NaN")],
)
def test_a_value_is_json_or_else_text(typed, value, cli):
    result = cli("chat", "-t", "bytes", "--text=", "--template={{ x | tojson }}", f"--template-arg=x={typed}", "--json")
    assert json.loads(result.json[0]["text"]) == value


def test_a_template_argument_that_cannot_work_is_told(cli, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"messages": PLAIN}] * 2)
    count = ["count", "-t", "smollm2", path, "--template", STOCK["qwen3"], "--template-arg"]
    assert "in 2 conversations: The template argument 'think' changes nothing" in cli(*count, "think=false").err
    assert "is the text 'False'" in cli(*count, "enable_thinking=False").err
    assert "has no value" in cli(*count, "enable_thinking").err
    with pytest.raises(InputError, match="template_args must be a dict"):
        tokenloupe.chat("smollm2", text="Hi", template_args="a=1")


NAMED = [{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "tools"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "with_tools"),
    [
        ({"chat_template.json": {"chat_template": "plain"}}, "plain"),
        ({"tokenizer_config.json": {"chat_template": NAMED}, "chat_template.json": {"chat_template": "no"}}, "tools"),
        ({"tokenizer_config.json": {"chat_template": "no"}, "chat_template.jinja": "plain"}, "plain"),
        ({"chat_template.jinja": "plain", "additional_chat_templates/tool_use.jinja": "tools"}, "tools"),
    ],
)
def test_templates_are_found_and_kept_in_an_export(files, with_tools, tokenizer, tmp_path):
    (model := tmp_path / "model/additional_chat_templates").mkdir(parents=True)
    (model.parent / "tokenizer.json").write_bytes(tokenizer("smollm2").source.data)
    for name, content in files.items():
        (model.parent / name).write_text(content if isinstance(content, str) else json.dumps(content))
    tokenloupe.export(model.parent, texts=["Hi"], out=tmp_path / "shards")
    for folder in (model.parent, tmp_path / "shards/tokenizer"):
        chat = Chat(tokenloupe.load(folder))
        assert [chat.prompt(Conversation(PLAIN, tools)).text for tools in (None, TOOLS)] == ["plain", with_tools]


def test_a_gguf_files_templates_are_used(tmp_path):
    vocabulary = {"model": "gpt2", "pre": "llama-bpe", "tokens": ["a", "b", "ab"], "merges": ["a b"]}
    templates = {"tokenizer.chat_template": "a", "tokenizer.chat_template.tool_use": "bab"}
    (tmp_path / "model.gguf").write_bytes(WRITER["gguf_bytes"](vocabulary | templates))
    assert [tokenloupe.chat(tmp_path, PLAIN, tools=tools)["ids"][0] for tools in (None, TOOLS)] == [[0], [1, 2]]


def test_a_warning_comes_whenever_transformers_differs(tokenizer):
    from transformers import AutoTokenizer

    reference = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    chat, draw, differed = Chat(tokenizer("smollm2")), random.Random(15), 0
    pieces = [" ", "  ", "\n", "\t", "1", "23", "x", "=", "'s", ".", "é"]
    for text in ["x =  1", *("".join(draw.choices(pieces, k=6)) for _ in range(80))]:
        cost = chat.cost(Conversation([say("user", text)]))
        if cost.split.ids.tolist() != reference.encode(cost.split.text):
            differed += 1
            assert "drops the Digits step" in cost.warnings[-1], text
    assert differed and not chat.cost(Conversation([say("user", "x = 1")])).warnings
