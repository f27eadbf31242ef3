"""`tokenloupe train`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from tokenloupe.cli.options import Json
from tokenloupe.cli.reading import Reading, reads_documents
from tokenloupe.errors import InputError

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
    from tokenloupe import paths
    from tokenloupe.cli.output import print_json, print_table, say
    from tokenloupe.jobs.workspace import safe_name
    from tokenloupe.sizes import parse_size
    from tokenloupe.training import quality
    from tokenloupe.training.boundaries import import_pretokenizer
    from tokenloupe.training.options import TrainOptions
    from tokenloupe.training.record import read_record
    from tokenloupe.training.run import run_training

    if (out is None) == (name is None):
        raise InputError("Give either --out DIR or --name NAME.")
    out = out or paths.saved_tokenizers() / safe_name(name or "")
    given |= {
        "sample_size": parse_size(sample_size),
        "rules": tuple(rules or ()),
        "special_tokens": tuple(special_tokens or ()) or None,
    }
    options, corpus = TrainOptions(**{each: given[each] for each in TrainOptions.__struct_fields__}), None
    if repeat:
        earlier = read_record(repeat)
        if bool(earlier.options.pretokenizer) != bool(pretokenizer):  # a record never gets to name code to run
            raise InputError(f"Give --pretokenizer as the recorded run did: {earlier.options.pretokenizer or 'none'}.")
        options, corpus = earlier.options, earlier.corpus_sha256
        reading.adopt(earlier.inputs, earlier.reading)
    options.check()
    if sweep and not options.held_out:
        raise InputError("--sweep needs text to judge by. Add --held-out 0.05.")
    callback = import_pretokenizer(pretokenizer) if pretokenizer else None

    with reading.documents() as documents:
        names = [file.name for file in reading.files]
        result = run_training(documents, out, options, names, reading.options(), callback, expected_corpus=corpus)
    record = result.record
    scores = quality.sweep(result, sweep or []) if result.sample.held_out else []
    for note in [
        *record.notes,
        *["The corpus is too small to hold any of it out."] * bool(options.held_out and not scores),
    ]:
        say(note)
    if as_json:
        used = {"used_bytes": record.used_bytes, "corpus_bytes": record.corpus_bytes, "files": list(record.files)}
        print_json(
            {
                "path": str(out),
                "vocab_size": record.vocab_size,
                **used,
                "notes": record.notes,
                "held_out": [each._asdict() for each in scores],
            }
        )
        return
    print(f"{record.summary}, saved in {out}")
    if scores:
        rows = [(each.vocab_size, each.bytes_per_token, 100 * each.lost_share) for each in scores]
        print_table(["Vocabulary", "Bytes per token", "Lost %"], rows, title="On held-out text")
