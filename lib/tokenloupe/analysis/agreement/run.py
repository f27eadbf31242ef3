"""A check from start to finish: which side, and on which documents."""

from collections.abc import Iterable
from typing import NamedTuple

from tokenloupe.analysis.agreement import blanks, programs, sides
from tokenloupe.analysis.agreement.check import Agreement, Checker
from tokenloupe.analysis.agreement.checklist import compare_with_side
from tokenloupe.analysis.agreement.inputs import first_block, hard_cases
from tokenloupe.analysis.options import AgreeOptions
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.documents.reading import Reading
from tokenloupe.documents.small_files import read_text


class Checked(NamedTuple):
    """A finished check, with the side that it was made against."""

    result: Agreement
    other: sides.Side


def documents_of(reading: Reading, options: AgreeOptions) -> Iterable[Document]:
    """With no input, the hard cases."""
    if not reading.files and (options.ids is not None or options.bytes):
        raise InputError(f"{'--bytes' if options.bytes else '--ids'} needs the text to check. Give an input too.")
    if options.bytes:
        return [first_block(file, options.bytes, reading.options) for file in reading.files]
    return reading.documents(keep_blank=True) if reading.files else hard_cases()


def run_check(
    tokenizer: Tokenizer,
    others: list[Tokenizer | sides.Side],
    documents: Iterable[Document],
    options: AgreeOptions,
    progress: Progress,
) -> Checked:
    """The other side is the one in `others`, or the one that `options` name."""
    if len(others) + options.vectorized + (options.command is not None) + (options.ids is not None) != 1:
        raise InputError("Give one other side: a second tokenizer, --vectorized, --command or --ids.")
    if options.env_prefix is not None and options.command is None:
        raise InputError("--env-prefix goes with --command.")
    switches = {"parse_special": options.parse_special, "add_special": options.add_special}
    other: sides.Side
    warnings: list[str] = []
    if others:
        other = sides.TokenizerSide(others[0], **switches) if isinstance(others[0], Tokenizer) else others[0]
    elif options.ids is not None:
        documents, other = blanks.paired(
            list(documents),
            listing := read_text(options.ids),
            options.ids,
            warnings,
            strict=options.strict,
            add_special=options.add_special,
        )
    elif options.command is None:
        other = sides.VectorizedSide(tokenizer, **switches)
    elif options.env_prefix is None:
        other = programs.ProgramSide(options.command, options.timeout)
    else:
        other = programs.CheckerSide(options.command, options.timeout, options.env_prefix, tokenizer)
    if options.ids is None:
        documents = blanks.cases(documents, warnings, strict=options.strict)
    result = Checker(tokenizer, other, **switches).check(documents)
    if options.ids is not None and not result.agree and (joined := sides.joined_lines(documents, listing)):
        warnings.append(f"{joined} Give --per line.")
    result.warnings += tuple(warnings)
    result.checklist = tuple(compare_with_side(tokenizer, other, progress, strict=options.strict, **switches))
    result.strict = options.strict
    return Checked(result, other)
