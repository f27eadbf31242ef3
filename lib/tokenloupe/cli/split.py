"""`tokenloupe split`"""

from collections.abc import Sequence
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

    text = one_text(reading, number)
    splits = [each.split(text, parse_special=parse_special, add_special=add_special) for each in load_all(specs)]
    if as_json:
        print_json([split.to_json() for split in splits])
    else:
        for split in splits:
            print_split(split, show_ids=show_ids)


def one_text(reading: Reading, number: int | None) -> str:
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


def print_tokens(split: "Split", turns: Sequence[tuple[str, int, int]] = ()) -> None:
    """Coloured in a terminal: token by token, or by the role whose turn it is. Without colour, bars part the tokens."""
    from rich.text import Text as Styled

    from tokenloupe.cli.output import console, harmless
    from tokenloupe.engines.display import runs

    out, body, position = console(), Styled(), 0
    coloured = out.color_system is not None and not out.no_color
    roles = list(dict.fromkeys(role for role, _, _ in turns))
    for place, (text, ids, lost) in enumerate(runs(split)):
        style = _STYLES[place % len(_STYLES)] if ids else ""
        if turns:
            position += len(text.encode()) * split.data.startswith(text.encode(), position)
            role = next((role for role, start, end in turns if start < position <= end), None)
            style = (_STYLES[roles.index(role) % len(_STYLES)] if role else "dim") + " underline" * (place % 2)
        shown = harmless(text).replace("\n", "↵\n") + (f"⁽×{len(ids)}⁾" if len(ids) > 1 else "")
        style = "white on red underline" if lost else style
        body.append("│" * (place > 0 and not coloured) + shown, style if coloured else None)
    out.print(body, soft_wrap=True)


def print_split(split: "Split", *, show_ids: bool = False) -> None:
    from tokenloupe.cli.output import console, harmless
    from tokenloupe.wording import counted

    out = console()
    heading = f"{split.tokenizer.name}: {counted(len(split), 'token')}, {split.bytes_per_token:.2f} bytes per token"
    out.print(harmless(heading), style="bold", soft_wrap=True)
    print_tokens(split)
    if show_ids:
        out.print(" ".join(map(str, split.ids.tolist())), soft_wrap=True)
    for warning in split.warnings:
        out.print(harmless(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    for note in split.notes:
        out.print(harmless(note), style="dim", soft_wrap=True)
    out.print()
