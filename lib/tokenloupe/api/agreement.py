"""Where two encoders differ."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex

from tokenloupe.analysis.agreement.check import Agreement
from tokenloupe.analysis.agreement.inputs import reported
from tokenloupe.analysis.agreement.run import documents_of, run_check
from tokenloupe.analysis.agreement.sides import FunctionSide, Side
from tokenloupe.analysis.options import AgreeOptions
from tokenloupe.api.calls import READING, inputs_of, log, read_options
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.objects import is_a, table_rows
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.live import is_live
from tokenloupe.loading.spec import TokenizerLike, load
from tokenloupe.workspace.paths import PathLike

_DEFAULTS = AgreeOptions()


@keywords_in_errors()
def agree(
    tokenizer: TokenizerLike,
    other: TokenizerLike | Callable[[str], Iterable[SupportsIndex]] | None = None,
    texts: str | Iterable[str | Document] | None = None,
    *,
    inputs: Inputs | None = None,
    vectorized: bool = False,
    command: str | None = None,
    ids: PathLike | None = None,
    env_prefix: str | None = None,
    timeout: float = _DEFAULTS.timeout,
    bytes: int | None = None,
    strict: bool = False,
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
    progress: bool | Progress = False,
) -> Agreement:
    """Check that `other` gives the same ids: anything that `load` takes, or a function from text to ids.

        agree("gpt2", tiktoken.get_encoding("r50k_base"), ["Hello world"]).agree

    With no `texts` or `inputs`, built-in hard cases are used. The result has `agree`, `documents`, `differing`,
    `causes` and `first`, which has `id`, `offset`, `stage` and `minimal`. Its `checklist` compares the vocabulary,
    special and added tokens, decoding, chat template and probes. With `strict`, a failure there makes `agree` false.
    """
    if isinstance(other, str) and other == "vectorized":
        other, vectorized = None, True
    options = AgreeOptions.of(
        vectorized=vectorized,
        command=command,
        ids=ids,
        env_prefix=env_prefix,
        timeout=timeout,
        bytes=bytes,
        strict=strict,
        parse_special=parse_special,
        add_special=add_special,
    )
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    if texts is not None and (inputs is not None or options.bytes):
        raise InputError("texts cannot go with inputs or bytes, which are for files and tables.")
    if table_rows(texts) and not is_a(texts, "pandas", "Series"):
        inputs, texts = texts, None
    with inputs_of(inputs, None, how, progress, required=False) as reading:
        progress = reading.progress
        documents = documents_of(reading, options) if texts is None else reported(_numbered(texts), "Reading", progress)
        result, side = run_check(load(tokenizer), [] if other is None else [_side(other)], documents, options, progress)
    log(side.complaint, *result.warnings)
    if result.agree and result.failed_parts:
        log(f"The ids agree on these texts. {result.checklist_verdict()} See `checklist`; --strict fails on that.")
    elif result.agree and strict and any(each.status == "not checked" for each in result.checklist):
        log(result.checklist_verdict())
    return result


def _side(other: Any) -> Tokenizer | Side:
    # transformers' tokenizers can be called too, but do not give a list of ids.
    return FunctionSide(other) if callable(other) and not is_live(other) else load(other)


def _numbered(texts: str | Iterable[str | Document]) -> Iterator[Document]:
    if isinstance(texts, os.PathLike | Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"texts takes strings, not a {type(texts).__name__}. Give files and records as inputs=.")
    for number, each in enumerate([texts] if isinstance(texts, str) else texts):
        if not isinstance(each, str | Document):
            raise InputError(f"Text {number} is a {type(each).__name__}, not a string. Give records as inputs=.")
        yield (
            each
            if isinstance(each, Document)
            else Document(str(number), replace_surrogates(each)[0], "texts", number + 1)
        )
