"""Training a tokenizer."""

import os
from collections.abc import Iterable, Sequence

from tokenloupe.api.calls import READING, inputs_of, log, read_options, table_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.spec import TokenizerLike, load
from tokenloupe.training.boundaries import Pretokenizer
from tokenloupe.training.options import Model, Normalization, TrainOptions, TrainRunOptions
from tokenloupe.training.request import train_as_asked
from tokenloupe.workspace.paths import PathLike

_DEFAULTS = TrainOptions()


@keywords_in_errors()
def train(
    inputs: Inputs | None = None,
    out: PathLike | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    name: str | None = None,
    model: Model = _DEFAULTS.model,
    vocab_size: int = _DEFAULTS.vocab_size,
    special_tokens: Sequence[str] | None = None,
    pattern: str | None = None,
    normalization: Normalization | None = None,
    lowercase: bool = False,
    byte_fallback: bool = False,
    character_coverage: float | None = None,
    split_digits: bool = False,
    min_frequency: int | None = None,
    max_token_length: int | None = None,
    delimiter: str | None = None,
    rules: Sequence[str] = (),
    regex: str | None = None,
    pretokenizer: Pretokenizer | None = None,
    sample_size: int | str = _DEFAULTS.sample_size,
    held_out: float = _DEFAULTS.held_out,
    seed: int = _DEFAULTS.seed,
    base: TokenizerLike | None = None,
    add: int | None = None,
    words: Sequence[str] = (),
    sweep: Sequence[int] = (),
    repeat: PathLike | None = None,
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
) -> Tokenizer:
    """Train a tokenizer, save it in the new folder `out` or in the workspace under `name`, and give it.

        train("corpus/*.jsonl", "my-bpe", model="bpe", vocab_size=16_000)

    `pretokenizer(text)` gives pieces that join back to the text; no learned token crosses from one to the next.
    With `held_out`, the result's `held_out` is a DataFrame of scores, with a row for its size and each in `sweep`.
    Its `held_out_by_file` has a row for each input file.

    With `base` it extends that tokenizer, by `add` learned tokens, your own `words` and `special_tokens`.
    The result's `extension` then has the new tokens, and the tokens before and after for each file.
    """
    live = None if base is None or isinstance(base, str | os.PathLike) else load(base)
    options = TrainOptions.of(
        model=model,
        vocab_size=vocab_size,
        special_tokens=special_tokens,
        pattern=pattern,
        normalization=normalization,
        lowercase=lowercase,
        byte_fallback=byte_fallback,
        character_coverage=character_coverage,
        split_digits=split_digits,
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        delimiter=delimiter,
        rules=rules,
        regex=regex,
        pretokenizer=_name_of(pretokenizer),
        sample_size=sample_size,
        held_out=held_out,
        seed=seed,
        base=live.name if live else base,
        add=add,
        words=words,
    )
    asked = TrainRunOptions.of(out=out, name=name, sweep=sweep, repeat=repeat)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    with inputs_of(inputs, texts, how, progress, required=options.needs_text and repeat is None) as reading:
        outcome = train_as_asked(reading, options, asked, pretokenizer, live)
    log(*outcome.notes, *outcome.warnings)
    if outcome.scores:
        outcome.run.tokenizer.held_out = table_of([score._asdict() for score in outcome.scores], [])
        outcome.run.tokenizer.held_out_by_file = table_of([score._asdict() for score in outcome.file_scores], [])
    outcome.run.tokenizer.extension = outcome.extension
    return outcome.run.tokenizer


def _name_of(pretokenizer: Pretokenizer | None) -> str | None:
    if pretokenizer is None:
        return None
    if not callable(pretokenizer):
        raise InputError(f"pretokenizer is {pretokenizer!r}. Give the function itself.")
    return f"{getattr(pretokenizer, '__module__', '')}:{getattr(pretokenizer, '__name__', 'function')}"
