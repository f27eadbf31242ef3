"""`tokenloupe split`"""

from typing import Annotated

from typer import Option

from tokenloupe.cli.options import AddSpecial, DocumentNumber, Json, ParseSpecial, Specs
from tokenloupe.cli.reading import Reading, reads_documents


@reads_documents
def run(
    specs: Specs,
    reading: Reading,
    document: DocumentNumber = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    show_ids: Annotated[bool, Option("--ids", help="Print the ids too.")] = False,
    as_json: Json = False,
) -> None:
    """Show how each tokenizer cuts a text."""
    from tokenloupe.cli.output import load_all, print_json
    from tokenloupe.cli.token_view import print_split

    text = reading.one_text(document)
    splits = [each.split(text, parse_special=parse_special, add_special=add_special) for each in load_all(specs)]
    if as_json:
        print_json([split.to_json() for split in splits])
    else:
        for split in splits:
            print_split(split, show_ids=show_ids)
