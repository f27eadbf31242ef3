"""`tokenloupe decode`"""

import os
import re
import sys
from typing import Annotated

from typer import Argument

from tokenloupe.cli.parameters import Json, Spec


def run(
    spec: Spec,
    ids: Annotated[list[str], Argument(metavar="IDS", help="A list, a printed batch or a log; a file; or -.")],
    as_json: Json = False,
) -> None:
    """Turn ids back into text, a row at a time."""
    from tokenloupe.analysis.decoding import decode_rows, rows_of
    from tokenloupe.cli.output import harmless, load_all, print_bytes, print_json, tell
    from tokenloupe.core.errors import InputError
    from tokenloupe.documents.small_files import read_text

    given = " ".join(ids)
    if given == "-" or (not given.isdigit() and os.path.isfile(given)):  # noqa: PTH113 - Path raises on a long list
        given = read_text(given)
    elif re.fullmatch(r"[\w./~-]+\.[a-z]+", given):
        raise InputError(f"There is no file {given}. Check the path, or give the ids themselves.")
    pasted = rows_of(given)
    text = decode_rows(load_all([spec])[0], pasted)
    if as_json:
        print_json(text.to_json())
    else:
        tell(text.notes)
        print_bytes((harmless(text) + "\n" if sys.stdout.isatty() else text).encode())
