"""One conversation under several models' templates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenloupe.conversations.conversation import Conversation, parse_json
from tokenloupe.conversations.cost import Chat, ChatCost, can_chat
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.conversations.template_args import parse_template_args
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


def with_tools(conversation: Conversation, tools: object) -> Conversation:
    """With these definitions, as the user gave them, in place of its own."""
    read = Conversation.of([{"role": "user"}], tools)
    return replace(conversation, tools=read.tools, guesses=conversation.guesses or read.guesses)


def cost_under_each(tokenizers: Sequence[Tokenizer], conversation: Conversation, options: ChatOptions) -> ChatCosts:
    """A tokenizer with no template is left out, with a note, unless none has one."""
    if options.tools:
        conversation = with_tools(conversation, parse_json(read_text(options.tools), options.tools))
    template_args = parse_template_args(options.template_args)
    template = read_template(options.template or None)
    able = [each for each in tokenizers if template is not None or can_chat(each)] or tokenizers
    costs = [
        Chat(each, template, template_args).cost(
            conversation, options.generation_prompt, add_special=options.add_special
        )
        for each in able
    ]
    left_out = ", ".join(each.name for each in tokenizers if each not in able)
    return ChatCosts(costs, [f"No chat template, so left out: {left_out}. --template gives one."] if left_out else [])
