"""Chunks as a table."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tokenloupe.api.calls import READING, inputs_of, log, read_options, table_of
from tokenloupe.chunking.chunker import Chunker
from tokenloupe.chunking.fit import load_with_fitted
from tokenloupe.chunking.options import ChunkOptions, Mode
from tokenloupe.chunking.output.file import ChunkFile
from tokenloupe.chunking.output.options import RowOptions
from tokenloupe.chunking.output.rows import ChunkRows, Row
from tokenloupe.chunking.run import ChunkingRun
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.inputs import Inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.loading.several import Tokenizers
from tokenloupe.workspace.paths import PathLike

if TYPE_CHECKING:
    import pandas as pd

_DEFAULTS = ChunkOptions()


@keywords_in_errors()
def chunk(
    tokenizers: Tokenizers | None = None,
    inputs: Inputs | None = None,
    *,
    texts: str | Iterable[str] | None = None,
    size: int | None = None,
    mode: Mode = _DEFAULTS.mode,
    overlap: int = _DEFAULTS.overlap,
    fit: bool | Tokenizers = False,
    prefix: str = _DEFAULTS.prefix,
    with_headings: bool = False,
    add_bos: bool = False,
    add_eos: bool = False,
    parse_special: bool = False,
    add_special: bool = False,
    keep_field: str | Sequence[str] = (),
    out: PathLike | None = None,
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
    """Cut documents into chunks, with a row for each.

        chunk("gpt2", "notes/*.md", size=256, overlap=32)
        chunk("gpt2", "posts.jsonl", size=256, keep_field=["url", "meta.lang"], out="chunks.parquet")
        chunk("gpt2", "site/", size=256, mode="structure", with_headings=True, input_format="html")

    `mode="structure"` keeps functions, code blocks, tables and list items whole when they fit. `with_headings` puts the
    heading path and a cut table's header row in front of each chunk; `embed_text` is then the text to embed.
    `fit` names the models whose own length each chunk must fit. True means those in `tokenizers`.
    With `out`, the chunks go to that file as they are cut, and the table has one row: `out` and `chunks`.
    """
    options = ChunkOptions.of(
        size=size,
        mode=mode,
        overlap=overlap,
        prefix=prefix,
        with_headings=with_headings,
        add_bos=add_bos,
        add_eos=add_eos,
        parse_special=parse_special,
        add_special=add_special,
    )
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    cutting = ChunkingRun(Chunker.of(*load_with_fitted(tokenizers, fit), options))
    rows = ChunkRows(cutting, RowOptions.of(keep_field=keep_field), with_headings=options.with_headings)
    file = None if out is None else ChunkFile(out)
    with inputs_of(inputs, texts, how, progress) as reading:
        if file:
            warnings = file.write(rows, reading)
            table: list[Row] = [{"out": file.name, "chunks": cutting.given}]
        else:
            table = list(rows.of(reading.documents(*rows.kept)))
            warnings = rows.warnings(reading.report)
    log(*warnings)
    return table_of(table, [*reading.notes, *reading.warnings, *warnings], () if file else rows.columns)
