"""`tokenloupe export`"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Spec
from tokenloupe.cli.reading import Reading, reads_documents

if TYPE_CHECKING:
    from tokenloupe.core.tokenizer import Tokenizer
    from tokenloupe.documents.inputs import InputFile
    from tokenloupe.documents.options import ReadOptions
    from tokenloupe.shards.export.options import ExportOptions

Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def _number(text: str, *names: str) -> Any:
    return Option(*names, metavar="N", help=text)


@reads_documents
def run(
    spec: Spec,
    reading: Reading,
    out: Annotated[str, Option(metavar="DIR", help="A new or empty folder. The same command resumes in it.")],
    format: Annotated[
        str, Option(metavar="NAME", help="dolma, megatron, datatrove, llmc, nanogpt or parquet.")
    ] = "dolma",
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="Bytes in a shard, such as 500MB. Default: 1GiB.")
    ] = None,
    oversize: Annotated[
        Literal["error", "split", "skip"], Option(help="For a document larger than a shard.")
    ] = "error",
    files_per_process: Annotated[int, _number("Input files for each group of shards.")] = 1,
    dtype: Annotated[str | None, Option(metavar="NAME", help="Default: the smallest that holds every id.")] = None,
    add_bos: Annotated[bool, Option("--bos/--no-bos", help="Start each document with BOS.")] = False,
    add_eos: Annotated[bool, Option("--eos/--no-eos", help="End each document with EOS; in llmc, start it.")] = True,
    bos_id: Annotated[int | None, _number("Start each document with this id.")] = None,
    eos_id: Annotated[int | None, _number("Use this id as EOS.")] = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    shuffle: Annotated[bool, Option("--shuffle", help="Shuffle the files, and the documents within a window.")] = False,
    shuffle_window: Annotated[int, _number("Documents shuffled at a time.")] = 10_000,
    seed: Annotated[int, _number("For the shuffle and the validation split.")] = 0,
    validation: Annotated[float, Option(metavar="SHARE", help="Documents to hold out, such as 0.01.")] = 0.0,
    max_documents: Annotated[int | None, _number("Stop after this many documents.")] = None,
    max_tokens: Annotated[int | None, _number("Stop before going over this many tokens.")] = None,
    sequence_length: Annotated[int | None, _number("The most tokens in a sequence.")] = None,
    cut: Annotated[Literal["window", "trim"], Option(help="What happens to a longer document.")] = "window",
    overlap: Annotated[int, _number("Tokens that a window repeats.")] = 0,
    pack: Annotated[
        Literal["pad", "concatenate", "first-fit", "best-fit"] | None, Option(help="Fill rows of the sequence length.")
    ] = None,
    pad_id: Annotated[int | None, _number("Fills packed rows. Default: EOS, or 0 in parquet.")] = None,
    processes: Annotated[int | None, _number("Groups written at a time. Default: up to one a core, if large.")] = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Write token shards for a trainer."""
    given = dict(locals())
    from tokenloupe.cli.output import load_all
    from tokenloupe.core.sizes import parse_size
    from tokenloupe.shards.export.options import ExportOptions
    from tokenloupe.shards.export.workers import suggested_processes

    given["max_size"] = None if max_size is None else parse_size(max_size)
    options = ExportOptions(**{name: given[name] for name in ExportOptions.__struct_fields__ if name in given})
    if processes is None:
        processes = suggested_processes(sum(file.size for file in reading.files))
    export_and_report(
        load_all([spec])[0], reading.files, out, reading.options(), options, processes, scheduler, as_json
    )


def export_and_report(
    tokenizer: "Tokenizer",
    files: list["InputFile"],
    out: str,
    reading: "ReadOptions",
    options: "ExportOptions",
    processes: int,
    scheduler: str | None,
    as_json: bool,
) -> None:
    from tokenloupe.cli.output import print_json, progress_bar, say
    from tokenloupe.shards.export.run import run_export
    from tokenloupe.shards.export.summary import summary, warnings

    try:
        with progress_bar() as show:
            manifest = run_export(
                tokenizer,
                files,
                out,
                reading,
                options,
                processes=processes,
                scheduler=scheduler,
                progress=lambda now: show(f"{now.tokens:,} tokens", now.bytes_read, now.bytes_in_all),
            )
    except KeyboardInterrupt:
        say("Stopped. Run the same command again to resume.", style="yellow")
        raise
    for warning in warnings(manifest):
        say(warning, style="yellow")
    if as_json:
        print_json(manifest)
    else:
        print(f"{summary(manifest)} in {out}")
