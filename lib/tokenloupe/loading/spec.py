"""From a SPEC, as typed after `-t`, to a tokenizer."""

import difflib
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias, Union

from tiktoken.model import MODEL_TO_ENCODING, encoding_name_for_model

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.loading import catalog, choices, openai_files
from tokenloupe.loading.choices import ChoiceNeededError
from tokenloupe.loading.hub import HubId
from tokenloupe.loading.hub_requests import NoRepositoryError
from tokenloupe.loading.local import files_in_subfolders, read_source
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
    an OpenAI model (`gpt-4o`), or a Hub id (`[owner/]name[@revision][:file]`). A final `#pattern=NAME` gives a
    rank file its split pattern.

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
    try:
        source, warnings = _find(target if marker else name, progress or no_progress, guard or allow_all)
    except ChoiceNeededError as error:
        if marker:
            raise ChoiceNeededError(error.problem, [f"{each}{marker}{pattern}" for each in error.specs]) from None
        raise
    tokenizer = formats.build(
        replace(source, name=name, settings={**source.settings, **({"pattern": pattern} if marker else {})})
    )
    tokenizer.warnings += warnings
    return tokenizer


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


class _Found(NamedTuple):
    source: Source
    warnings: Sequence[str] = ()


def _find(target: str, progress: Progress, guard: Guard) -> _Found:
    path = os.path.expanduser(target)  # noqa: PTH111 - Path raises on an unknown user, a NUL or a long name
    refusal = _refusal(Path(path), guard)
    if not refusal and os.path.exists(path):  # noqa: PTH110
        return _from_disk(target, Path(path), guard)
    if target in saved_names():
        return _from_disk(target, paths.saved_tokenizers() / target, guard)
    former = tokenizer_names.former_names()
    if renamed := former.get(target.removeprefix(f"{paths.saved_tokenizers()}{os.sep}")):
        return _from_disk(target, paths.saved_tokenizers() / renamed, guard)
    pasted = target.strip()
    if entry := catalog.entries().get(pasted.lower()) or _openai_model(pasted.lower()):
        return _from_catalog(entry, progress)
    if target in former:
        raise InputError(f"{quoted(target, 200)} was deleted from the workspace. Upload or train it again.")

    unknown = f"{quoted(target, 200)} is not a file, a catalog name, an OpenAI model or a Hub id (owner/name)."
    if not (hub_id := HubId.parse(pasted)):
        if refusal and os.sep in target:
            raise refusal
        raise InputError(f"{unknown} {_suggestion(target, guard)}")
    try:
        return _from_hub(target, hub_id, progress)
    except InputError as error:
        if hub_id.is_listed() or isinstance(error, ChoiceNeededError):  # so the name is no typing mistake
            raise
        if not hub_id.is_bare:
            close = _close_paths(target, guard)
            raise InputError(f"{error} {_did_you_mean(close)}" if close else str(error)) from None
        if isinstance(error, NoRepositoryError):
            raise InputError(f"{unknown} {_suggestion(target, guard)}") from None
        raise InputError(
            f"{quoted(target, 200)} is not a file, a catalog name or an OpenAI model. {_suggestion(target, guard)} "
            f"If you meant a model on the Hub: {error}"
        ) from None


def _from_disk(name: str, path: Path, guard: Guard) -> _Found:
    source = read_source(name, path, guard)
    is_at_top = source.path is not None and source.path.parent == path.absolute()
    if is_at_top and (further := choices.further_folders(files_in_subfolders(path))):
        return _Found(source, [choices.also_there([str(path / folder) for folder in further])])
    return _Found(source)


def _from_hub(name: str, hub_id: HubId, progress: Progress) -> _Found:
    fetched = hub_id.fetch(progress)
    return _Found(read_source(name, fetched.path, allow_all), fetched.warnings)


def _suggestion(target: str, guard: Guard) -> str:
    known = {*catalog.entries(), *saved_names(), *MODEL_TO_ENCODING}
    by_repository = [entry.name for entry in catalog.entries().values() if f"/{target}".lower() in entry.hub.lower()]
    close = [*difflib.get_close_matches(target, known), *_close_paths(target, guard)]
    close = close or (by_repository if target else [])
    return _did_you_mean(close) if close else "`tokenloupe list` shows the names."


def _did_you_mean(close: list[str]) -> str:
    return f"Did you mean {' or '.join(list(dict.fromkeys(close))[:3])}?"


def _close_paths(target: str, guard: Guard) -> list[str]:
    """Paths that exist, and differ a little from this one in their last part."""
    typed = Path(target)
    try:
        guard(folder := typed.parent.expanduser())
        names = [each.name for each in folder.iterdir()]
    except (OSError, ValueError, RuntimeError):  # refused, or no such folder or user
        return []
    return [str(typed.parent / name) for name in difflib.get_close_matches(typed.name, names, cutoff=0.8)]


def _refusal(path: Path, guard: Guard) -> InputError | None:
    """A refused path may still be a name. It is never looked at, so that no error tells whether it exists."""
    try:
        guard(path)
    except InputError as error:
        return error
    return None


def _openai_model(name: str) -> catalog.CatalogEntry | None:
    if name.startswith("ft:"):  # ft:BASE:owner:suffix:id. tiktoken would take ft:gpt-4.1 for a kind of gpt-4
        name = name.split(":")[1]
    try:
        # tiktoken matches by prefix, so a mistyped path such as gpt-4-dir/tokenizer.json would pass for a model.
        return None if "/" in name else catalog.entries().get(encoding_name_for_model(name))
    except KeyError:
        return None


def _from_catalog(entry: catalog.CatalogEntry, progress: Progress) -> _Found:
    if entry.hub_id:
        found = _from_hub(entry.name, entry.hub_id, progress)
    elif entry.builtin:
        found = _Found(read_source(entry.name, catalog.BUILTIN_FOLDER / entry.builtin, allow_all))
    else:
        file = f"{entry.encoding}.tiktoken"
        found = _Found(Source(entry.name, file, {file: openai_files.fetch(entry.encoding, progress)}))
    settings = entry.settings | ({"encoding": entry.encoding} if entry.encoding else {})
    return _Found(replace(found.source, settings=settings), found.warnings)
