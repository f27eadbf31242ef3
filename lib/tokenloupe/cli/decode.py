"""`tokenloupe decode`"""

import os
import re
import sys
from typing import Annotated

from typer import Argument

from tokenloupe.cli.parameters import Json, Spec


def run(
    spec: Spec,
    ids: Annotated[list[str], Argument(metavar="IDS", help="A list, an array or a printed tensor; a file; or -.")],
    as_json: Json = False,
) -> None:
    """Turn ids back into text."""
    from tokenloupe.cli.output import harmless, load_all, print_bytes, print_json
    from tokenloupe.core.errors import InputError
    from tokenloupe.core.id_lists import parse_ids
    from tokenloupe.documents.small_files import read_text

    given = " ".join(ids)
    if given == "-" or (not given.isdigit() and os.path.isfile(given)):  # noqa: PTH113 - Path raises on a long list
        given = read_text(given)
    elif re.fullmatch(r"[\w./~-]+\.[a-z]+", given):
        raise InputError(f"There is no file {given}. Check the path, or give the ids themselves.")
    numbers = parse_ids(given)
    text = load_all([spec])[0].decode(numbers)
    if as_json:
        print_json({"text": text})
    else:
        print_bytes((harmless(text) + "\n" if sys.stdout.isatty() else text).encode())
