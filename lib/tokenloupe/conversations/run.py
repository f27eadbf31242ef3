"""One conversation under several models' templates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenloupe.conversations.conversation import Conversation, parse_json
from tokenloupe.conversations.cost import can_chat
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.conversations.trained_cost import TrainedCost, costs_of
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.small_files import read_text


class ChatCosts(NamedTuple):
    costs: list[TrainedCost]
    notes: list[str]


def read_template(given: str | None) -> str | None:
    """From the file of that name, unless it is itself a template."""
    if given and (os.path.isfile(given) or not ("{{" in given or "{%" in given)):  # noqa: PTH113 - Path raises on a long name
        return read_text(given)
    return given


def with_tools(example: TrainingExample, tools: object) -> TrainingExample:
    """With these definitions, as the user gave them, in place of its own."""
    read = Conversation.of([{"role": "user"}], tools)
    whole, *rejected = (
        replace(each, tools=read.tools, guesses=each.guesses or read.guesses) for each in example.conversations
    )
    return TrainingExample(whole, example.prompt_messages, *rejected)


def cost_under_each(tokenizers: Sequence[Tokenizer], example: TrainingExample, options: ChatOptions) -> ChatCosts:
    """A tokenizer with no template is left out, with a note, unless none has one."""
    if options.tools:
        example = with_tools(example, parse_json(read_text(options.tools), options.tools))
    template = read_template(options.template or None)
    able = [each for each in tokenizers if template is not None or can_chat(each)] or tokenizers
    costs = [cost for each in able for cost in costs_of(each, example, template, options)]
    left_out = ", ".join(each.name for each in tokenizers if each not in able)
    return ChatCosts(costs, [f"No chat template, so left out: {left_out}. --template gives one."] if left_out else [])
