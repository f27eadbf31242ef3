"""From a SPEC, as typed after `-t`, to a tokenizer."""

import difflib
import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias, Union

from tiktoken.model import MODEL_TO_ENCODING, encoding_name_for_model

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.loading import catalog, openai_files
from tokenloupe.loading.hub import HubId
from tokenloupe.loading.local import read_source
from tokenloupe.workspace import paths, tokenizer_names
from tokenloupe.workspace.guards import Guard, allow_all
from tokenloupe.workspace.paths import PathLike

if TYPE_CHECKING:
    import sentencepiece
    import tiktoken
    import tokenizers
    from tokenizers.implementations.base_tokenizer import BaseTokenizer


class TransformersTokenizer(Protocol):
    """Stands for transformers' classes, since that library need not be installed."""

    def get_added_vocab(self) -> dict[str, int]: ...


TokenizerLike: TypeAlias = Union[
    PathLike,
    Tokenizer,
    "tiktoken.Encoding",
    "sentencepiece.SentencePieceProcessor",
    "tokenizers.Tokenizer",
    "BaseTokenizer",
    TransformersTokenizer,
]


def load(spec: TokenizerLike) -> Tokenizer:
    """Load a tokenizer, downloading its files if need be.

        load("gpt2").encode("Hello world")  # [15496, 995]
        load(tiktoken.get_encoding("o200k_base"))

    A string or path is, in this order: a file or folder, something trained or uploaded here, a catalog name (`gpt2`),
    an OpenAI model (`gpt-4o`), or a Hub id (`owner/name[@revision][:file]`). A final `#pattern=NAME` gives a rank
    file its split pattern.

    An object of tiktoken, SentencePiece, tokenizers or transformers is copied as it stands, with its added tokens.
    It is refused if the copy would not give its ids. A `Tokenizer` is given back as it is.
    """
    if isinstance(spec, Tokenizer):
        return spec
    if isinstance(spec, str | os.PathLike):
        tokenizer = load_watched(spec)
        for warning in tokenizer.named_warnings():
            logging.getLogger("tokenloupe").warning("%s", warning)
        return tokenizer
    from tokenloupe.loading.live import from_live

    return from_live(spec)


def load_watched(spec: PathLike, *, progress: Progress | None = None, guard: Guard | None = None) -> Tokenizer:
    """`progress(file, done, total)` follows downloads; `guard` sees each of the user's paths before it is read."""
    name = os.fspath(spec)
    target, marker, pattern = name.rpartition("#pattern=")
    source = _find(target if marker else name, progress or no_progress, guard or allow_all)
    return formats.build(
        replace(source, name=name, settings={**source.settings, **({"pattern": pattern} if marker else {})})
    )


def saved_names() -> list[str]:
    """The tokenizers that were trained or uploaded here. Hidden folders are still being written."""
    return sorted(folder.name for folder in paths.saved_tokenizers().glob("[!.]*") if folder.is_dir())


@dataclass(frozen=True)
class Named:
    """A tokenizer that can be loaded by name, as a listing shows it."""

    name: str
    title: str
    engine: str | None
    on_disk: bool
    gated: bool


def named_tokenizers() -> list[Named]:
    """Every SPEC that is a plain name: those saved here, then the catalog."""
    saved = [Named(name, "Trained or uploaded here", None, True, False) for name in saved_names()]
    return saved + [Named(e.name, e.title, e.engine, e.on_disk(), e.gated) for e in catalog.entries().values()]


def _find(target: str, progress: Progress, guard: Guard) -> Source:
    path = os.path.expanduser(target)  # noqa: PTH111 - Path raises on an unknown user, a NUL or a long name
    refusal = _refusal(Path(path), guard)
    if not refusal and os.path.exists(path):  # noqa: PTH110
        return read_source(target, Path(path), guard)
    if target in saved_names():
        return read_source(target, paths.saved_tokenizers() / target, guard)
    former = tokenizer_names.former_names()
    if renamed := former.get(target.removeprefix(f"{paths.saved_tokenizers()}{os.sep}")):
        return read_source(target, paths.saved_tokenizers() / renamed, guard)
    pasted = target.strip()
    if entry := catalog.entries().get(pasted.lower()) or _openai_model(pasted.lower()):
        return _from_catalog(entry, progress)
    if hub_id := HubId.parse(pasted):
        return read_source(target, hub_id.fetch(progress), allow_all)
    if refusal and os.sep in target:
        raise refusal
    if target in former:
        raise InputError(f"{quoted(target, 200)} was deleted from the workspace. Upload or train it again.")

    known = {*catalog.entries(), *saved_names(), *MODEL_TO_ENCODING}
    by_repository = [entry.name for entry in catalog.entries().values() if f"/{target}".lower() in entry.hub.lower()]
    close = difflib.get_close_matches(target, known) or (by_repository if target else [])
    raise InputError(
        f"{quoted(target, 200)} is not a file, a catalog name, an OpenAI model or a Hub id (owner/name). "
        + (f"Did you mean {' or '.join(close[:3])}?" if close else "`tokenloupe list` shows the names.")
    )


def _refusal(path: Path, guard: Guard) -> InputError | None:
    """A refused path may still be a name. It is never looked at, so that no error tells whether it exists."""
    try:
        guard(path)
    except InputError as error:
        return error
    return None


def _openai_model(name: str) -> catalog.CatalogEntry | None:
    try:
        # tiktoken matches by prefix, so a mistyped path such as gpt-4-dir/tokenizer.json would pass for a model.
        return None if "/" in name else catalog.entries().get(encoding_name_for_model(name))
    except KeyError:
        return None


def _from_catalog(entry: catalog.CatalogEntry, progress: Progress) -> Source:
    if entry.hub_id:
        source = read_source(entry.name, entry.hub_id.fetch(progress), allow_all)
    elif entry.builtin:
        source = read_source(entry.name, catalog.BUILTIN_FOLDER / entry.builtin, allow_all)
    else:
        file = f"{entry.encoding}.tiktoken"
        source = Source(entry.name, file, {file: openai_files.fetch(entry.encoding, progress)})
    return replace(source, settings=entry.settings | ({"encoding": entry.encoding} if entry.encoding else {}))
