"""`tokenloupe split`"""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Specs
from tokenloupe.cli.reading import Reading, reads_documents
from tokenloupe.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.engines.split import Split

_STYLES = [f"black on {colour}" for colour in ("#b9d7f9", "#fadcae", "#b5e6cf", "#ddc9f8", "#f6c7dc")]


@reads_documents
def run(
    specs: Specs,
    reading: Reading,
    number: Annotated[
        int | None, Option("--document", min=1, metavar="N", help="Which document, if there are several. Default: 1.")
    ] = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    show_ids: Annotated[bool, Option("--ids", help="Print the ids too.")] = False,
    as_json: Json = False,
) -> None:
    """Show how each tokenizer cuts a text."""
    from tokenloupe.cli.output import load_all, print_json

    text = _one_text(reading, number)
    splits = [each.split(text, parse_special=parse_special, add_special=add_special) for each in load_all(specs)]
    if as_json:
        print_json([split.to_json() for split in splits])
    else:
        for split in splits:
            print_split(split, show_ids=show_ids)


def _one_text(reading: Reading, number: int | None) -> str:
    from tokenloupe.cli.output import say

    with reading.documents() as documents:
        chosen = next(islice(documents, (number or 1) - 1, None), None)
        more = number is None and next(documents, None) is not None
    if chosen is None:
        raise InputError(f"The input has no document {number or 1}. `tokenloupe count` says how many it has.")
    if more:
        say(
            f"The input holds several documents, and this is only the first ({chosen.source}, line {chosen.line}). "
            "--document N shows another; --input-format text takes a file as it is.",
            style="yellow",
        )
    return chosen.text


def print_split(split: "Split", *, show_ids: bool = False) -> None:
    """Coloured in a terminal. Without colour, a bar stands between tokens."""
    from rich.text import Text as Styled

    from tokenloupe.cli.output import console, harmless
    from tokenloupe.engines.display import runs
    from tokenloupe.wording import counted

    out = console()
    coloured = out.color_system is not None and not out.no_color
    heading = f"{split.tokenizer.name}: {counted(len(split), 'token')}, {split.bytes_per_token:.2f} bytes per token"
    out.print(harmless(heading), style="bold", soft_wrap=True)
    body = Styled()
    for place, (text, ids, lost) in enumerate(runs(split)):
        style = "white on red underline" if lost else _STYLES[place % len(_STYLES)] if ids else ""
        shown = harmless(text).replace("\n", "↵\n") + (f"⁽×{len(ids)}⁾" if len(ids) > 1 else "")
        body.append("│" * (place > 0 and not coloured) + shown, style if coloured else None)
    out.print(body, soft_wrap=True)
    if show_ids:
        out.print(" ".join(map(str, split.ids.tolist())), soft_wrap=True)
    for warning in split.warnings:
        out.print(harmless(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    for note in split.notes:
        out.print(harmless(note), style="dim", soft_wrap=True)
    out.print()
