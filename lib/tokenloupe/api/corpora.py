"""Counting and comparing on many documents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tokenloupe.analysis.corpora.run import run_comparison
from tokenloupe.analysis.count_tables import count_tables
from tokenloupe.analysis.options import CompareOptions, CompareTable, CountOptions
from tokenloupe.analysis.record_lengths import RecordLengths
from tokenloupe.api.calls import READING, inputs_of, log, read_options, table_of, tokenizers_of
from tokenloupe.conversations.template_args import spell_template_args
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.several import Tokenizers
from tokenloupe.workspace.paths import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from tokenloupe.api.compared import Compared


@keywords_in_errors()
def count(
    tokenizers: Tokenizers,
    inputs: Inputs | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    by: str | None = None,
    each: bool = False,
    over: int | None = None,
    longest: int | None = None,
    parse_special: bool = False,
    add_special: bool = False,
    chat: bool = False,
    template: PathLike | None = None,
    template_args: Mapping[str, object] | None = None,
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
) -> "pd.DataFrame":
    """Count documents, bytes and tokens, with percentiles of length: a row for each tokenizer and file, or group.

        count(["gpt2", "t5"], frame, text_field="body", by="language")

    `each`, `over` and `longest` give a row for each record instead: all, those over so many tokens, or the longest.
    Records of messages count as chats. `template` is a chat template or its file, and `template_args` its variables.
    `chat=True` reads fine-tuning data of any shape, such as ShareGPT, Alpaca or preference pairs.
    """
    options = CountOptions.of(
        by=by,
        each=each,
        over=over,
        longest=longest,
        parse_special=parse_special,
        add_special=add_special,
        chat=chat,
        template=template,
        template_args=spell_template_args(template_args),
    )
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    loaded = tokenizers_of(tokenizers)
    if options.lists_records:
        records = RecordLengths(loaded, options)
        with inputs_of(inputs, texts, how, progress) as reading:
            rows = [row for batch in records.batches(reading) for row in batch]
        log(*(notes := records.notes + records.warnings))
        return table_of(rows, [*reading.notes, *reading.warnings, *notes], records.columns)
    with inputs_of(inputs, texts, how, progress) as reading:
        tables = count_tables(loaded, reading, options)
    log(*(notes := [note for table in tables for note in table.meter.notes + table.meter.warnings]))
    return table_of([row for table in tables for row in table.rows()], [*reading.notes, *reading.warnings, *notes])


@keywords_in_errors()
def compare(
    tokenizers: Tokenizers,
    inputs: Inputs | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    by: str | None = None,
    column: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    window: int | None = None,
    price: float | None = None,
    table: CompareTable = "groups",
    group: PathLike | None = None,
    against: str | None = None,
    html: PathLike | None = None,
    csv: PathLike | None = None,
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
) -> "Compared":
    """Measure which tokenizer suits a corpus: a row of metrics for each tokenizer and file, or group.

        compare(["gpt2", "t5"], texts=["Hello world"])[["tokenizer", "bytes_per_token", "lost_share"]]

    The DataFrame also has a `verdict`, and gives any other `table()` or a `chart()` without a new pass.
    """
    from tokenloupe.api.compared import Compared

    options = CompareOptions.of(
        by=by,
        column=column,
        baseline=baseline,
        window=window,
        price=price,
        table=table,
        group=group,
        against=against,
        html=html,
        csv=csv,
        parse_special=parse_special,
        add_special=add_special,
    )
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    loaded = tokenizers_of(tokenizers)
    with inputs_of(inputs, texts, how, progress) as reading:
        tables = run_comparison(loaded, reading, options)
    log(*tables.warnings)
    return Compared.of(tables, options, [*reading.notes, *reading.warnings])
