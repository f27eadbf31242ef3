"""Fine-tuning records of every shape, from every kind of input."""

import json
import random

import datasets
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from trl.data_utils import maybe_convert_to_chatml, maybe_extract_prompt

import tokenloupe
from tokenloupe.conversations.examples import as_example, example_in
from tokenloupe.conversations.nulls import without_filler
from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import named_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def turn(speaker, value, **more):
    return {"from": speaker, "value": value, **more}


RULES, ASK = said("system", "Be brief."), said("user", "When is high water?")
GOOD, POOR = said("assistant", "At six."), said("assistant", "No idea.")
Q, A, B = ASK["content"], GOOD["content"], POOR["content"]
TIDE = {"name": "tide", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}
CALL = {"name": "tide", "arguments": {"port": "Leith"}}
CALLS = [{"type": "function", "function": CALL}]
TOOLS = [{"type": "function", "function": TIDE}]
SHAREGPT = [turn("human", Q), turn("gpt", A)]
PLAIN, PROMPTED, PAIR = ([ASK, GOOD], 0, None), ([ASK, GOOD], 1, None), ([ASK, GOOD], 1, [ASK, POOR])

# Each record, with its messages, how many of them are the prompt, and the rejected side.
SHAPES = {
    "messages": ({"messages": [ASK, GOOD]}, PLAIN),
    "system beside messages": ({"system": "Be brief.", "messages": [ASK, GOOD]}, ([RULES, ASK, GOOD], 0, None)),
    "sharegpt": ({"conversations": SHAREGPT}, PLAIN),
    "sharegpt with roles": ({"conversation": [ASK, GOOD]}, PLAIN),
    "sharegpt with a copy": ({"conversations": SHAREGPT, "instruction": Q, "response": A}, PLAIN),
    "weights": (
        {"conversations": [turn("human", Q), turn("gpt", B, weight=0.0), turn("human", Q), turn("gpt", A, train=True)]},
        ([ASK, POOR | {"weight": 0}, ASK, GOOD | {"weight": 1}], 0, None),
    ),
    "alpaca": ({"instruction": Q, "input": "", "output": A}, PROMPTED),
    "alpaca in full": (
        {"instruction": "Answer.", "input": Q, "output": A, "system": "Be brief.", "history": [[Q, B]]},
        ([RULES, ASK, POOR, said("user", f"Answer.\n{Q}"), GOOD], 4, None),
    ),
    "alpaca with only an input": ({"instruction": "", "input": Q, "output": A}, PROMPTED),
    "completion": ({"prompt": Q, "completion": A}, PROMPTED),
    "empty completion": ({"prompt": Q, "completion": ""}, ([ASK, said("assistant", "")], 1, None)),
    "completion as messages": ({"prompt": [RULES, ASK], "completion": [GOOD]}, ([RULES, ASK, GOOD], 2, None)),
    "pair": ({"prompt": [ASK], "chosen": [GOOD], "rejected": [POOR]}, PAIR),
    "pair of strings": ({"prompt": Q, "chosen": A, "rejected": B}, PAIR),
    "implicit pair": ({"chosen": [ASK, GOOD], "rejected": [ASK, POOR]}, PAIR),
    "pair that repeats its prompt": ({"prompt": [ASK], "chosen": [ASK, GOOD], "rejected": [ASK, POOR]}, PAIR),
    "ultrafeedback": ({"prompt": Q, "chosen": [ASK, GOOD], "rejected": [ASK, POOR], "messages": [ASK, GOOD]}, PAIR),
    "sharegpt pair": ({"conversations": SHAREGPT[:1], "chosen": turn("gpt", A), "rejected": turn("gpt", B)}, PAIR),
    "alpaca pair": ({"instruction": Q, "input": "", "chosen": A, "rejected": B}, PAIR),
    "orca pair": ({"system": "", "question": Q, "chosen": A, "rejected": B}, PAIR),
    "openai pair": ({"input": {"messages": [ASK]}, "preferred_output": [GOOD], "non_preferred_output": [POOR]}, PAIR),
    "transcripts": (
        {"chosen": f"\n\nHuman: {Q}\n\nAssistant: {A}", "rejected": f"\n\nHuman: {Q}\n\nAssistant: {B}"},
        PAIR,
    ),
}


def outline(example):
    return example.conversation.messages, example.prompt_messages, example.rejected and example.rejected.messages


def examples_of(given, **options):
    reading = Reading(named_inputs(given), ReadOptions(chat=True, **options))
    return [outline(example_in(each)) for each in reading.documents()], "\n".join(reading.notes)


def write_lines(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def in_cells(records):
    return pd.DataFrame([{k: v if isinstance(v, str) else json.dumps(v) for k, v in each.items()} for each in records])


WRITERS = {
    "a.jsonl": write_lines,
    "no-suffix": write_lines,
    "a.json": lambda path, records: path.write_text(json.dumps(records, indent=1)),
    "wrapped.json": lambda path, records: path.write_text(json.dumps({"version": 1, "data": records})),
    "columns.json": lambda path, records: pd.DataFrame(records).to_json(path),
    "a.parquet": lambda path, records: parquet.write_table(pa.Table.from_pylist(records), path),
    "a.arrow": lambda path, records: feather.write_feather(pa.Table.from_pylist(records), path),
    "a.csv": lambda path, records: in_cells(records).to_csv(path, index=False),
    "a.tsv": lambda path, records: in_cells(records).to_csv(path, index=False, sep="\t"),
    "reprs.csv": lambda path, records: pd.DataFrame(records).to_csv(path),
    "a.xlsx": lambda path, records: in_cells(records).to_excel(path, index=False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_reads_alike_from_every_input(shape, tmp_path):
    record, expected = SHAPES[shape]
    assert outline(as_example(record, "it")) == outline(as_example([record], "it")) == expected
    records = [record] * 3
    for name, write in WRITERS.items():
        write(tmp_path / name, records)
        found, notes = examples_of(tmp_path / name)
        assert found == [expected] * 3 and "read as " in notes, name
    (tmp_path / "one.json").write_text(json.dumps(record, indent=1))
    assert examples_of(tmp_path / "one.json")[0] == [expected]
    data = datasets.Dataset.from_list(records)
    for given in (records, pd.DataFrame(records), data, data.to_pandas()):
        assert examples_of(given)[0] == [expected] * 3


@pytest.mark.parametrize("messages", [[ASK, GOOD], SHAREGPT])
def test_bare_lists_of_messages(messages, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(messages, indent=1))
    (tmp_path / "two.json").write_text(json.dumps([messages] * 2))
    assert examples_of(tmp_path / "one.json")[0] == [PLAIN]
    for given in (tmp_path / "two.json", write_lines(tmp_path / "two.jsonl", [messages] * 2), [messages] * 2):
        assert examples_of(given)[0] == [PLAIN] * 2
    (tmp_path / "broken.jsonl").write_text(f"{json.dumps(messages)}\n[{{\n{json.dumps(messages)}\n")
    assert examples_of(tmp_path / "broken.jsonl", skip_bad=True)[0] == [PLAIN] * 2


@pytest.mark.parametrize(
    "record",
    [
        {
            "messages": [ASK, said("assistant", None, function_call=CALL), said("function", "6"), GOOD],
            "functions": [TIDE],
        },
        {
            "conversations": [
                turn("human", Q),
                turn("function_call", json.dumps(CALL)),
                turn("observation", "6"),
                SHAREGPT[1],
            ],
            "tools": json.dumps([TIDE]),
        },
        {
            "input": {"messages": [ASK, said("assistant", None, tool_calls=CALLS), said("tool", "6")], "tools": TOOLS},
            "preferred_output": [GOOD],
            "non_preferred_output": [POOR],
        },
    ],
)
def test_calls_and_tools_take_one_form(record):
    for conversation in as_example(record, "it").conversations:
        assert [each["role"] for each in conversation.messages] == ["user", "assistant", "tool", "assistant"]
        assert conversation.messages[1]["tool_calls"] == CALLS and conversation.tools == TOOLS


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Hello"}, "no known shape"),
        ("Hello", "has no fields"),
        ({"prompt": Q}, "a prompt but no reply"),
        ({"prompt": Q, "completion": None}, "a prompt but no reply"),
        ({"output": A}, "a reply but no prompt"),
        ({"prompt": Q, "completion": 7}, "neither a string nor messages"),
        ({"prompt": Q, "completion": A, "output": B}, "could each be the reply"),
        ({"prompt": Q, "completion": B, "label": False}, "a reply to avoid"),
        ({"prompt": [ASK], "completion": [ASK, GOOD]}, "repeats its prompt"),
        ({"prompt": Q, "chosen": A}, "needs both"),
        ({"prompt": Q, "chosen": A, "completion": A, "rejected": []}, "rejected reply must be a list"),
        ({"messages": [ASK, GOOD], "chosen": [GOOD], "rejected": None}, "needs both"),
        ({"chosen": A, "rejected": B}, "no prompt"),
        ({"chosen": [GOOD], "rejected": [POOR]}, "no prompt"),
        ({"prompt": "Why?", "chosen": [ASK, GOOD], "rejected": [ASK, POOR]}, "prompt differs"),
        ({"messages": []}, "list of messages"),
        ({"messages": "Hello"}, "should be JSON"),
        ({"messages": [ASK], "completion": A}, "not among them"),
        ({"messages": [ASK, GOOD], "conversations": SHAREGPT}, "could each be the messages"),
        ({"messages": [RULES, ASK, GOOD], "system": "Ramble."}, "system message that differs"),
        ({"messages": [ASK, GOOD | {"weight": 0.5}]}, "only 0 or 1"),
        ({"messages": [ASK, GOOD | {"train_detail": [{"train": True}]}]}, "not supported"),
        ({"messages": [ASK, {"role": "assistant", "text": A}]}, 'message 2: it has no "content"'),
        ({"conversations": [turn("narrator", Q)]}, "no known role"),
        ({"conversations": [turn("function_call", "tide(Leith)")]}, "should be JSON"),
        ({"instruction": Q, "output": A, "history": [[Q]]}, "list of exchanges"),
    ],
)
def test_a_malformed_record_is_named_or_counted(record, cause, tmp_path):
    path = write_lines(tmp_path / "data.jsonl", [{"messages": [ASK, GOOD]}, record, {"prompt": Q, "completion": A}])
    with pytest.raises(InputError, match=f"data.jsonl, line 2: .*{cause}"):
        tokenloupe.count("sample-bpe", path, chat=True)
    skipped = tokenloupe.count("sample-bpe", path, chat=True, skip_bad=True)
    assert skipped["documents"][0] == 2 and "Skipped 1 bad record" in "".join(skipped.attrs["notes"])


@pytest.mark.parametrize("record", [{"prompt": Q}, {"prompt": Q, "completion": 7}])
def test_a_record_is_named_in_json_of_one_line(record, cli, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"prompt": Q, "completion": A}] * 2 + [record]))
    refused = cli("count", "-t", "sample-bpe", tmp_path / "a.json", "--chat")
    assert refused.status == 2 and "a.json, line 1: Record 3 of that line." in refused.err


@pytest.mark.parametrize("reply", ['{"from": "Leith", "value": 6}', '[{"role": "pilot", "content": "Hi"}]'])
def test_a_reply_in_json_stays_text(reply):
    assert as_example({"prompt": Q, "completion": reply}, "it").conversation.messages[1]["content"] == reply


def test_tools_beside_messages_stay_as_transformers_would_get_them():
    assert as_example({"messages": [ASK, GOOD], "tools": [TIDE]}, "it").conversation.tools == [TIDE]


def test_what_is_left_out_or_unknown_is_said(tmp_path):
    records = [{"instruction": Q, "response": A}] * 60 + [{"instruction": Q, "context": "Leith", "response": A}]
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    for given in (records, tmp_path / "a.parquet"):
        assert "left out: 'context'" in examples_of(given)[1]
    assert "'context'" in as_example(records[-1], "it").conversation.guesses[0]
    table = tokenloupe.count("smollm2", [{"messages": [ASK, said("critic", B), GOOD]}], chat=True)
    assert "The role 'critic' is unknown" in "".join(table.attrs["notes"])


def test_text_field_names_the_messages(tmp_path):
    records = [{"data": {"turns": SHAREGPT}, "prompt": Q, "completion": B}] * 2
    for name in ("a.jsonl", "a.json", "a.parquet"):
        WRITERS[name](tmp_path / name, records)
        assert examples_of(tmp_path / name, text_field="data.turns")[0] == [PLAIN] * 2
    assert examples_of([SHAPES["ultrafeedback"][0]], text_field="chosen")[0] == [PLAIN]


def test_chat_needs_records(tmp_path):
    (tmp_path / "README.md").write_text("About this data.")
    write_lines(tmp_path / "a.jsonl", [{"messages": [ASK, GOOD]}])
    found, notes = examples_of(tmp_path)
    assert found == [PLAIN] and "README.md: passed over" in notes
    with pytest.raises(InputError, match="--chat needs records"):
        examples_of(tmp_path / "README.md")


@pytest.mark.parametrize("shape", ["system beside messages", "sharegpt", "alpaca", "completion", "ultrafeedback"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_without_the_flag_it_is_named(shape, name, cli, tmp_path):
    WRITERS[name](tmp_path / name, [SHAPES[shape][0]] * 2)
    assert "--chat" in cli("count", "-t", "sample-bpe", tmp_path / name).err


def test_a_text_beside_an_example_is_still_plain_text(cli, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"instruction": Q, "output": A, "text": "Hello world"}])
    result = cli("count", "-t", "gpt2", path, "--json")
    assert result.json[0]["tokens"] == 2 and "--chat" in result.err
    assert "--chat" not in cli("count", "-t", "gpt2", write_lines(path, [{"text": Q, "label": 1, "prompt": Q}])).err


@pytest.mark.slow
def test_a_pair_counts_its_prompt_once_and_is_judged_by_the_longer(cli, tokenizer, tmp_path):
    smol = tokenizer("smollm2")

    def tokens(*messages):
        return int(tokenloupe.chat(smol, list(messages), generation_prompt=False)["tokens"][0])

    long = said("assistant", "At six, or a little after.")
    path = write_lines(tmp_path / "a.jsonl", [SHAPES["pair"][0], {"messages": [ASK, long]}, {"messages": [ASK]}])
    sides = tokens(ASK, GOOD), tokens(ASK, POOR)
    prompt = int(tokenloupe.chat(smol, [ASK])["tokens"][0])
    count = ["count", "-t", "smollm2", path, "--chat", "--json"]
    rows = cli(*count, "--each").json
    assert [row["tokens"] for row in rows] == [sum(sides) - prompt, tokens(ASK, long), tokens(ASK)]
    assert (rows[0]["chosen_tokens"], rows[0]["rejected_tokens"]) == sides and rows[1]["chosen_tokens"] is None
    assert cli(*count).json[0]["tokens"] == sum(row["tokens"] for row in rows)
    assert cli(*count, "--over", max(sides)).json == cli(*count, "--longest", 1).json == rows[1:2]
    assert f"{sides[0]} / {sides[1]}" in cli(*count[:-1], "--each").out
    assert tokenloupe.count(smol, path, chat=True, each=True)["rejected_tokens"][0] == sides[1]


@pytest.mark.slow
@pytest.mark.parametrize("are_pairs", [False, True])
def test_totals_are_those_of_an_export(are_pairs, tmp_path):
    records = [record for record, (*_, rejected) in SHAPES.values() if bool(rejected) == are_pairs]
    tokenloupe.export("smollm2", records, out=tmp_path, chat=True, format="parquet")
    manifest, counts = (
        json.loads((tmp_path / "manifest.json").read_text()),
        tokenloupe.count("smollm2", records, chat=True),
    )
    assert (counts["documents"][0], counts["tokens"][0]) == (manifest["documents"], manifest["tokens"])


def test_a_pair_without_a_template_says_that_its_prompt_counts_twice():
    counts, encode = tokenloupe.count("gpt2", [SHAPES["pair"][0]], chat=True), tokenloupe.load("gpt2").encode
    assert counts["tokens"][0] == sum(len(encode(text)) for text in (Q, A, Q, B))
    assert "counted on both sides" in "".join(counts.attrs["notes"])


def test_random_pairs_and_sharegpt_agree_with_trl():
    rng = random.Random(17)
    words = ["tide", "moon", "港", "{x}", "6:10", "é"]

    def text():
        return " ".join(rng.choices(words, k=rng.randint(1, 4)))

    for _ in range(200):
        prompt = [said(("user", "assistant")[place % 2], text()) for place in range(rng.choice([1, 3, 5]))]
        pair = {side: [*prompt, said("assistant", text() + side)] for side in ("chosen", "rejected")}
        pair |= rng.choice([{}, {"prompt": prompt[0]["content"]}])
        theirs = maybe_extract_prompt(pair)
        start = theirs["prompt"]
        assert outline(as_example(pair, "it")) == (start + theirs["chosen"], len(start), start + theirs["rejected"])

        start = text()
        pair = {side: f"{start} {side} {text()}" for side in ("chosen", "rejected")}
        theirs, (chosen, _, rejected) = maybe_extract_prompt(pair), outline(as_example(pair, "it"))
        assert [each["content"] for each in (*chosen, rejected[1])] == list(theirs.values())

        record = {"conversations": [turn(each["role"], each["content"]) for each in prompt]}
        assert as_example(record, "it").conversation.messages == maybe_convert_to_chatml(record)["messages"]


@pytest.mark.parametrize(
    ("chosen", "rejected", "prompt"),
    [("The sky is blue.", "The sky is black.", "The sky is"), ("天空是蓝色的", "天空是绿色的", "天空是")],
)
def test_a_shared_start_does_not_end_inside_a_word(chosen, rejected, prompt):
    assert as_example({"chosen": chosen, "rejected": rejected}, "it").conversation.messages[0]["content"] == prompt


def test_damaged_records_give_an_example_or_an_input_error():
    rng, refused = random.Random(3), 0
    junk = [None, "", "x", 0, 1.5, True, [], {}, [[]], [{}], [None], {"messages": 1}, [ASK], GOOD, '[{"role": ']
    names = ["messages", "prompt", "input", "history", "system", "tools", "role", "from", "weight", "function_call"]

    def damaged(value):
        if rng.random() < 0.1:
            return rng.choice(junk)
        if isinstance(value, dict):
            extra = {rng.choice(names): rng.choice(junk)} if rng.random() < 0.2 else {}
            return {name: damaged(each) for name, each in value.items()} | extra
        return list(map(damaged, value)) if isinstance(value, list) else value

    for _ in range(5000):
        try:
            example = as_example(damaged(rng.choice(list(SHAPES.values()))[0]), "it")
        except InputError:
            refused += 1
        else:
            assert all(example.prompt_messages < len(each.messages) for each in example.conversations)
    assert 500 < refused < 4500


def test_a_null_argument_goes_only_from_a_filled_record():
    meant = {"role": "assistant", "content": None, "tool_calls": [{"arguments": {"limit": None}}]}
    assert without_filler(meant) == (meant, False)
    assert without_filler(meant | {"name": None}) == (meant | {"tool_calls": [{"arguments": {}}]}, True)
    assert without_filler(GOOD | {"name": None}) == (GOOD, False)
