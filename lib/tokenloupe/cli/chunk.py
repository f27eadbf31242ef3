"""`tokenloupe chunk`"""

from typing import Annotated

from typer import Option

from tokenloupe.chunking.options import ChunkOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import OptionalSpecs
from tokenloupe.core.errors import InputError


def run(
    inputs: GivenInputs,
    options: ChunkOptions,
    specs: OptionalSpecs = None,
    as_json: Annotated[bool, Option("--json", help="Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Cut documents into chunks, as JSON Lines."""
    from tokenloupe.chunking.chunker import Chunker
    from tokenloupe.chunking.run import ChunkingRun
    from tokenloupe.cli.output import load_all, print_json, tell
    from tokenloupe.core.wording import counted

    names = list(dict.fromkeys([*(specs or []), *options.fit]))
    loaded = dict(zip(names, load_all(names), strict=True))
    cutting = ChunkingRun(Chunker.of(list(loaded.values()), [loaded[name] for name in options.fit], options))
    try:
        with inputs.reading() as reading:
            for chunk in cutting.chunks(reading.documents()):
                print_json(chunk)
    except InputError as error:
        if not cutting.given:
            raise
        raise InputError(
            f"{error} The output is incomplete: it stops after {counted(cutting.given, 'chunk')}."
        ) from None
    tell(warnings=cutting.warnings)
