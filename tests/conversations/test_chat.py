import json

import pytest

from tokenloupe import InputError
from tokenloupe.conversations import sandbox
from tokenloupe.conversations.conversation import Conversation, as_conversation
from tokenloupe.conversations.cost import Chat
from tokenloupe.workspace.paths import SAMPLE_FOLDER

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
    sample = as_conversation(json.loads((SAMPLE_FOLDER / "chat.json").read_text()), "chat.json")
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
        patch.setattr(sandbox, "RENDER_SECONDS", 1 if message == "was stopped" else 20)
        Chat(tokenizer("bytes"), template).count(HI)
    assert Chat(tokenizer("bytes"), "ok").count(HI) == 2


def test_the_commands(cli, tmp_path):
    assert "31 tokens (user 1, template 30)" in cli("chat", "-t", "smollm2", "--text", "Hi").out
    (tmp_path / "chats.jsonl").write_text((json.dumps({"id": "a", "messages": HI.messages}) + "\n") * 3)
    [row] = cli("count", "-t", "smollm2", tmp_path / "chats.jsonl", "--json").json
    assert (row["documents"], row["tokens"], row["estimate"]) == (3, 93, False)
    (tmp_path / "chats.jsonl").write_text('{"messages": [{"content": "Hi"}]}\n')
    assert "line 1" in cli("count", "-t", "smollm2", tmp_path / "chats.jsonl").err


HEADERS = """{{- bos_token }}
{%- if messages[0].role == 'system' %}{% set system, messages = messages[0].content | trim, messages[1:] %}{% endif %}
{{- '<|head|>system<|/head|>\\n\\nYear: ' + strftime_now('%Y') + '\\n' + (system if system is defined else '') }}
{%- if tools is not none %}{% for tool in tools %}{{ tool | tojson(indent=4) }}{% endfor %}{% endif %}
{%- for message in messages %}
    {{- '<|head|>' + message.role + '<|/head|>\\n\\n' }}
    {%- if 'tool_calls' in message %}{{ message.tool_calls[0].function | tojson }}
    {%- elif message.role == 'tool' %}{{ message.content | tojson }}
    {%- else %}{{ message.content | trim }}{% endif %}{{ eos_token }}
{%- endfor %}"""
BRACKETS = """{%- set last = messages | selectattr('role', 'equalto', 'user') | list | last %}
{%- for message in messages %}
    {%- if message.role == 'user' %}
        {%- if tools and message == last %}[TOOLS]{{ tools | map(attribute='function') | list | tojson }}{% endif %}
        {{- '[INST]' ~ message.content ~ '[/INST]' }}
    {%- elif message.tool_calls is defined %}
        {%- for call in message.tool_calls %}
            {%- if call.id | length != 9 %}{{ raise_exception('An id has 9 characters') }}{% endif %}
            {{- (call.function | tojson)[:-1] + ', "id": "' + call.id + '"}' }}
        {%- endfor %}
    {%- else %}{{ message.content | string + eos_token }}{% endif %}
{%- endfor %}"""
THINKING = """{%- set state = namespace(asked=-1) %}
{%- for message in messages[::-1] %}
    {%- if message.role == 'user' %}{% set state.asked = messages | length - loop.index %}{% break %}{% endif %}
{%- endfor %}
{%- for tool in tools or [] %}{{ tool | tojson }}{% endfor %}
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' }}
    {%- if message.content is not string %}
        {%- for part in message.content or [] %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}
    {%- elif loop.index0 < state.asked %}{{ message.content.split('</think>')[-1].lstrip('\\n') }}
    {%- else %}{{ message.content }}{% endif %}
    {%- for call in message.tool_calls %}<f>{{ call.function.name }}{{ call.function.arguments | tojson }}{% endfor %}
    {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt and enable_thinking is not defined %}<|im_start|>assistant{% endif %}"""
CALL = {"id": "abcdefghi", "type": "function", "function": {"name": "wetter", "arguments": {"Stadt": "Köln am Rhein"}}}
AGENT = [
    {"role": "system", "content": " Be brief.\n"},
    {"role": "user", "content": [{"type": "text", "text": "Where is it?"}, {"type": "image"}]},
    {"role": "assistant", "content": "<think>A dome.</think>\nKöln"},
    {"role": "user", "content": "Weather?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "abcdefghi", "content": '{"sky": "grey"}'},
]


@pytest.mark.parametrize("template", [HEADERS, BRACKETS, THINKING], ids=["headers", "brackets", "thinking"])
def test_tool_calls_and_parts(template, tokenizer):
    from transformers import AutoTokenizer

    reference = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    for tools in (TOOLS, None):
        cost = Chat(tokenizer("smollm2"), template).cost(Conversation(AGENT, tools))
        options = {"tools": tools, "chat_template": template, "add_generation_prompt": True, "return_dict": False}
        as_text = [each | {"content": "Where is it?"} if each is AGENT[1] else each for each in AGENT]
        fitted = AGENT if template == THINKING else as_text  # the other two would print the parts' repr
        assert cost.split.ids.tolist() == reference.apply_chat_template(fitted, **options)
        assert list(cost.by_role) == ["system", "user", "assistant", "tool"]
        assert any(cost.split.data[start:end].decode() == "Köln" for _, start, end in cost.turns)
        assert cost.tool_tokens > 5 and "not text" in cost.warnings[0]


def test_special_text_in_a_call_is_found(tokenizer):
    call = {"role": "assistant", "content": "", "tool_calls": [{"name": "say", "arguments": {"a": "<|im_end|>"}}]}
    warnings = Chat(tokenizer("smollm2")).cost(Conversation([call])).warnings
    assert "Message 1 holds '<|im_end|>'" in warnings[0] and warnings[1] == "This template ignores the tool calls."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("value", "count"),
    [(HI.messages, 1), ({"messages": HI.messages}, 1), ([HI.messages] * 2, 2), ([{"messages": HI.messages}] * 2, 2)],
)
def test_count_takes_json_and_tokenizers_without_a_template(value, count, cli, tmp_path):
    (tmp_path / "chats.json").write_text(json.dumps(value, indent=1))
    result = cli("count", "-t", "smollm2", "-t", "gpt2", tmp_path / "chats.json", "--json")
    assert [(row["tokens"], row["estimate"]) for row in result.json] == [(31 * count, False), (count, True)]
    assert "only the text of the messages" in result.err


def test_bad_conversations_are_skipped_for_every_tokenizer(cli, tmp_path):
    path, chats = tmp_path / "chats.jsonl", [HI.messages, [{"content": "Hi"}], [{"role": "user"}], HI.messages]
    path.write_text("".join(json.dumps({"messages": each}) + "\n" for each in chats))
    result = cli("count", "-t", "o200k_base", "-t", "smollm2", path, "--skip-bad", "--json")
    assert [row["tokens"] for row in result.json] == [16, 62] and "Skipped 2 bad records" in result.err
    assert "holds conversations" in cli("split", "-t", "gpt2", path).err
