"""`tokenloupe chat`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenloupe.cli.options import AddSpecial, Json, Specs, Template
from tokenloupe.core.errors import InputError

_PROMPT_HELP = "Add the start of the assistant's reply. Default: unless the assistant spoke last."


def run(
    specs: Specs,
    source: Annotated[
        str | None,
        Argument(metavar="[FILE]", help="JSON: a list of messages, or an object with messages and tools. Or -."),
    ] = None,
    text: Annotated[str | None, Option("--text", help="One message from the user, instead of FILE.")] = None,
    tools: Annotated[Path | None, Option(metavar="FILE", help="A JSON list of tool definitions.")] = None,
    template: Template = None,
    generation_prompt: Annotated[
        bool | None, Option("--generation-prompt/--no-generation-prompt", help=_PROMPT_HELP)
    ] = None,
    add_special: AddSpecial = False,
    as_json: Json = False,
) -> None:
    """Show what a conversation costs under each model's chat template."""
    from tokenloupe.cli.output import harmless, load_all, print_json, read_text, say
    from tokenloupe.cli.token_view import print_tokens
    from tokenloupe.conversations.conversation import Conversation, parse_conversation, parse_json
    from tokenloupe.conversations.cost import ESTIMATE, Chat, can_chat

    if bool(source) == (text is not None):
        raise InputError("Give either a JSON file of messages, or --text.")
    conversation = (
        parse_conversation(read_text(source), source) if source else Conversation([{"role": "user", "content": text}])
    )
    if tools:
        conversation = replace(conversation, tools=parse_json(read_text(tools), str(tools)))
    tokenizers, given = load_all(specs), read_text(template) if template else None
    able = [each for each in tokenizers if template or can_chat(each)] or tokenizers
    chats = [Chat(tokenizer, given) for tokenizer in able]
    if left_out := [each.name for each in tokenizers if each not in able]:
        say(f"No chat template, so left out: {', '.join(left_out)}. --template gives one.")
    costs = [chat.cost(conversation, generation_prompt, add_special=add_special) for chat in chats]
    if as_json:
        print_json([cost.to_json() for cost in costs])
        return
    for cost in costs:
        shares = ", ".join(f"{name} {count:,}" for name, count in cost.shares)
        print(harmless(f"{cost.split.tokenizer.name}: {'about ' * cost.is_estimate}{cost.tokens:,} tokens ({shares})"))
        print_tokens(cost.split, cost.turns)
        for line in [*[ESTIMATE] * cost.is_estimate, *(f"Warning: {warning}" for warning in cost.warnings), ""]:
            print(harmless(line))
