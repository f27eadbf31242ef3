"""What OpenAI's API charges for a conversation. Its format is not published.

The figures are those of the OpenAI Cookbook's "How to count tokens with tiktoken", which were fitted to the API's own
counts. It covers neither calls nor nested parameters, so these are counted as messages and flat parameters are.
"""

import json
from typing import Any

from tokenloupe.conversations.conversation import Conversation, arguments_text, calls_of, function_of, texts_of
from tokenloupe.core.tokenizer import Tokenizer

ESTIMATE = (
    "An estimate: OpenAI does not publish its chat format. It counts 3 tokens around each message, and 3 for the reply."
)
_AROUND_A_TOOL = {"cl100k_base": 10, "o200k_base": 7}
_AROUND_ALL_TOOLS = 12
_AROUND = 3  # a message, a call, a list of parameters, a parameter, or a choice after the first


def can_estimate(tokenizer: Tokenizer) -> bool:
    """Whether it is the encoding of one of OpenAI's chat models."""
    return tokenizer.source.settings.get("encoding") in _AROUND_A_TOOL


def estimate_tokens(tokenizer: Tokenizer, conversation: Conversation, *, generation_prompt: bool) -> int:
    """The prompt's tokens, as near as is known."""
    framing, texts = (_AROUND if generation_prompt else 0), []
    for message in conversation.messages:
        framing += _AROUND
        texts += [message["role"], "".join(texts_of(message))]
        if name := message.get("name"):
            framing += 1
            texts.append(str(name))
        for call in map(function_of, calls_of(message)):
            framing += _AROUND
            texts += [str(call.get("name", "")), arguments_text(call.get("arguments", {}))]
    if conversation.tools:
        framing += _AROUND_ALL_TOOLS
    for tool in map(function_of, conversation.tools or []):
        texts.append(f"{tool.get('name', '')}:{_description(tool)}")
        framing += _AROUND_A_TOOL[tokenizer.source.settings["encoding"]] + _add_schema(tool.get("parameters"), texts)
    return framing + sum(len(tokenizer.encode(text)) for text in texts)


def _add_schema(schema: object, texts: list[str]) -> int:
    """Adds the schema's words to `texts`, and gives the number of tokens around them."""
    if not isinstance(schema, dict):
        return 0
    framing = _add_schema(schema.get("items"), texts)
    if isinstance(choices := schema.get("enum"), list) and choices:
        framing += _AROUND * (len(choices) - 1)
        texts += [each if isinstance(each, str) else json.dumps(each) for each in choices]
    for kind in ("anyOf", "oneOf", "allOf"):
        if isinstance(variants := schema.get(kind), list):
            framing += sum(_add_schema(each, texts) for each in variants)
    for kind in ("properties", "$defs"):
        if isinstance(properties := schema.get(kind), dict) and properties:
            framing += _AROUND
            for name, each in properties.items():
                described = each if isinstance(each, dict) else {}
                texts.append(f"{name}:{described.get('type', '')}:{_description(described)}")
                framing += _AROUND + _add_schema(described, texts)
    return framing


def _description(described: dict[str, Any]) -> str:
    return str(described.get("description", "")).removesuffix(".")
