"""Pruning a tokenizer."""

from collections.abc import Iterable, Sequence

from tokenloupe.api.calls import READING, inputs_of, log, read_options, tokenizers_of
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.spec import TokenizerLike
from tokenloupe.training.prune.options import PruneDestination, PruneOptions
from tokenloupe.training.prune.outcome import PruneOutcome
from tokenloupe.training.prune.run import prune_as_asked
from tokenloupe.workspace.paths import PathLike


@keywords_in_errors()
def prune(
    tokenizer: TokenizerLike,
    inputs: Inputs | None = None,
    out: PathLike | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    vocab_size: int | None = None,
    name: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    per: Per = READING.per,
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    no_header: bool = False,
    quoting: Quoting | None = None,
    progress: bool | Progress = False,
) -> PruneOutcome:
    """Keep the `vocab_size` tokens that the corpus needs most, and save them in the folder `out`, or under `name`.

        prune("gpt2", "corpus/*.jsonl", "small-gpt2", vocab_size=8000)

    The result has the new `tokenizer`, the `id_map` from its ids to the old ones, the `gains` for each file,
    the `curve` of cost against size, and the tokens `removed`.
    """
    options, destination = PruneOptions.of(vocab_size=vocab_size), PruneDestination.of(out=out, name=name)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    [loaded] = tokenizers_of([tokenizer])
    with inputs_of(inputs, texts, how, progress) as reading:
        outcome = prune_as_asked(loaded, reading, options, destination)
    log(*outcome.notes, *outcome.warnings)
    return outcome
