"""A tokenizer in another format."""

from collections.abc import Iterable, Sequence

from tokenloupe.analysis.conversion.options import ConvertOptions, Target
from tokenloupe.analysis.conversion.outcome import ConversionOutcome
from tokenloupe.analysis.conversion.run import convert_as_asked
from tokenloupe.api.calls import READING, inputs_of, log, read_options
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.spec import TokenizerLike, load
from tokenloupe.workspace.paths import PathLike

_DEFAULTS = ConvertOptions()


@keywords_in_errors()
def convert(
    tokenizer: TokenizerLike,
    to: Target = _DEFAULTS.to,
    out: PathLike | None = None,
    *,
    name: str | None = None,
    force: bool = False,
    inputs: Inputs | None = None,
    texts: str | Iterable[str] | None = None,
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
) -> ConversionOutcome:
    """Write a tokenizer in another format, in the new folder `out` or in the workspace under `name`.

        convert("cl100k_base", "tokenizer.json", "cl100k-hf").agree

    The result is first checked on built-in texts, and on any `inputs` or `texts`. If its ids differ, `agree` is False,
    `smallest` has the input that shows it, and nothing is written without `force`. `not_carried` says what the format
    cannot hold, and `tokenizer` is the result, loaded.
    """
    options = ConvertOptions.of(to=to, out=out, name=name, force=force)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    with inputs_of(inputs, texts, how, progress, required=False) as reading:
        documents = reading.documents() if reading.files else ()
        outcome = convert_as_asked(load(tokenizer), options, documents, reading.progress)
    log(*outcome.not_carried, *outcome.warnings)
    if not outcome.agree:
        log(outcome.verdict, next(check.verdict for check in outcome.checks if check.differing))
    return outcome
