"""`tokenloupe chunk`"""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokenloupe.chunking.options import ChunkOptions
from tokenloupe.chunking.output.options import RowOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import OptionalSpecs
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.chunking.output.rows import ChunkRows
    from tokenloupe.documents.reading import Reading

_OUT_HELP = "A .jsonl, .jsonl.gz, .jsonl.zst or .parquet file, written whole or not at all. Default: standard output."
_JSON_HELP = "With --out, print the file's name and its number of chunks. Without, the output is always JSON Lines."


def run(
    inputs: GivenInputs,
    options: ChunkOptions,
    row_options: RowOptions,
    specs: OptionalSpecs = None,
    out: Annotated[str | None, Option("--out", metavar="FILE", help=_OUT_HELP)] = None,
    as_json: Annotated[bool, Option("--json", help=_JSON_HELP)] = False,
) -> None:
    """Cut documents into chunks, as JSON Lines or Parquet."""
    from tokenloupe.chunking.chunker import Chunker
    from tokenloupe.chunking.output.file import ChunkFile
    from tokenloupe.chunking.output.rows import ChunkRows
    from tokenloupe.chunking.run import ChunkingRun
    from tokenloupe.cli.output import load_all, print_json, say, tell
    from tokenloupe.core.wording import counted

    file = None if out is None else ChunkFile(out)
    names = list(dict.fromkeys([*(specs or []), *options.fit]))
    loaded = dict(zip(names, load_all(names), strict=True))
    cutting = ChunkingRun(Chunker.of(list(loaded.values()), [loaded[name] for name in options.fit], options))
    rows = ChunkRows(cutting, row_options, with_headings=options.with_headings)
    try:
        with inputs.reading() as reading:
            warnings = file.write(rows, reading) if file else _print(rows, reading)
    except InputError as error:
        if not cutting.given:
            raise
        outcome = f"The output is incomplete: it stops after {counted(cutting.given, 'chunk')}."
        raise InputError(f"{error} {f'Nothing was written to {out}.' if file else outcome}") from None
    tell(warnings=warnings)
    if file and as_json:
        print_json({"out": file.name, "chunks": cutting.given})
    elif file:
        say(f"Wrote {counted(cutting.given, 'chunk')} to {file.name}.")


def _print(rows: "ChunkRows", reading: "Reading") -> list[str]:
    """Prints the rows as they are cut, and gives the warnings."""
    from tokenloupe.chunking.output.json_lines import JsonLinesWriter

    lines = JsonLinesWriter(sys.stdout.buffer)
    for row in rows.of(reading.documents(*rows.kept)):
        lines.add(row)
    return [*rows.warnings(reading.report), *lines.warnings]
