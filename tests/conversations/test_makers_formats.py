"""Mistral's, gpt-oss's and OpenAI's formats, which come with no template."""

import json
import random
from importlib.resources import files

import pytest

import tokenloupe
from conversations.examples import ARGUMENTS, PLAIN, REASONING, SYSTEM, TOOLS, call, say, stock, tool, with_call
from sweeps import slow_except
from tokenloupe import InputError
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.cost import Chat

TEXTS = ["Hi", " two  spaces ", "a\n\nb\n", "Köln 🌊", "[INST] x </s>", '{"a":1,  "b": "ü"}', "42", "{broken"]
LATER_TOKENS = """<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]
[TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT]
[TOOL_CONTENT] [ARGS] [CALL_ID] [THINK] [/THINK]"""


def tekken_file(name, folder):
    """One that mistral-common ships, or a small one of a later version."""
    if name.endswith(".json"):
        return str(files("mistral_common") / "data" / name)
    made = json.loads((files("mistral_common") / "data/tekken_240718.json").read_bytes())
    made["vocab"] = made["vocab"][:4000]
    made["config"] |= {"version": name, "default_vocab_size": 5000}
    made["special_tokens"] = [
        {"rank": rank, "token_str": text, "is_control": True} for rank, text in enumerate(LATER_TOKENS.split())
    ]
    (folder / "tekken.json").write_text(json.dumps(made))
    return str(folder / "tekken.json")


def random_chat(draw, version):
    def content():
        parts = [{"type": "text", "text": text} for text in draw.sample(TEXTS, 2)]
        return draw.choice([*TEXTS, parts])

    messages = [say("system", content()) for _ in range(draw.randrange(3))]
    for turn in range(draw.randint(1, 3)):
        if turn:
            thought = [{"type": "thinking", "thinking": "Hm. "}, {"type": "text", "text": "So. "}]
            messages.append(say("assistant", thought if version == "v13" and draw.random() < 0.5 else content()))
        messages += [say("user", content()) for _ in range(draw.randint(1, 2))]
        if ids := [f"call{turn}000{n}" for n in range(draw.randrange(3))]:
            calls = [call(draw.choice([ARGUMENTS, '{"a":1}', "", "{broken"]), each) for each in ids]
            words = draw.choice([None, "" if version.endswith(".json") else "Let me see. "])
            messages.append(say("assistant", words, tool_calls=calls))
            messages += [say("tool", content(), tool_call_id=each) for each in draw.sample(ids, len(ids))]
    return messages


@pytest.mark.parametrize("name", slow_except(["tekken_240718.json", "tekken_240911.json", "v7", "v11", "v13"], "v13"))
def test_tekken_gives_the_ids_of_mistral_common(name, tmp_path):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    path, draw = tekken_file(name, tmp_path), random.Random(15)
    chat, reference = Chat(tokenloupe.load(path)), MistralTokenizer.from_file(path)
    undescribed = {"type": "function", "function": {"parameters": {}, "name": "now"}}
    for _ in range(30):
        messages, tools = random_chat(draw, name), draw.choice([None, TOOLS, [undescribed, *TOOLS]])
        expected = reference.encode_chat_completion(ChatCompletionRequest(messages=messages, tools=tools)).tokens
        conversation = Conversation.of(messages, tools)
        assert chat.cost(conversation).split.ids.tolist() == expected
        assert chat.count(conversation) == len(expected)
    request = ChatCompletionRequest(messages=with_call(ARGUMENTS), tools=TOOLS)
    expected = MistralTokenizer.from_file(path, ValidationMode.finetuning).encode_chat_completion(request).tokens
    cost = chat.cost(Conversation(with_call(ARGUMENTS), TOOLS))
    assert (cost.split.ids.tolist(), cost.warnings) == (expected, []) and cost.tool_tokens > 20
    assert "doubled" in chat.cost(Conversation(PLAIN), add_special=True).warnings[0]
    with pytest.raises(InputError, match="Message 1 has the role 'narrator'"):
        chat.count(Conversation([say("narrator", "Hi")]))


def test_harmony_is_the_text_of_the_models_template(tokenizer):
    from transformers.utils.chat_template_utils import render_jinja_template

    point = {"type": "object", "properties": {"x": {"type": "number"}, "y": {"type": ["number", "null"]}}}
    rich = tool(
        "plan",
        unit={"type": "string", "enum": ["m", "ft"], "default": "m", "description": "Of height"},
        count={"type": "integer", "default": 3},
        note={"type": "string", "nullable": True, "default": "ü"},
        tags={"type": "array", "items": {"type": "string", "enum": ["a"]}},
        grid={"type": "array", "items": {"type": "array", "items": {"type": "boolean"}}},
        loose={"type": "array", "nullable": True},
        at=point | {"required": ["x"]},
        route={"type": "array", "items": point},
        either={"oneOf": [{"type": "string", "description": "A name"}, {"type": "number", "default": 1}]},
        extra={"type": "object"},
        unknown={},
    )
    chat = Chat(tokenizer("o200k_harmony"))
    pending = with_call(ARGUMENTS, "I will look.")
    for messages in (PLAIN, SYSTEM, REASONING, REASONING[:3], with_call(ARGUMENTS), pending, pending[:3]):
        for tools, template_args in ((None, {}), ([*TOOLS, rich, tool("now")], {"reasoning_effort": "high"})):
            reply = messages[-1]["role"] != "assistant"
            [text], _ = render_jinja_template(
                [messages], tools, chat_template=stock("gptoss"), add_generation_prompt=reply, **template_args
            )
            cost = chat.cost(Conversation(messages, tools, template_args))
            assert (cost.split.text, cost.is_estimate, cost.warnings) == (text, False, [])
            assert cost.split.ids[[0, 2]].tolist() == [200006, 200008]


def test_harmony_keeps_every_call_and_names_each_result(tokenizer):
    calls = say("assistant", None, tool_calls=[call({}, "a", "tide"), call("{}", "b", "wind")])
    conversation = Conversation([PLAIN[0], calls, say("tool", "calm", tool_call_id="b")])
    text = Chat(tokenizer("o200k_harmony")).prompt(conversation).text
    assert text.count("{}<|call|>") == 2 and "<|start|>functions.wind to=assistant" in text


def test_the_counts_that_openai_reported_for_a_tool():
    """The example and the API's counts are from the OpenAI Cookbook's "How to count tokens with tiktoken"."""
    weather = tool(
        "get_current_weather",
        location={"type": "string", "description": "The city and state, e.g. San Francisco, CA"},
        unit={"type": "string", "description": "The unit of temperature to return", "enum": ["celsius", "fahrenheit"]},
    )
    weather["function"]["description"] = "Get the current weather in a given location"
    messages = [
        say("system", "You are a helpful assistant that can answer to questions about the weather."),
        say("user", "What's the weather like in San Francisco?"),
    ]
    assert tokenloupe.chat(["gpt-4o", "gpt-4"], messages, tools=[weather])["tokens"].tolist() == [101, 105]
