"""`tokenloupe chunk`"""

from typing import Annotated, Literal

from typer import Option

from tokenloupe.cli.options import AddSpecial, OptionalSpecs, ParseSpecial
from tokenloupe.cli.reading import Reading, reads_documents

_MODE_HELP = "text: at the best boundary, for retrieval. window: every N ids. trim: only the first N ids."
_FIT_HELP = "A model whose own length each chunk must fit, added tokens included. Repeat for more."


@reads_documents
def run(
    reading: Reading,
    specs: OptionalSpecs = None,
    size: Annotated[int | None, Option(metavar="N", help="The most tokens in a chunk.")] = None,
    mode: Annotated[Literal["text", "window", "trim"], Option(help=_MODE_HELP)] = "text",
    overlap: Annotated[int, Option(metavar="N", help="Tokens repeated from the chunk before.")] = 0,
    fit: Annotated[list[str] | None, Option(metavar="MODEL", help=_FIT_HELP)] = None,
    prefix: Annotated[str, Option(help='Text that your code puts before each chunk, such as "passage: ".')] = "",
    add_bos: Annotated[bool, Option("--bos", help="Add BOS before cutting.")] = False,
    add_eos: Annotated[bool, Option("--eos", help="Add EOS before cutting.")] = False,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    as_json: Annotated[bool, Option("--json", help="Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Cut documents into chunks, as JSON Lines."""
    from tokenloupe.chunking.chunker import Chunker
    from tokenloupe.cli.output import load_all, print_json, say
    from tokenloupe.core.errors import InputError
    from tokenloupe.core.wording import counted

    names = list(dict.fromkeys([*(specs or []), *(fit or [])]))
    loaded = dict(zip(names, load_all(names), strict=True))
    chunker = Chunker(
        list(loaded.values()),
        size,
        mode=mode,
        overlap=overlap,
        fit=[loaded[name] for name in fit or []],
        prefix=prefix,
        parse_special=parse_special,
        add_special=add_special,
        add_bos=add_bos,
        add_eos=add_eos,
    )
    written = broken = trimmed = 0
    try:
        with reading.documents() as documents:
            for document in documents:
                for chunk in chunker.chunks(document):
                    print_json(chunk)
                    written += 1
                    broken += chunk.boundary in ("byte", "code point")
                    trimmed += chunk.trimmed
    except InputError as error:
        if not written:
            raise
        raise InputError(f"{error} The output is incomplete: it stops after {counted(written, 'chunk')}.") from None
    if broken:
        say(f"{counted(broken, 'chunk')} had to end inside a character; see the boundary field.", style="yellow")
    if trimmed:
        say(f"Trimming threw away {counted(trimmed, 'token')}.", style="yellow")
