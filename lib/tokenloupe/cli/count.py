"""`tokenloupe count`"""

from tokenloupe.analysis.options import CountOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs


def run(specs: Specs, inputs: GivenInputs, options: CountOptions, as_json: Json = False) -> None:
    """Count documents, bytes and tokens, with percentiles of length. Records of messages count as chats."""
    from tokenloupe.analysis.count_tables import PERCENTILES, count_tables, figures_of
    from tokenloupe.cli.output import load_all, print_json, print_table, tell

    tokenizers = load_all(specs)
    with inputs.reading() as reading:
        tables = count_tables(tokenizers, reading, options)
    for table in tables:
        if not as_json:
            labelled = [(group or "(none)", tally) for group, tally in table.tallies.items()]
            if len(labelled) != 1:
                labelled.append(("Total", table.whole))
            print_table(
                [options.by or "File", "Documents", "Bytes", "Tokens", *PERCENTILES],
                [(label, *figures_of(tally).values()) for label, tally in labelled],
                title=table.meter.tokenizer.name,
            )
        tell(table.meter.notes, table.meter.warnings)
    if as_json:
        print_json([row for table in tables for row in table.rows()])
