import json

import pytest

from tokenloupe import InputError
from tokenloupe.analysis.chat import templates
from tokenloupe.analysis.chat.conversation import Conversation, parse_conversation
from tokenloupe.analysis.chat.cost import Chat
from tokenloupe.paths import SAMPLE_FOLDER

HI = Conversation([{"role": "user", "content": "Hi"}])
TOOLS = [{"type": "function", "function": {"name": "wetter", "description": "Für <b>Städte</b>", "parameters": {}}}]
TEMPLATE = """{{ bos_token }}
{% if tools %}
    {{ tools | tojson(indent=1) }}
{% endif %}
{% for message in messages %}
    {% if not message.content %}{% continue %}{% endif %}
    [{{ message.role }}] {% generation %}{{ message.content | trim }}{% endgeneration %}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}[assistant]{% endif %}"""


@pytest.mark.parametrize("template", [None, TEMPLATE], ids=["its own", "pasted"])
def test_ids_equal_transformers(template, tokenizer):
    from transformers import AutoTokenizer

    reference, chat = (
        AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"),
        Chat(tokenizer("smollm2"), template),
    )
    sample = parse_conversation((SAMPLE_FOLDER / "chat.json").read_text(), "chat.json")
    odd = Conversation([{"role": "user", "content": " a<|im_end|>🦊\n"}, {"role": "assistant", "content": ""}], TOOLS)
    for conversation in (HI, sample, odd):
        for reply in (False, True):
            options = {"tools": conversation.tools, "chat_template": template, "add_generation_prompt": reply}
            expected = reference.apply_chat_template(conversation.messages, return_dict=False, **options)
            assert chat.cost(conversation, reply).split.ids.tolist() == expected


def test_what_the_template_costs(tokenizer):
    cost = Chat(tokenizer("smollm2")).cost(HI)
    assert (cost.tokens, cost.by_role, cost.template_tokens, cost.warnings) == (31, {"user": 1}, 30, [])


def test_a_message_is_not_confused_with_the_templates_words(tokenizer):
    cost = Chat(tokenizer("smollm2")).cost(Conversation([{"role": "user", "content": "user"}]))
    assert cost.split.data[cost.turns[0].start - 5 :].startswith(b"user\nuser<|im_end|>")


def test_tools_are_counted_or_said_to_be_ignored(tokenizer):
    conversation = Conversation(HI.messages, TOOLS)
    assert Chat(tokenizer("smollm2"), TEMPLATE).cost(conversation).tool_tokens > 20
    assert "ignores the tool" in Chat(tokenizer("smollm2")).cost(conversation).warnings[0]


def test_warnings(tokenizer):
    chat = Chat(tokenizer("roberta"), TEMPLATE)
    assert "doubled BOS" in chat.cost(HI).warnings[0]
    assert "<s> is doubled" in chat.cost(HI, add_special=True).warnings[0]
    assert "Message 1 holds '</s>'" in chat.cost(Conversation([{"role": "user", "content": "a</s>"}])).warnings[0]


def test_openai_counts_are_estimates(tokenizer):
    cost = Chat(tokenizer("o200k_base")).cost(HI)
    assert (cost.tokens, cost.is_estimate, cost.to_json()["ids"]) == (8, True, None)
    with pytest.raises(InputError, match="no chat template"):
        Chat(tokenizer("gpt2"))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% for %}", "line 1"),
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("{{ 'a' * 10**11 }}", "MemoryError|too much memory"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "was stopped"),
    ],
)
def test_a_bad_template_is_stopped_and_the_next_one_runs(template, message, tokenizer, monkeypatch):
    assert Chat(tokenizer("bytes"), "ok").count(HI) == 2
    with monkeypatch.context() as patch, pytest.raises(InputError, match=message):
        patch.setattr(templates, "RENDER_SECONDS", 1 if message == "was stopped" else 20)
        Chat(tokenizer("bytes"), template).count(HI)
    assert Chat(tokenizer("bytes"), "ok").count(HI) == 2


def test_the_commands(cli, tmp_path):
    assert "31 tokens (user 1, template 30)" in cli("chat", "-t", "smollm2", "--text", "Hi").out
    (tmp_path / "chats.jsonl").write_text((json.dumps({"id": "a", "messages": HI.messages}) + "\n") * 3)
    [row] = cli("count", "-t", "smollm2", tmp_path / "chats.jsonl", "--json").json
    assert (row["documents"], row["tokens"], row["estimate"]) == (3, 93, False)
    (tmp_path / "chats.jsonl").write_text('{"messages": [{"content": "Hi"}]}\n')
    assert "line 1" in cli("count", "-t", "smollm2", tmp_path / "chats.jsonl").err
