"""`tokenloupe chat`"""

from typing import Annotated

from typer import Argument, Option

from tokenloupe.cli.parameters import Json, Specs
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.core.errors import InputError

_SOURCE_HELP = "JSON: a list of messages, or an object with messages and tools. Or -."


def run(
    specs: Specs,
    options: ChatOptions,
    source: Annotated[str | None, Argument(metavar="[FILE]", help=_SOURCE_HELP)] = None,
    text: Annotated[str | None, Option("--text", help="One message from the user, instead of FILE.")] = None,
    as_json: Json = False,
) -> None:
    """Show what a conversation costs under each model's chat template."""
    from tokenloupe.cli.output import harmless, load_all, print_json, tell
    from tokenloupe.cli.token_view import print_tokens
    from tokenloupe.conversations.conversation import Conversation, parse_conversation
    from tokenloupe.conversations.run import cost_under_each
    from tokenloupe.documents.small_files import read_text

    if bool(source) == (text is not None):
        raise InputError("Give either a JSON file of messages, or --text.")
    conversation = (
        parse_conversation(read_text(source), source) if source else Conversation([{"role": "user", "content": text}])
    )
    costs, notes = cost_under_each(load_all(specs), conversation, options)
    tell(notes)
    if as_json:
        print_json([cost.to_json() for cost in costs])
        return
    for cost in costs:
        print(harmless(cost.summary))
        print_tokens(cost.split, cost.turns)
        for line in [*cost.remarks, ""]:
            print(harmless(line))
