"""Every template that a model ships with, against transformers."""

import json

import pytest

from conversations.examples import (
    ARGUMENTS,
    COMMON,
    PLAIN,
    REASONING,
    STOCK,
    SYSTEM,
    THINK_TAGS,
    TOOLS,
    stock,
    with_call,
)
from sweeps import slow_except
from tokenloupe import InputError
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.cost import Chat

AS_TEXT = json.dumps(ARGUMENTS, ensure_ascii=False)
THINKING_OFF = {"enable_thinking": False, "reasoning_effort": "low"}


@pytest.fixture(scope="module")
def reference():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def theirs(reference, name, messages, tools=None, **template_args):
    """None if the template refuses."""
    reply = messages[-1]["role"] != "assistant"
    try:
        return reference.apply_chat_template(
            messages, tools, chat_template=stock(name), tokenize=False, add_generation_prompt=reply, **template_args
        )
    except Exception:
        return None


def ours(chat, messages, tools=None, **template_args):
    try:
        return chat.prompt(Conversation.of(messages, tools, template_args)).text
    except InputError:
        return None


def in_parts(messages):
    def parts(text):
        return [{"type": "text", "text": text[:3]}, {"type": "text", "text": text[3:]}]

    return [each | {"content": parts(each["content"])} if each["content"] else each for each in messages]


def test_all_are_there():
    assert len(STOCK) == 108


@pytest.mark.parametrize("name", slow_except(STOCK, *COMMON))
def test_the_text_is_that_of_transformers(name, reference, tokenizer):
    chat = Chat(tokenizer("smollm2"), stock(name))
    for messages in (PLAIN, SYSTEM, REASONING, THINK_TAGS):
        for template_args in ({}, THINKING_OFF):
            expected = theirs(reference, name, messages, **template_args)
            if name == "llava_next":  # it refuses a string, and reads only a reply's first part
                wrapped = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in messages]
                expected = theirs(reference, name, wrapped)
            assert ours(chat, messages, **template_args) == expected
            assert expected or messages is not PLAIN or template_args
    expected = theirs(reference, name, with_call(ARGUMENTS), TOOLS) or theirs(
        reference, name, with_call(AS_TEXT), TOOLS
    )
    assert ours(chat, with_call(ARGUMENTS), TOOLS) == ours(chat, with_call(AS_TEXT), TOOLS) == expected


@pytest.mark.parametrize("name", ["idefics2", "idefics3", "smolvlm"])
def test_a_template_that_leaves_out_plain_text_is_told(name, reference, tokenizer):
    chat = Chat(tokenizer("smollm2"), stock(name))
    assert "leaves out content" in chat.cost(Conversation(PLAIN)).warnings[0]
    cost = chat.cost(Conversation(in_parts(PLAIN)))
    assert (cost.split.text, cost.warnings) == (theirs(reference, name, in_parts(PLAIN)), [])


@pytest.mark.parametrize("name", slow_except(STOCK, *COMMON))
def test_parts_and_null_content_give_the_text(name, tokenizer):
    chat = Chat(tokenizer("smollm2"), stock(name))
    for messages, tools in ((SYSTEM, None), (with_call(ARGUMENTS), TOOLS)):
        if (whole := ours(chat, messages, tools)) is None:
            continue
        text = ours(chat, in_parts(messages), tools)
        assert "'type': 'text'" not in text and '"type": "text"' not in text
        assert all(each["content"][3:].strip() in text for each in messages if each["content"].strip() in whole)
    if whole:
        assert ours(chat, with_call(ARGUMENTS, None), TOOLS).count("None") == whole.count("None")
