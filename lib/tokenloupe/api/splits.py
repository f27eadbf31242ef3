"""One text: its splits, one of its tokens explained, and ids back to text."""

from collections.abc import Iterable, Sequence

from tokenloupe.analysis.decoding import DecodedText, GivenIds, decode_rows, rows_of
from tokenloupe.analysis.explain import token as explaining
from tokenloupe.analysis.explain.token import Explanation
from tokenloupe.analysis.options import ExplainOptions
from tokenloupe.api.calls import READING, inputs_of, log, read_options, tokenizers_of
from tokenloupe.core.display import Splits
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.options import EncodeOptions
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, OneDocumentOptions, Per, Quoting, ReadOptions
from tokenloupe.loading.several import Tokenizers
from tokenloupe.loading.spec import TokenizerLike, load


@keywords_in_errors()
def split(
    tokenizers: Tokenizers,
    inputs: Inputs | None = None,
    *,
    text: str | None = None,
    texts: str | Iterable[str] | None = None,
    document: int | None = None,
    parse_special: bool = False,
    add_special: bool = False,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    per: Per = READING.per,
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    no_header: bool = False,
    quoting: Quoting | None = None,
) -> Splits:
    """Cut one text with each tokenizer. Gives a list of `Split`, which a notebook draws side by side.

    split(["gpt2", "t5"], text="Hello world")[0].ids
    """
    switches = EncodeOptions.of(parse_special=parse_special, add_special=add_special)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    chosen = _one_text(inputs, text, texts, document, how)
    return Splits(
        each.split(chosen, parse_special=switches.parse_special, add_special=switches.add_special)
        for each in tokenizers_of(tokenizers)
    )


@keywords_in_errors()
def explain(
    tokenizer: TokenizerLike,
    inputs: Inputs | None = None,
    *,
    text: str | None = None,
    texts: str | Iterable[str] | None = None,
    token: int = 0,
    document: int | None = None,
    parse_special: bool = False,
    add_special: bool = False,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    per: Per = READING.per,
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    no_header: bool = False,
    quoting: Quoting | None = None,
) -> Explanation:
    """Say how a token came about: its merges, its rivals or its matches. A notebook draws the result.

    explain("gpt2", text="unbelievable", token=1).reason
    """
    options = ExplainOptions.of(token=token, parse_special=parse_special, add_special=add_special)
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    chosen = _one_text(inputs, text, texts, document, how)
    found = load(tokenizer).split(chosen, parse_special=options.parse_special, add_special=options.add_special)
    log(*found.warnings)
    return explaining.explain(found, options.token)


@keywords_in_errors()
def decode(tokenizer: TokenizerLike, ids: GivenIds) -> DecodedText:
    """Turn ids back into text. They may be a list, a batch, or a string such as a printed tensor or a log line.

        decode("gpt2", [15496, 995])  # 'Hello world'
        decode("gpt2", "labels: [[-100, 995], [15496, 0]]").rows[0].text  # '[1 masked] world'

    The result is a string with a line for each row. It also has `rows`, `masked` and `notes`.
    """
    decoded = decode_rows(load(tokenizer), rows_of(ids))
    log(*decoded.notes)
    return decoded


def _one_text(
    inputs: Inputs | None, text: str | None, texts: str | Iterable[str] | None, document: int | None, how: ReadOptions
) -> str:
    if text is not None and (texts is not None or not isinstance(text, str)):
        raise InputError("text= takes one string. For several, give only texts=, and choose one with document=.")
    number = OneDocumentOptions.of(document=document).document
    with inputs_of(inputs, texts if text is None else text, how) as reading:
        return reading.one_text(number)
