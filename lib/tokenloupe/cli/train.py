"""`tokenloupe train`"""

import os

from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json
from tokenloupe.training.options import TrainOptions, TrainRunOptions


def run(inputs: GivenInputs, asked: TrainRunOptions, options: TrainOptions, as_json: Json = False) -> None:
    """Train a tokenizer, or extend one with --base. The same documents, options and seed give the same bytes."""
    from concurrent.futures import ThreadPoolExecutor

    from tokenloupe.cli.output import harmless, print_json, print_table, tell
    from tokenloupe.training.boundaries import import_pretokenizer
    from tokenloupe.training.request import train_as_asked

    pretokenizer = import_pretokenizer(options.pretokenizer) if options.pretokenizer else None
    try:
        with inputs.reading(required=options.needs_text and not asked.repeat) as reading:
            # In a thread, or Ctrl-C would wait for the native trainer to end.
            outcome = ThreadPoolExecutor(1).submit(train_as_asked, reading, options, asked, pretokenizer).result()
    except KeyboardInterrupt:
        os._exit(130)
    tell(outcome.notes, outcome.warnings)
    if as_json:
        print_json(outcome.to_json())
        return
    print(harmless(f"{outcome.run.record.summary}, saved in {outcome.folder}"))
    if (extension := outcome.extension) is not None:
        gains = [(row.source, row.bytes, row.before, row.after, 100 * row.saved_share) for row in extension.gains]
        if gains:
            print_table(
                ["File", "Bytes", "Before", "After", "Saved %"], gains, title=f"Tokens of the {extension.measured_on}"
            )
        print(f"{extension.reference_changed_share:.1%} of the tokens of an English reference text change their ids.")
    elif outcome.scores:
        rows = [(each.vocab_size, each.bytes_per_token, 100 * each.lost_share) for each in outcome.scores]
        print_table(["Vocabulary", "Bytes per token", "Lost %"], rows, title="On held-out text")
    if extension is None and len(outcome.file_scores) > 1:
        files = [(each.source, each.bytes, each.bytes_per_token, 100 * each.lost_share) for each in outcome.file_scores]
        print_table(["File", "Bytes", "Bytes per token", "Lost %"], files, title="On the held-out text of each file")
