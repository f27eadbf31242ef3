"""From a file or folder on disk to the files that make up one tokenizer."""

import os
from collections.abc import Callable
from pathlib import Path

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.core.source import CONFIG_FILES, TEMPLATE_FOLDER, Source
from tokenloupe.formats.gguf import metadata as gguf
from tokenloupe.formats.vocab_and_merges import is_merges
from tokenloupe.loading import choices
from tokenloupe.loading.choices import USUAL_FILES, ChoiceNeededError
from tokenloupe.workspace.guards import Guard

MAX_FILE_BYTES = 200_000_000
_PAIRS = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}
_MAX_FILES_TO_EXAMINE = 50


def read_source(name: str, path: Path, guard: Guard) -> Source:
    """`guard` sees every path before it is read."""

    def read(file: Path) -> bytes:
        guard(file)
        try:
            with file.open("rb") as stream:
                if (data := stream.read(len(gguf.MAGIC))) == gguf.MAGIC:
                    return gguf.extract(str(file), data, stream.read)
                if file.stat().st_size <= MAX_FILE_BYTES:
                    data += stream.read(MAX_FILE_BYTES - len(data))
                if stream.read(1):
                    raise InputError(f"{file} is over {MAX_FILE_BYTES // 10**6} MB, too large for a tokenizer file.")
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        return data

    guard(path)
    main = _main_file(path, read) if path.is_dir() else path
    files = {main.name: read(main)}
    found = formats.detect(files[main.name])
    if found is formats.GGUF:  # it is complete, and a config beside it may be another model's
        return Source(name, main.name, files, path=main.absolute())
    if found is formats.VOCAB_JSON and (merges := _partner(main, lambda file: is_merges(read(file)))):
        files[merges.name] = read(merges)
    elif found is None and is_merges(files[main.name]):
        vocab = _partner(main, lambda file: formats.VOCAB_JSON.recognises(read(file)))
        if vocab is None:
            raise InputError(f"{name} holds merges without their vocabulary. Give vocab.json with it.")
        files[vocab.name], main = read(vocab), vocab
    files |= {config: read(main.parent / config) for config in CONFIG_FILES if (main.parent / config).is_file()}
    templates = sorted(file for file in (main.parent / TEMPLATE_FOLDER).glob("*.jinja") if file.is_file())
    files |= {f"{TEMPLATE_FOLDER}/{file.name}": read(file) for file in templates}
    return Source(name, main.name, files, path=main.absolute())


def _candidates(folder: Path) -> list[Path]:
    """The folder's files that could be part of a tokenizer; none if it is too full to search by content."""
    try:
        files = sorted(file for file in folder.iterdir() if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    files = [file for file in files if file.suffix != gguf.SUFFIX]
    return files if len(files) <= _MAX_FILES_TO_EXAMINE else []


def _main_file(folder: Path, read: Callable[[Path], bytes]) -> Path:
    if usual := next((folder / name for name in USUAL_FILES if (folder / name).is_file()), None):
        return usual
    found = {file: kind for file in _candidates(folder) if (kind := formats.detect(read(file)))}
    if not found and (model := _gguf_model(folder, read)):
        return model
    if not found and (inside := choices.by_folder(files_in_subfolders(folder))):
        chosen = _chosen([folder / name for name in inside], f"{folder} holds several tokenizers")
        return _main_file(chosen, read)
    if not found:
        raise InputError(f"{folder} holds no tokenizer file, such as {', '.join(USUAL_FILES[:4])}. Name the file.")
    best = min(found.values(), key=formats.FORMATS.index)
    return _chosen([file for file, kind in found.items() if kind is best], f"{folder} holds several tokenizers")


def files_in_subfolders(folder: Path) -> list[str]:
    """Those with a usual name, one level down. A linked folder may lie where the guard would not let us look."""
    try:
        inside = [each for each in folder.glob("[!.]*/") if not each.is_symlink()]
    except OSError:
        return []
    return [f"{each.name}/{name}" for each in inside for name in USUAL_FILES if os.path.lexists(each / name)]


def _chosen(places: list[Path], problem: str) -> Path:
    if len(places) > 1:
        raise ChoiceNeededError(problem, [str(place) for place in places])
    return places[0]


def _gguf_model(folder: Path, read: Callable[[Path], bytes]) -> Path | None:
    """Of several files, the later parts of a split model and its image projector have no tokenizer."""
    files = sorted(file for file in folder.glob(f"[!.]*{gguf.SUFFIX}") if file.is_file())
    if len(files) > 1:
        files = [file for file in files if b"tokenizer.ggml.tokens" in read(file)]
    return _chosen(files, f"{folder} holds several models") if files else None


def _partner(file: Path, fits: Callable[[Path], bool]) -> Path | None:
    """The other half of a vocabulary and its merges: by name (`x-vocab.json`, `x-merges.txt`), else by content."""
    for own, other in [*_PAIRS.items(), *map(reversed, _PAIRS.items())]:
        if file.name.endswith(own) and (named := file.with_name(file.name.removesuffix(own) + other)).is_file():
            return named
    fitting = [other for other in _candidates(file.parent) if other != file and fits(other)]
    return _only(fitting, f"Several files could belong with {file}") if fitting else None


def _only(files: list[Path], problem: str) -> Path:
    if len(files) > 1:
        raise InputError(f"{problem}: {', '.join(file.name for file in files)}. Name one, in a folder of its own.")
    return files[0]
