"""One conversation under several models' templates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenloupe.conversations.conversation import Conversation, parse_json
from tokenloupe.conversations.cost import Chat, ChatCost, can_chat
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.small_files import read_text


class ChatCosts(NamedTuple):
    costs: list[ChatCost]
    notes: list[str]


def read_template(given: str | None) -> str | None:
    """From the file of that name, unless it is itself a template."""
    if given and (os.path.isfile(given) or not ("{{" in given or "{%" in given)):  # noqa: PTH113 - Path raises on a long name
        return read_text(given)
    return given


def cost_under_each(tokenizers: Sequence[Tokenizer], conversation: Conversation, options: ChatOptions) -> ChatCosts:
    """A tokenizer with no template is left out, with a note, unless none has one."""
    if options.tools:
        conversation = replace(conversation, tools=parse_json(read_text(options.tools), options.tools))
    template = read_template(options.template or None)
    able = [each for each in tokenizers if template is not None or can_chat(each)] or tokenizers
    costs = [
        Chat(each, template).cost(conversation, options.generation_prompt, add_special=options.add_special)
        for each in able
    ]
    left_out = ", ".join(each.name for each in tokenizers if each not in able)
    return ChatCosts(costs, [f"No chat template, so left out: {left_out}. --template gives one."] if left_out else [])
