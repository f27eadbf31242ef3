"""`chat --train-on`, on the command line and in Python."""

import json

import pytest
import tokenizers
from huggingface_hub import hf_hub_download

from tokenloupe import InputError, chat
from tokenloupe.workspace.paths import SAMPLE_FOLDER

SAMPLE = SAMPLE_FOLDER / "fine-tuning.jsonl"
TURNS = [("user", "Hi"), ("assistant", "Hello"), ("user", "Two and two?"), ("assistant", "Four")]
MESSAGES = [{"role": role, "content": text} for role, text in TURNS]
SHAREGPT = {"conversations": [{"from": {"user": "human"}.get(role, "gpt"), "value": text} for role, text in TURNS]}
SILENT = "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}{% endif %}{% endfor %}"


def learnt(labels):
    reference = tokenizers.Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
    return reference.decode([label for label in labels if label != -100], skip_special_tokens=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("record", "train_on", "expected"),
    [
        (MESSAGES, "assistant", ["Hello<|im_end|>Four<|im_end|>"]),
        (MESSAGES, "last", ["Four<|im_end|>"]),
        (MESSAGES[:3], "assistant", ["Hello<|im_end|>"]),
        (SHAREGPT, "assistant", ["Hello<|im_end|>Four<|im_end|>"]),
        ({"instruction": "Add", "input": "2, 2", "output": "Four"}, "assistant", ["Four<|im_end|>"]),
        ({"prompt": MESSAGES[:3], "completion": MESSAGES[3:]}, "assistant", ["Four<|im_end|>"]),
        ({"prompt": "2 + 2?", "chosen": "Four", "rejected": "Five"}, "last", ["Four<|im_end|>", "Five<|im_end|>"]),
    ],
)
def test_each_shape_gives_its_labels_in_both_faces(cli, tokenizer, tmp_path, record, train_on, expected):
    (tmp_path / "one.json").write_text(json.dumps(record))
    rows = json.loads(cli("chat", "-t", "smollm2", tmp_path / "one.json", "--train-on", train_on, "--json").out)
    assert [learnt(row["labels"]) for row in rows] == expected
    assert [row.get("side") for row in rows] == (["chosen", "rejected"] if len(rows) == 2 else [None])
    assert all(row["trained_tokens"] == row["tokens"] - row["labels"].count(-100) for row in rows)
    assert all(row["text"].endswith("<|im_end|>\n") for row in rows)
    assert chat(tokenizer("smollm2"), record, train_on=train_on).to_dict("records") == rows


def test_without_the_option_there_is_no_mask_and_other_shapes_are_counted():
    plain = chat("smollm2", MESSAGES)
    assert not {"labels", "trained_tokens", "mask_error", "side"} & set(plain.columns)
    assert chat("smollm2", SHAREGPT)["ids"][0] == plain["ids"][0]


def test_tokens_added_around_the_conversation_are_not_trained_on():
    chatml = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    bare, wrapped = (chat("t5", MESSAGES, template=chatml, train_on="all", add_special=add) for add in (False, True))
    assert wrapped["labels"][0] == [*bare["labels"][0], -100]
    prompted = chat("smollm2", MESSAGES[:3], train_on="assistant", generation_prompt=True)
    assert prompted["ids"][0] == chat("smollm2", MESSAGES[:3])["ids"][0]
    assert learnt(prompted["labels"][0]) == "Hello<|im_end|>"


def test_a_mask_that_is_not_found_leaves_the_count(cli, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(MESSAGES))
    result = cli("chat", "-t", "gpt2", tmp_path / "one.json", "--train-on", "last", "--template", SILENT, "--json")
    assert result.status == 1
    [row] = result.json
    assert row["tokens"] == chat("gpt2", MESSAGES, template=SILENT)["tokens"][0]
    assert row["labels"] is None
    assert "cannot be found for certain" in row["mask_error"]


def test_a_record_of_a_data_set(cli):
    shown = cli("chat", "-t", "smollm2", SAMPLE, "--document", 1, "--train-on", "assistant").out.replace("│", "")
    assert "⟦220 °C, for 12 to 15 minutes.<|im_end|>⟧" in shown
    assert "⟦Hot" not in shown
    table = chat("smollm2", SAMPLE, document=6, train_on="assistant")
    assert "There is nothing to train on." in table["warnings"][0]
    assert "bar below" in table._repr_html_()
    with pytest.raises(InputError, match="12 records"):
        chat("smollm2", SAMPLE, document=12)
