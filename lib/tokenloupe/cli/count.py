"""`tokenloupe count`"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Specs, Template
from tokenloupe.cli.reading import Reading, reads_documents

if TYPE_CHECKING:
    from tokenloupe.analysis.counts import Tally

_NO_TEMPLATE = "It has no chat template, so only the text of the messages was counted. --template gives one."
_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


@reads_documents
def run(
    specs: Specs,
    reading: Reading,
    by: Annotated[
        str | None, Option(metavar="FIELD", help="A row for each value of this field, not each file.")
    ] = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    template: Template = None,
    as_json: Json = False,
) -> None:
    """Count documents, bytes and tokens, with percentiles of length. Records of messages count as chats."""
    from tokenloupe.analysis.counts import Tally, count_tokens, total
    from tokenloupe.cli.output import load_all, print_json, print_table, read_text, say
    from tokenloupe.conversations.cost import ESTIMATE, can_chat
    from tokenloupe.conversations.templates import has_template
    from tokenloupe.core.wording import counted
    from tokenloupe.documents.report import ReadReport

    tokenizers, report = load_all(specs), ReadReport()
    with reading.documents(*filter(None, [by]), conversations=True, report=report) as documents:
        results = count_tokens(
            documents,
            tokenizers,
            by=by,
            parse_special=parse_special,
            add_special=add_special,
            template=template and read_text(template),
            skip=report.skip if reading.options().skip_bad else None,
        )
    rows: list[dict[str, object]] = []
    for tokenizer, tallies in zip(tokenizers, results, strict=True):
        if not by:  # a file without documents still gets its row
            names = [file.name for file in reading.files if not file.listed or file.name in tallies]
            tallies = {name: tallies.get(name) or Tally() for name in names}
        added = 0 if add_special else len(tokenizer.added_before) + len(tokenizer.added_after)
        whole = total(tallies.values())
        estimated = not (template or has_template(tokenizer))
        if as_json:
            rows += [
                {"tokenizer": tokenizer.name, **({"source": None, "group": group} if by else {"source": group})}
                | _figures(tally)
                | {"added_left_out": added * (tally.documents - tally.conversations)}
                | ({"estimate": estimated} if tally.conversations else {})
                for group, tally in tallies.items()
            ]
        else:
            labelled = [(group or "(none)", tally) for group, tally in tallies.items()]
            labelled += [("Total", whole)] * (len(tallies) != 1)
            print_table(
                [by or "File", "Documents", "Bytes", "Tokens", *_PERCENTILES],
                [(label, *_figures(tally).values()) for label, tally in labelled],
                title=tokenizer.name,
            )
        if whole.conversations:
            guess = ESTIMATE if can_chat(tokenizer) else _NO_TEMPLATE
            how = guess if estimated else "Each went through the chat template."
            say(f"{tokenizer.name}: {counted(whole.conversations, 'conversation')}. {how}")
        if added and (plain := whole.documents - whole.conversations):
            say(
                f"{tokenizer.name} adds {counted(added, 'token')} to each document, {added * plain:,} in "
                "all, which this count leaves out. --add-special includes them."
            )
    if as_json:
        print_json(rows)


def _figures(tally: "Tally") -> dict[str, int | None]:
    lengths = {name: tally.percentile(percent) for name, percent in _PERCENTILES.items()}
    return {"documents": tally.documents, "bytes": tally.bytes, "tokens": tally.tokens, **lengths}
