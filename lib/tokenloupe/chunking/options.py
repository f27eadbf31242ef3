"""How documents are cut."""

from typing import Annotated, Literal

from tokenloupe.core.options import AddSpecial, Option, Options, ParseSpecial

Mode = Literal["text", "structure", "window", "trim"]
Strategy = Literal["pad", "concatenate", "first-fit", "best-fit"]
Cut = Literal["window", "trim"]
TEXT_MODES: tuple[Mode, ...] = ("text", "structure")  # these cut the text; the others cut its ids

_MODE_HELP = (
    "text: at the best boundary, for retrieval. structure: the same, but functions, code blocks, tables and list items "
    "stay whole when they fit. window: every N ids. trim: only the first N ids."
)
_HEADINGS_HELP = (
    "Put the heading path, and a cut table's header row, in front of each chunk. They count towards the size, "
    "and embed_text is the text to embed."
)
_FIT_HELP = "A model, such as minilm, whose own length each chunk must fit, added tokens included."
_PREFIX_HELP = 'Text that your code puts before each chunk, such as "passage: ". It counts towards the size.'
_WHERE = "to each text chunk, or to the document before it is cut into windows or trimmed."


class ChunkOptions(Options, frozen=True, kw_only=True):
    size: Annotated[int | None, Option("Size, in tokens", "The most tokens in a chunk.", least=1)] = None
    mode: Annotated[Mode, Option("Mode", _MODE_HELP)] = "text"
    overlap: Annotated[int, Option("Overlap", "Tokens repeated from the chunk before.", least=0)] = 0
    fit: Annotated[tuple[str, ...], Option("Fit a model", _FIT_HELP, metavar="MODEL")] = ()
    prefix: Annotated[str, Option("Prefix", _PREFIX_HELP, metavar="TEXT")] = ""
    with_headings: Annotated[bool, Option("With headings", _HEADINGS_HELP)] = False
    add_bos: Annotated[bool, Option("Add BOS", f"Add BOS {_WHERE}", flag="--bos/--no-bos")] = False
    add_eos: Annotated[bool, Option("Add EOS", f"Add EOS {_WHERE}", flag="--eos/--no-eos")] = False
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False
