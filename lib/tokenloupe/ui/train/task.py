"""What the four tasks share: the choice of a tokenizer and a name, and the place of the preview and the jobs."""

import itertools
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import TypeVar

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.queue import Job
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import saved_names
from tokenloupe.training import previews
from tokenloupe.ui.inputs import extra_tokenizers, tokenizers
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import endings, shortener
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.workspace.tokenizer_names import redirected
from tokenloupe.workspace.uploads import safe_name

_Outcome = TypeVar("_Outcome")
_BUILT_IN = ("sample-bpe", "sample-unigram", "sample-wordpiece", "bytes")


def pick_tokenizer(label: str, key: str, *, example: str = _BUILT_IN[0], after: Collection[str] = ()) -> Chosen:
    """It starts on what the newest job of the kinds `after` made, or else on the user's own, or else the `example`."""
    stored = saved_names()
    specs = list(dict.fromkeys([*tokenizers.specs(), *stored, *_BUILT_IN]))
    made = [job.record.result.get("name") for job in jobs.listed(None) if job.record.kind in after]
    own = [] if tokenizers.untouched() else [spec for spec in tokenizers.specs() if spec not in _BUILT_IN]
    start = next(iter([*(name for name in made if name in stored), *own]), example)
    about = "One from the sidebar, one that you made or uploaded, or a small built-in one to try things on."
    kept = page.kept(key, 220, among=specs)
    spec = st.selectbox(label, specs, specs.index(start), format_func=shortener(), help=about, **kept)
    return extra_tokenizers.load(spec, tokenizers.chosen())


def name_after(base: Chosen, ending: str) -> str:
    """Such as `gpt2-pruned`, also for a Hub id, or for a path such as `models/gpt2/tokenizer.json`."""
    spec = base.spec.partition("#")[0]
    short = endings([spec])[spec]
    model = Path(spec).name if short == spec else Path(short).parts[0]
    return safe_name(f"{model[:40]}-{ending}".replace(".", "-"))


def pick_name(usual: str, key: str) -> str:
    usual = free_name(usual)
    typed = st.text_input("Name", placeholder=usual, max_chars=60, **page.kept(key, 190)).strip()
    return free_name(safe_name(typed)) if typed else usual


def free_name(wanted: str) -> str:
    """A name in use gets a number."""
    taken = {name.lower() for name in [*saved_names(), *catalog.entries(), *redirected()]}
    taken |= {str(job.record.request.get("name")).lower() for job in jobs.listed(None) if job.active}
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    # A file of that name in the working folder would win over the saved tokenizer.
    return next(name for name in names if name.lower() not in taken and not Path(name).exists())


def reading_of(documents: Corpus) -> Reading:
    return Reading(documents.files, documents.options)


def is_readable(documents: Corpus | None) -> bool:
    """If not, the page has said why."""
    return bool(documents and documents.compute("readable", (), lambda stream: [next(stream, None)]))


def too_large(documents: Corpus | None, base: Chosen | None = None) -> str | None:
    """Why there can be no preview."""
    if base and len(base.tokenizer.vocabulary) > previews.MOST_TOKENS:
        return f"{base.spec} has over {previews.MOST_TOKENS:,} tokens"
    if documents and not page.remembered(
        "train-small", documents.key, lambda: previews.is_small(reading_of(documents))
    ):
        return f"The documents hold over {show_size(previews.MOST_BYTES)} of text"
    return None


def start(kind: str, title: str, request: msgspec.Struct, documents: Corpus | None) -> None:
    """The request has only planned its inputs, so that looking at a preview stores nothing."""
    jobs.start(kind, title, msgspec.structs.replace(request, inputs=documents.specs if documents else []))


def previewed(slot: str, key: Hashable, run: Callable[[], _Outcome]) -> _Outcome:
    """Runs once for each `key`."""
    with st.spinner("Making the preview…", show_time=True):
        return page.remembered(f"train-preview-{slot}", key, run)


def answer(
    place: Container,
    kind: str,
    request: msgspec.Struct | None,
    *,
    button: str,
    obstacle: Callable[[], str | None],
    preview: Callable[[], object],
    draw_result: jobs.DrawResult,
    only: Callable[[Job], bool] = lambda job: True,
) -> None:
    """Fills `place` with a preview of the request, and lists the jobs below the options.

    When the newest job is that very request, or there is nothing to preview, the jobs take the place.
    """
    newest = next(filter(only, jobs.listed(kind)), None)
    is_previewed = False
    if request and not (newest and jobs.asks_the_same(newest, request)):
        with place:
            try:
                if reason := obstacle():
                    messages.note(f"{reason}, so there is no preview. “{button}” does the work in the background.")
                else:
                    is_previewed = True
                    _framed(preview, button)
            except InputError as error:
                messages.error(str(error))
    with st.container(gap="xsmall") if is_previewed else place:
        jobs.show(kind, draw_result, only)


def _framed(preview: Callable[[], object], button: str) -> None:
    with st.container(border=True, gap="xsmall", key="train-preview"):
        with page.toolbar(vertical_alignment="center"):
            st.markdown(":gray-badge[:material/visibility: Preview]", width="content")
            messages.note(f"A real run with these options. Nothing is kept until you press “{button}”.")
        try:
            preview()
        except InputError as error:
            messages.error(str(error))


def tell(notes: list[str], warnings: list[str]) -> None:
    if warnings:
        messages.warning("\n".join(warnings))
    if notes:
        messages.note("\n".join(notes))
