"""`tokenloupe prune`"""

from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Spec
from tokenloupe.training.prune.options import PruneDestination, PruneOptions


def run(
    spec: Spec, inputs: GivenInputs, options: PruneOptions, destination: PruneDestination, as_json: Json = False
) -> None:
    """Make a vocabulary smaller, keeping the tokens that a corpus needs most. No text becomes unknown."""
    from tokenloupe.cli.output import harmless, load_all, print_json, print_table, tell
    from tokenloupe.training.gain import total
    from tokenloupe.training.prune.run import prune_as_asked

    [tokenizer] = load_all([spec])
    with inputs.reading() as reading:
        outcome = prune_as_asked(tokenizer, reading, options, destination)
    tell(outcome.notes, outcome.warnings)
    if as_json:
        print_json(outcome.to_json())
        return
    print(harmless(f"{outcome.record.summary}, saved in {outcome.folder}"))
    gains = outcome.gains + ([total(outcome.gains)._replace(source="Total")] if outcome.gains[1:] else [])
    rows = [(*row, 0 - 100 * row.saved_share) for row in gains]
    print_table(["File", "Bytes", "Tokens before", "Tokens after", "Change %"], rows)
    print(f"{outcome.reference_changed_share:.1%} of the tokens of an English reference text are cut anew.")
    points = [(each.vocab_size, each.tokens, 100 * each.extra_share) for each in outcome.curve]
    print_table(["Vocabulary", "Tokens", "Change %"], points, title="On a sample, by size")
