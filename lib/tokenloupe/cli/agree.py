"""`tokenloupe agree`"""

from typing import TYPE_CHECKING

from typer import Exit

from tokenloupe.analysis.options import AgreeOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs

if TYPE_CHECKING:
    from tokenloupe.analysis.agreement.check import Agreement
    from tokenloupe.analysis.agreement.sides import Side
    from tokenloupe.core.tokenizer import Tokenizer

_TOKENS_SHOWN = 12
_FINDINGS_SHOWN = 3


def run(specs: Specs, inputs: GivenInputs, options: AgreeOptions, as_json: Json = False) -> None:
    """Find, shrink and explain where two encoders differ. With no input, it uses built-in hard cases."""
    from tokenloupe.analysis.agreement.run import documents_of, run_check
    from tokenloupe.cli.output import load_all, print_json, say, tell

    tokenizer, *others = load_all(specs)
    with inputs.reading(required=False) as reading:
        result, other = run_check(tokenizer, list(others), documents_of(reading, options), options, reading.progress)
    if as_json:
        print_json(result.to_json())
    else:
        _print(result, tokenizer, other)
        _print_checklist(result, tokenizer.name, other.name)
    if other.complaint:
        say(other.complaint)
    tell(warnings=result.warnings)
    if not result.agree:
        raise Exit(1)


def _print(result: "Agreement", tokenizer: "Tokenizer", other: "Side") -> None:
    from tokenloupe.analysis.agreement.stages import STAGES
    from tokenloupe.cli.output import harmless, print_table
    from tokenloupe.core.differences import first_difference
    from tokenloupe.core.vocabulary import show_bytes
    from tokenloupe.core.wording import counted, quoted, quoted_token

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
                pieces = [
                    quoted_token(show_bytes(vocabulary.token_bytes[i])) if i in vocabulary else "?" for i in shown
                ]
                rows += [] if ids is None else [(name, " ".join(pieces), " ".join(map(str, shown)) or "none")]
            print_table(["", f"Tokens from number {start + 1:,}" if start else "Tokens", "Ids"], rows)


def _print_checklist(result: "Agreement", one: str, other: str) -> None:
    from tokenloupe.cli.output import harmless, print_table

    print()
    rows = [
        (each.part.capitalize(), "FAILED" if each.failed else each.status, each.summary) for each in result.checklist
    ]
    print_table(["Part", "Result", ""], rows)
    for each in result.checklist:
        if each.examples:
            print()
            shown = [(found.subject, found.ours, found.theirs) for found in each.examples[:_FINDINGS_SHOWN]]
            print_table([each.part.capitalize(), one, other], shown)
    advice = " --strict fails on that." if result.agree and result.failed_parts else ""
    print(harmless(f"\n{result.checklist_verdict()}{advice}"))
