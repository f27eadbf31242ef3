"""A conversion from start to finish: refuse, write, check, and only then save."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tokenloupe import formats
from tokenloupe.analysis.conversion import llama_cpp, proof, readers
from tokenloupe.analysis.conversion.options import ConvertOptions, Target
from tokenloupe.analysis.conversion.outcome import ConversionOutcome
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.documents.document import Document
from tokenloupe.formats import rank_file_writer, sentencepiece_writer, tokenizer_json_writer
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.gguf import writer as gguf_writer
from tokenloupe.formats.gguf.departures import known_departures
from tokenloupe.formats.written import TokenizerFiles
from tokenloupe.loading import catalog
from tokenloupe.workspace.result_folder import check_free, result_folder, save_folder

OUR_READER = "tokenloupe"
_NO_LLAMA_CPP = (
    "llama-tokenize is not on the PATH, so tokenloupe's own GGUF reader checked this, and llama.cpp did not."
)


class _Format(NamedTuple):
    why_not: Callable[[Tokenizer], str | None]
    write: Callable[[Tokenizer], TokenizerFiles]
    library: Callable[[Mapping[str, bytes]], readers.ResultReader] | None  # GGUF's is a program


TARGETS: dict[Target, _Format] = {
    "tokenizer.json": _Format(tokenizer_json_writer.why_not, tokenizer_json_writer.write, readers.of_tokenizers),
    "tiktoken": _Format(rank_file_writer.why_not, rank_file_writer.write, readers.of_tiktoken),
    "sentencepiece": _Format(sentencepiece_writer.why_not, sentencepiece_writer.write, readers.of_sentencepiece),
    "gguf": _Format(gguf_writer.why_not, gguf_writer.write, None),
}


def why_not(tokenizer: Tokenizer, target: Target) -> str | None:
    """Why this pair cannot work, as a sentence. None does not yet promise the same ids."""
    if (reason := TARGETS[target].why_not(tokenizer)) is None:
        return None
    possible = [name for name, each in TARGETS.items() if each.why_not(tokenizer) is None]
    return f"{tokenizer.name} cannot be converted to {target}: {reason}. It can go to {' or '.join(possible)}."


def convert_as_asked(
    tokenizer: Tokenizer, options: ConvertOptions, documents: Iterable[Document] = (), progress: Progress = no_progress
) -> ConversionOutcome:
    """Saves the result if its ids are the same, or with `force`."""
    folder = result_folder(options.out, options.name, catalog.entries())
    check_free(folder)
    outcome = convert_in_memory(tokenizer, options.to, documents, progress)
    if outcome.agree or options.force:
        save_folder(folder, outcome.files)
        outcome.folder = folder
    return outcome


def convert_in_memory(
    tokenizer: Tokenizer, target: Target, documents: Iterable[Document] = (), progress: Progress = no_progress
) -> ConversionOutcome:
    """The files and their checks, with nothing saved. `documents` are checked after the built-in texts."""
    if reason := why_not(tokenizer, target):
        raise InputError(reason)
    progress(f"Writing {target}", 0, 0)
    files, not_carried = TARGETS[target].write(tokenizer)
    main, name = next(iter(files)), f"{tokenizer.name} as {target}"
    result = formats.build(Source(name, main, files))
    with tempfile.TemporaryDirectory() as scratch:
        own_library = []
        if library := TARGETS[target].library:
            with engine_errors(f"{name} does not load in its own library"):
                own_library.append(library(files))
        elif program := llama_cpp.find_program():
            (model := Path(scratch, main)).write_bytes(files[main])
            own_library.append(llama_cpp.reader(program, model, result))
        ours = [
            readers.of_tokenloupe(result, OUR_READER, parse_special=False, add_special=False),
            readers.of_tokenloupe(result, f"{OUR_READER}, with special tokens", parse_special=True, add_special=True),
        ]
        progress("Checking the ids", 0, 0)
        checks = proof.check(tokenizer, own_library + ours, documents)
    checked_by, warnings = (own_library[0].name, []) if own_library else (OUR_READER, [_NO_LLAMA_CPP])
    if target == "gguf" and (not own_library or checks[0].differing):
        warnings += known_departures(result)
    not_carried += _lost_on_the_way(tokenizer, result)
    return ConversionOutcome(tokenizer.name, target, files, result, checked_by, checks, not_carried, warnings)


def _lost_on_the_way(source: Tokenizer, result: Tokenizer) -> list[str]:
    """What no writer knows of."""
    lost = []
    is_built_in = "tekken_version" in source.source.config or source.source.settings.get("encoding") == "o200k_harmony"
    if is_built_in and not named_templates(result.source):
        lost.append("Its chat format is code and not a template, so the result has none.")
    if names := [text for text in source.special_tokens if text not in result.special_tokens]:
        lost.append(f"{', '.join(names[:3])}{' and others' if names[3:] else ''}: no special token in the result.")
    return lost
