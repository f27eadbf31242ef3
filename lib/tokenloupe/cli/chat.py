"""`tokenloupe chat`"""

from typing import Annotated

from typer import Argument, Exit, Option

from tokenloupe.cli.parameters import Json, Specs
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import OneDocumentOptions

_SOURCE_HELP = "JSON: a list of messages, or a fine-tuning record. With --document, a data set. Or -."


def run(
    specs: Specs,
    options: ChatOptions,
    which: OneDocumentOptions,
    source: Annotated[str | None, Argument(metavar="[FILE]", help=_SOURCE_HELP)] = None,
    text: Annotated[str | None, Option("--text", help="One message from the user, instead of FILE.")] = None,
    as_json: Json = False,
) -> None:
    """Show what a conversation costs under each model's chat template, and which tokens are trained on."""
    from tokenloupe.cli.output import harmless, load_all, print_json, tell
    from tokenloupe.cli.token_view import print_tokens
    from tokenloupe.conversations.conversation import parse_json
    from tokenloupe.conversations.picking import numbered_example, one_example
    from tokenloupe.conversations.run import cost_under_each
    from tokenloupe.documents.inputs import find_inputs
    from tokenloupe.documents.small_files import read_text

    if bool(source) == (text is not None):
        raise InputError("Give either a JSON file of messages, or --text.")
    if which.document is None:
        given = parse_json(read_text(source), source) if source else [{"role": "user", "content": text}]
        example = one_example(given, source or "--text", training=bool(options.train_on))
    elif source:
        example = numbered_example(find_inputs([source]), which.document)
    else:
        raise InputError("--document picks a record of a file. Give the file instead of --text.")
    costs, notes = cost_under_each(load_all(specs), example, options)
    tell(notes)
    if as_json:
        print_json([each.to_json() for each in costs])
        tell([f"No mask. {each.mask_error}" for each in costs if each.mask_error])
    else:
        for each in costs:
            print(harmless(each.summary))
            print_tokens(each.cost.split, each.cost.turns, each.trained)
            for line in [*each.remarks, ""]:
                print(harmless(line))
    if any(each.mask_error for each in costs):
        raise Exit(1)
