"""`tokenloupe convert`"""

from typing import TYPE_CHECKING

from typer import Exit

from tokenloupe.analysis.conversion.options import ConvertOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Spec
from tokenloupe.core.wording import quoted_token

if TYPE_CHECKING:
    from tokenloupe.core.tokenizer import Tokenizer

_TOKENS_SHOWN = 24


def run(spec: Spec, inputs: GivenInputs, options: ConvertOptions, as_json: Json = False) -> None:
    """Write a tokenizer in another format, if its ids stay the same. Any input is checked too."""
    from tokenloupe.analysis.conversion.run import convert_as_asked
    from tokenloupe.cli.output import harmless, load_all, print_json, print_table, tell

    [tokenizer] = load_all([spec])
    with inputs.reading(required=False) as reading:
        outcome = convert_as_asked(tokenizer, options, reading.documents() if reading.files else (), reading.progress)
    if as_json:
        print_json(outcome.to_json())
    else:
        print(harmless(outcome.verdict))
        shown = []
        for check in outcome.checks:
            print(harmless(check.verdict))
            if (found := check.smallest) and found not in shown:
                shown.append(found)
                rows = [
                    _row("Source", tokenizer, found.source_ids),
                    _row("Result", outcome.tokenizer, found.result_ids),
                ]
                print_table(["", "Tokens", "Ids"], rows)
    tell(
        warnings=[
            *outcome.not_carried,
            *outcome.warnings,
            *([outcome.verdict] if as_json and not outcome.agree else []),
        ]
    )
    if outcome.folder is None:
        raise Exit(1)


def _row(name: str, tokenizer: "Tokenizer", ids: list[int] | None) -> tuple[str, str, str]:
    if ids is None:
        return name, "cannot encode it", "none"
    vocabulary, shown = tokenizer.vocabulary, ids[:_TOKENS_SHOWN]
    more = " …" if len(ids) > len(shown) else ""
    pieces = " ".join(quoted_token(vocabulary.spelling(each)) if each in vocabulary else "?" for each in shown)
    return name, pieces + more, " ".join(map(str, shown)) + more or "none"
