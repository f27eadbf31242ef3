"""`tokenloupe split`"""

from typing import Annotated

from typer import Option

from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs
from tokenloupe.core.options import EncodeOptions
from tokenloupe.documents.options import OneDocumentOptions


def run(
    specs: Specs,
    inputs: GivenInputs,
    which: OneDocumentOptions,
    options: EncodeOptions,
    show_ids: Annotated[bool, Option("--ids", help="Print the ids too.")] = False,
    as_json: Json = False,
) -> None:
    """Show how each tokenizer cuts a text."""
    from tokenloupe.cli.output import load_all, print_json
    from tokenloupe.cli.token_view import print_split

    text = inputs.one_text(which.document)
    splits = [
        each.split(text, parse_special=options.parse_special, add_special=options.add_special)
        for each in load_all(specs)
    ]
    if as_json:
        print_json([split.to_json() for split in splits])
    else:
        for split in splits:
            print_split(split, show_ids=show_ids)
