"""`tokenloupe agree`"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Specs
from tokenloupe.cli.reading import Reading, reads_documents
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.analysis.agreement.check import Agreement
    from tokenloupe.analysis.agreement.sides import Side
    from tokenloupe.core.tokenizer import Tokenizer
    from tokenloupe.documents.document import Document

_PREFIX_HELP = (
    "Make the command a checker: it finds paths in PREFIX_MODEL, PREFIX_TEXT and PREFIX_IDS, and exits with 0 to agree."
)
_TOKENS_SHOWN = 12


@reads_documents
def run(
    specs: Specs,
    reading: Reading,
    vectorized: Annotated[bool, Option("--vectorized", help="Check against our own NumPy encoder.")] = False,
    command: Annotated[
        str | None, Option(metavar="CMD", help="Check against a program that reads text and prints ids.")
    ] = None,
    ids: Annotated[
        Path | None,
        Option(metavar="FILE", help="Check against saved ids (- for standard input): a line for each document."),
    ] = None,
    env_prefix: Annotated[str | None, Option(metavar="PREFIX", help=_PREFIX_HELP)] = None,
    timeout: Annotated[float, Option(min=0.001, metavar="SECONDS", help="For each run of the command.")] = 60,
    size: Annotated[
        int | None, Option("--bytes", min=1, metavar="N", help="Take each file's first N bytes as one text.")
    ] = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    as_json: Json = False,
) -> None:
    """Find, shrink and explain where two encoders differ. With no input, it uses built-in hard cases."""
    from tokenloupe.analysis.agreement import programs, sides
    from tokenloupe.analysis.agreement.check import Checker
    from tokenloupe.cli.output import load_all, print_json, read_text, say

    if len(specs) - 1 + vectorized + (command is not None) + (ids is not None) != 1:
        raise InputError("Give one other side: a second -t, --vectorized, --command or --ids.")
    if env_prefix is not None and command is None:
        raise InputError("--env-prefix goes with --command.")
    if ids is not None and not reading.inputs and reading.text is None:
        raise InputError("--ids needs the text that the ids came from. Give a file or --text.")
    tokenizer, *second = load_all(specs)
    switches = {"parse_special": parse_special, "add_special": add_special}
    with _documents(reading, size) as documents:
        other: Side
        if ids:
            documents = list(documents)
            other = sides.ListedSide(read_text(ids), str(ids), len(documents))
        elif command is None:
            other = (
                sides.TokenizerSide(second[0], **switches) if second else sides.VectorizedSide(tokenizer, **switches)
            )
        elif env_prefix is None:
            other = programs.ProgramSide(command, timeout)
        else:
            other = programs.CheckerSide(command, timeout, env_prefix, tokenizer)
        result = Checker(tokenizer, other, **switches).check(documents)
    if as_json:
        print_json(result.to_json())
    else:
        _print(result, tokenizer, other)
    if other.complaint:
        say(other.complaint)
    if not result.agree:
        raise Exit(1)


@contextmanager
def _documents(reading: Reading, size: int | None) -> Iterator[Iterable["Document"]]:
    from tokenloupe.analysis.agreement.inputs import first_block, hard_cases

    if size:
        yield [first_block(file, size, reading.options()) for file in reading.files]
    elif reading.inputs or reading.text is not None:
        with reading.documents() as documents:
            yield documents
    else:
        yield hard_cases()


def _print(result: "Agreement", tokenizer: "Tokenizer", other: "Side") -> None:
    from tokenloupe.analysis.agreement.stages import STAGES
    from tokenloupe.cli.output import harmless, print_table
    from tokenloupe.core.differences import first_difference
    from tokenloupe.core.vocabulary import show_bytes
    from tokenloupe.core.wording import counted, quoted

    print(harmless(result.verdict(tokenizer.name, other.name)))
    for cause in result.causes:
        print(f"\n{cause.stage.capitalize()}: {counted(cause.documents, 'document')}. {STAGES[cause.stage]}")
        for each in cause.examples:
            label = "Minimal input" if each.is_minimal else "Shrunk, until time ran out, to"
            shrunk = "" if each.minimal is None else f" {label}: {quoted(each.minimal, 200)}"
            print(harmless(f"\n{each.place}.{shrunk}"))
            start, rows = max(first_difference(each.ours, each.theirs or []) - 2, 0), []
            for name, reader, ids in (
                (tokenizer.name, tokenizer, each.ours),
                (other.name, other.tokenizer or tokenizer, each.theirs),
            ):
                shown, vocabulary = (ids or [])[start : start + _TOKENS_SHOWN], reader.vocabulary
                pieces = [repr(show_bytes(vocabulary.token_bytes[i])) if i in vocabulary else "?" for i in shown]
                rows += [] if ids is None else [(name, " ".join(pieces), " ".join(map(str, shown)) or "none")]
            print_table(["", f"Tokens from number {start + 1:,}" if start else "Tokens", "Ids"], rows)
