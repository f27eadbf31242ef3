"""The open dataset, and what has been learnt about it. The session keeps it until a file or an option changes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import streamlit as st
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.manifest import NAME
from tokenloupe.shards.opening import DTYPES
from tokenloupe.shards.origins import Origin
from tokenloupe.shards.places import Places
from tokenloupe.shards.stored_files import is_remote, path_of
from tokenloupe.shards.verify import Verdict, verify
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import exposure, facts, messages, page, sources
from tokenloupe.ui.parts.short_names import shortener
from tokenloupe.ui.parts.streamlit_internals import Container

SMALL_TOKENS = 5_000_000  # up to here, reading everything needs no click
_AnyId = Annotated[int, msgspec.Meta(ge=0, le=2**32)]
_NO_TOKENIZER = "None: ids only"


@dataclass
class Opened:
    """Shards on the page, and what has been found out about them so far."""

    dataset: Shards
    tokenizer: Tokenizer | None
    arguments: list[str]  # for `tokenloupe shards`
    stamp: object
    searched: bool = False  # for documents
    ends: NDArray[np.int64] | None = None  # of the documents or sequences, if the search found them
    verdict: Verdict | None = None

    def find_documents(self) -> None:
        if not self.searched:
            with progress_bar("Finding the documents") as advance:
                self.ends = Places(self.dataset).sequence_ends if self.dataset.find_documents(advance) else None
            self.searched = True

    def verify(self) -> None:
        self.find_documents()
        with progress_bar("Reading every token") as advance:
            self.verdict = verify(self.dataset, advance)

    def show_facts(self) -> None:
        dataset, shards = self.dataset, self.dataset.shards
        kinds = ", ".join(dict.fromkeys(f"{shard.format} {shard.dtype.name}" for shard in shards))
        listed = sum(each.documents for each in dataset.records.values())
        if dataset.is_cut:
            counts = {"documents": listed, "sequences": dataset.sequences}
        else:
            counts = {"documents": listed if self.ends is None else len(self.ends)}
        facts.show(
            {
                "tokens": f"{dataset.all_tokens:,}",
                **self._trained_fact(),
                **{noun: f"{count:,}" if count else "?" for noun, count in counts.items()},
                "shard" if len(shards) == 1 else "shards": f"{len(shards):,}",
                "without indexes": show_size(sum(shard.size for shard in shards)),
                "format, from its manifest" if dataset.manifest else "format, with no manifest": kinds or "?",
            }
        )

    def _trained_fact(self) -> dict[str, str]:
        if not self.dataset.has_masks:
            return {}
        if not self.verdict or (trained := self.verdict.trained_tokens) is None:
            return {"trained on": "?"}
        return {f"trained on: {counted(trained, 'token')}": f"{trained / max(self.dataset.all_tokens, 1):.1%}"}

    def place_of(self, origin: Origin) -> str:
        """Its file, and its line or row there."""
        manifest = self.dataset.manifest
        return sources.place(origin.source, origin.line, manifest.reading.get("format") if manifest else None)

    @property
    def noun(self) -> str:
        """What one stretch of these shards is called."""
        return "sequence" if self.dataset.is_cut else "document"


def open_shards(path: Path, row: Container) -> Opened:
    """Draws the choice of tokenizer and the options in `row`."""
    chosen = {each.spec: each.tokenizer for each in tokenizers.chosen()}
    place = row.container(width=180)
    with row.popover("Read as"):
        messages.note("For shards with no manifest, when the guess is wrong.")
        formats = page.kept("shards-format", holds=str | None, among=FORMATS, scope=str(path))
        dtypes = page.kept("shards-dtype", holds=str | None, among=DTYPES, scope=str(path))
        ids = page.kept("shards-eos-id", holds=_AnyId | None, scope=str(path))
        given: dict[str, Any] = {
            "format": st.selectbox("Format", list(FORMATS), None, placeholder="detected", **formats),
            "dtype": st.selectbox("dtype", DTYPES, None, placeholder="detected", **dtypes),
            "eos_id": st.number_input("EOS id", 0, 2**32, None, placeholder="the tokenizer's", **ids),
        }
    plain = _kept("shards_plain", path, None, given)
    own = [f"Its own: {plain.tokenizer.name}"] if plain.tokenizer else []
    # Any tokenizer gives plausible text, so one is the default only if the user chose it and no other.
    is_asked_for = len(chosen) == 1 and not tokenizers.untouched()
    specs = [*own, *chosen] if own else [*chosen, _NO_TOKENIZER] if is_asked_for else [_NO_TOKENIZER, *chosen]
    kept = page.kept("shards-tokenizer", among=specs, scope=str(path))
    spec = place.selectbox("Tokenizer", specs, format_func=shortener(), **kept)
    opened = _kept("shards_chosen", path, (spec, chosen[spec]), given) if spec in chosen else plain
    if opened.dataset.tokens <= SMALL_TOKENS and not opened.verdict:
        opened.verify()
    return opened


def _kept(slot: str, path: Path, chosen: tuple[str, Tokenizer] | None, given: dict[str, Any]) -> Opened:
    key, kept = (path, chosen, given), st.session_state.get(slot)
    if kept and kept[0] == key and kept[1].stamp == _stamp(kept[1].dataset):
        opened: Opened = kept[1]
        return opened
    try:
        dataset = Shards(path, tokenizer=chosen[1] if chosen else None, guard=exposure.guard, **given)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    try:
        tokenizer = dataset.tokenizer
    except InputError as error:  # the sidebar's tokenizers can stand in
        tokenizer = None
        dataset.problems.append(str(error))
    arguments = [str(path.absolute()), *(["-t", chosen[0]] if chosen else [])]
    for name, value in given.items():
        arguments += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
    opened = Opened(dataset, tokenizer, arguments, _stamp(dataset))
    st.session_state[slot] = key, opened
    return opened


def _stamp(dataset: Shards) -> object:
    """Changes when a file does, so that the page opens it again."""
    if is_remote(dataset.path):  # one request, since this runs at every click
        first = dataset.shards[0].path if dataset.shards else dataset.path
        mark = path_of(str(dataset.folder / NAME if dataset.manifest else first))  # afresh, with nothing remembered
        return mark.stat() if mark.is_file() else None
    stamps = []
    masks = [shard.mask_file.path for shard in dataset.shards if shard.mask_file]
    for path in (dataset.folder, *(shard.path for shard in dataset.shards), *masks):
        with suppress(OSError):
            stamps.append(((status := path.stat()).st_size, status.st_mtime_ns))
    return stamps


@contextmanager
def progress_bar(words: str) -> Iterator[Callable[[int, int], None]]:
    place, shown = st.empty(), time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.2:
            shown = time.monotonic()
            place.progress(min(1.0, done / max(total, 1)), f"{done:,} of {total:,} tokens")

    with st.spinner(f"{words}…", show_time=True):
        yield advance
    place.empty()
