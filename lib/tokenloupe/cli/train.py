"""`tokenloupe train`"""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tokenloupe.cli.options import Json
from tokenloupe.cli.reading import Reading, reads_documents
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

if TYPE_CHECKING:
    from tokenloupe.training.options import TrainOptions
    from tokenloupe.training.quality import Score
    from tokenloupe.training.record import TrainingRecord

_Model = Literal["bpe", "wordpiece", "wordlevel", "sp-unigram", "sp-bpe", "sp-word", "sp-char"]
_RULE_HELP = "Cut at: digits, scripts, camelcase or punctuation. Repeat for more."


@reads_documents
def run(
    reading: Reading,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new or empty folder for the result.")] = None,
    name: Annotated[str | None, Option(help="Instead of --out: keep it in the workspace, under this name.")] = None,
    model: Annotated[_Model, Option(help="bpe is byte-level; sp- models are SentencePiece's.")] = "bpe",
    vocab_size: Annotated[int, Option(metavar="N", help="Special tokens included.")] = 8000,
    special_tokens: Annotated[
        list[str] | None, Option("--special", metavar="TEXT", help="A special token. Repeat for more.")
    ] = None,
    pattern: Annotated[str | None, Option(help="For bpe: gpt2 (the default), cl100k, o200k, or a regex.")] = None,
    normalization: Annotated[
        Literal["none", "nfc", "nfkc"] | None, Option(help="Default: the model's usual one.")
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Lower-case the text.")] = False,
    byte_fallback: Annotated[bool, Option("--byte-fallback", help="Spell unknown characters as bytes.")] = False,
    character_coverage: Annotated[
        float | None, Option(metavar="SHARE", help="Of the text; rarer characters are left out.")
    ] = None,
    split_digits: Annotated[bool, Option("--split-digits", help="One token for each digit.")] = False,
    min_frequency: Annotated[int | None, Option(metavar="N", help="Learn nothing rarer than this.")] = None,
    max_token_length: Annotated[int | None, Option(metavar="N", help="In characters; in bytes for bpe.")] = None,
    delimiter: Annotated[str | None, Option(help="Marks the cuts in the corpus that no token may cross.")] = None,
    pretokenizer: Annotated[str | None, Option(metavar="MODULE:FUNCTION", help="Gives a text's pieces.")] = None,
    rules: Annotated[list[str] | None, Option("--rule", metavar="NAME", help=_RULE_HELP)] = None,
    regex: Annotated[str | None, Option(help="Cut before and after each match.")] = None,
    sample_size: Annotated[str, Option(metavar="SIZE", help="Train on a seeded sample of at most this.")] = "50MB",
    held_out: Annotated[float, Option(metavar="SHARE", help="Keep this much aside, and score the result on it.")] = 0.0,
    sweep: Annotated[
        list[int] | None, Option(metavar="N", help="Also score this smaller size. Repeat for more.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For the sample.")] = 0,
    repeat: Annotated[
        Path | None, Option(metavar="DIR", help="Take the inputs and options from this earlier result.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a tokenizer. The same documents, options and seed give the same bytes."""
    given = dict(locals())
    from tokenloupe.core.sizes import parse_size
    from tokenloupe.training.options import TrainOptions

    given |= {
        "sample_size": parse_size(sample_size),
        "rules": tuple(rules or ()),
        "special_tokens": tuple(special_tokens or ()) or None,
    }
    options, earlier = TrainOptions(**{each: given[each] for each in TrainOptions.__struct_fields__}), None
    folder = _folder(out, name)
    if repeat:
        earlier = _recorded(repeat, options)
        options = earlier.options
        reading.adopt(earlier.inputs, earlier.reading)
    options.check()
    if sweep and not options.held_out:
        raise InputError("--sweep needs text to judge by. Add --held-out 0.05.")
    record, scores = _train(reading, folder, options, pretokenizer, sweep or [], earlier)
    _print_notes(record, earlier, sorted(set(sweep or ()) - {each.vocab_size for each in scores}))
    _print_result(folder, record, scores, as_json)


def _folder(out: Path | None, name: str | None) -> Path:
    from tokenloupe.loading import catalog
    from tokenloupe.workspace import paths
    from tokenloupe.workspace.uploads import safe_name

    if out and name is None:
        return out
    if out or not name:
        raise InputError("Give either --out DIR or --name NAME.")
    if name != safe_name(name):
        raise InputError(f"{quoted(name)} cannot be a name. Use letters, digits, - and _, or give a path after --out.")
    if name.lower() in catalog.entries():
        raise InputError(f"The name {name} would hide the catalog's tokenizer. Choose another.")
    return paths.saved_tokenizers() / name


def _recorded(folder: Path, given: "TrainOptions") -> "TrainingRecord":
    from tokenloupe.training.options import TrainOptions
    from tokenloupe.training.record import read_record

    earlier, defaults = read_record(folder), TrainOptions(pretokenizer=given.pretokenizer)
    if bool(earlier.options.pretokenizer) != bool(given.pretokenizer):  # a record never gets to name code to run
        raise InputError(f"Give --pretokenizer as the recorded run did: {earlier.options.pretokenizer or 'none'}.")
    for name in TrainOptions.__struct_fields__:
        if getattr(given, name) not in (getattr(defaults, name), getattr(earlier.options, name)):
            raise InputError(f"--repeat takes every option from the record. Leave out the {name.replace('_', ' ')}.")
    return earlier


def _train(
    reading: Reading,
    out: Path,
    options: "TrainOptions",
    pretokenizer: str | None,
    sizes: list[int],
    earlier: "TrainingRecord | None",
) -> tuple["TrainingRecord", list["Score"]]:
    from concurrent.futures import ThreadPoolExecutor

    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from tokenloupe.cli.output import console
    from tokenloupe.training import quality
    from tokenloupe.training.boundaries import import_pretokenizer
    from tokenloupe.training.run import run_training

    callback = import_pretokenizer(pretokenizer) if pretokenizer else None
    # The trainers do not say how far they are, so this shows the stage and the time.
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    status = Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )
    task, display = status.add_task(""), ExitStack()

    def show(stage: str) -> None:
        display.close()  # the reader's bar, or the stage before
        status.update(task, description=stage)
        display.enter_context(status)

    def work() -> tuple["TrainingRecord", list["Score"]]:
        documents, names = display.enter_context(reading.documents()), [file.name for file in reading.files]
        corpus = earlier.corpus_sha256 if earlier else None
        result = run_training(
            documents, out, options, names, reading.options(), callback, expected_corpus=corpus, on_stage=show
        )
        return result.record, quality.sweep(result, sizes, show) if result.sample.held_out else []

    try:
        with display:  # in a thread, or Ctrl-C would wait for the native trainer to end
            return ThreadPoolExecutor(1).submit(work).result()
    except KeyboardInterrupt:
        os._exit(130)


def _print_notes(record: "TrainingRecord", earlier: "TrainingRecord | None", unscored: list[int]) -> None:
    from tokenloupe.cli.output import say

    for note in record.notes:
        say(note)
    if unscored:
        say(f"Not scored: {', '.join(map(str, unscored))}. A sweep goes from the model's minimum to the size reached.")
    if earlier and earlier.files != record.files:
        versions = ", ".join(f"{name} {version}" for name, version in earlier.versions.items())
        say(f"The files differ from those of the recorded run, which used {versions}.", style="yellow")


def _print_result(out: Path, record: "TrainingRecord", scores: list["Score"], as_json: bool) -> None:
    from tokenloupe.cli.output import harmless, print_json, print_table

    if as_json:
        facts = {name: getattr(record, name) for name in ("vocab_size", "used_bytes", "corpus_bytes", "notes")}
        held_out = [each._asdict() for each in scores]
        print_json({"path": str(out), **facts, "files": list(record.files), "held_out": held_out})
        return
    print(harmless(f"{record.summary}, saved in {out}"))
    if scores:
        rows = [(each.vocab_size, each.bytes_per_token, 100 * each.lost_share) for each in scores]
        print_table(["Vocabulary", "Bytes per token", "Lost %"], rows, title="On held-out text")
