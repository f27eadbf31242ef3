"""`tokenloupe count`"""

import sys

from tokenloupe.analysis.options import CountOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs
from tokenloupe.core.progress import no_progress


def run(specs: Specs, inputs: GivenInputs, options: CountOptions, as_json: Json = False) -> None:
    """Count documents, bytes and tokens, with percentiles of length. --chat reads fine-tuning data."""
    (_list_records if options.lists_records else _give_totals)(specs, inputs, options, as_json)


def _list_records(specs: Specs, inputs: GivenInputs, options: CountOptions, as_json: bool) -> None:
    from tokenloupe.analysis.record_lengths import RecordLengths
    from tokenloupe.cli.count_records import print_json_list, print_rows
    from tokenloupe.cli.output import load_all, tell

    records = RecordLengths(load_all(specs), options)
    show = print_json_list if as_json else print_rows
    with inputs.reading() as reading:
        batches = records.batches(reading)
        if options.longest:
            batches = iter(list(batches))  # printed once the progress bar is gone
        else:
            if sys.stdout.isatty():
                reading.progress = no_progress  # a bar would be drawn among the rows
            show(batches)
    if options.longest:
        show(batches)
    sys.stdout.flush()  # the notes follow the rows
    tell(records.notes, records.warnings)


def _give_totals(specs: Specs, inputs: GivenInputs, options: CountOptions, as_json: bool) -> None:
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
