"""Prune: a smaller vocabulary, chosen by the documents."""

from collections.abc import Sequence

import msgspec
import streamlit as st

from tokenloupe.jobs.prune import Request, Result, all_removed
from tokenloupe.jobs.queue import Job
from tokenloupe.training import previews
from tokenloupe.training.prune import record
from tokenloupe.training.prune.options import PruneDestination, PruneOptions
from tokenloupe.training.prune.outcome import PruneOutcome
from tokenloupe.training.token_lists import ListedToken, removed_tokens
from tokenloupe.ui.inputs import corpus
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.ui.train import adapted, next_steps, task

_WORDING = adapted.Wording(
    "Cost against size", "Where it is flat, pruning is free.", "Extra tokens", "Removed tokens", "uses", "are cut anew"
)


def show() -> None:
    toolbar, asked = page.toolbar(), Form(PruneOptions, "prune")
    documents = corpus.choose(default="samples", row=toolbar)
    with toolbar:
        base = task.pick_tokenizer("Tokenizer", "prune-base", after=["train"])
        most = len(base.tokenizer.vocabulary) * 3 // 4
        asked.ask("vocab_size", start=max(most, 1), step=1000, scope=base.spec, help=None, width=110)
        name = task.pick_name(task.name_after(base, "pruned"), "prune-name")
    options, request = asked.options(), None
    if documents and task.is_readable(documents):
        request = Request(name, base.spec, documents.planned_specs, documents.options, options)
    place = st.container(gap="xsmall")

    pressed = jobs.start_button(toolbar, "Prune", disabled=not request)
    if documents and request:
        if pressed:
            task.start("prune", f"{name}, from {base.spec} and {documents.title}", request, documents)
        destination = PruneDestination(name=name).arguments()
        messages.command_line(["prune", "-t", base.spec, *destination, *options.arguments(), *documents.arguments])

    def preview() -> None:
        if documents:
            reading, key = task.reading_of(documents), (documents.key, options, base.tokenizer)
            outcome = task.previewed("prune", key, lambda: previews.preview_pruning(base.tokenizer, reading, options))
            _figures(name, outcome, outcome.record, removed_tokens(base.tokenizer, outcome.removed), "preview")
            task.tell(outcome.notes, outcome.warnings)

    task.answer(
        place,
        "prune",
        request,
        button="Prune",
        obstacle=lambda: task.too_large(documents, base),
        preview=preview,
        draw_result=_draw,
    )


def _draw(job: Job, buttons: Container) -> None:
    result = msgspec.convert(job.record.result, Result)
    folder = next_steps.saved_folder(result.name, lambda each: record.read_pruning_record(each).files == result.files)
    with buttons:
        next_steps.buttons(job, folder, {*result.files, record.NAME}, job.record.request["tokenizer"])
    _figures(folder.name, result, record.read_pruning_record(folder), all_removed(job.folder), job.folder.name)
    task.tell([f"{result.summary}, saved in {folder}", *result.notes], result.warnings)


def _figures(
    name: str, found: PruneOutcome | Result, made: record.PruningRecord, removed: Sequence[ListedToken], key: str
) -> None:
    figures = adapted.Adaptation(
        sizes=(made.base_vocab_size, made.vocab_size),
        about_size=f"the minimum is {found.minimum:,}",
        measured_on="documents",
        gains=found.gains,
        english_share=found.reference_changed_share,
        curve=[(each.vocab_size, each.extra_share) for each in found.curve],
        tokens=removed,
    )
    adapted.show(name, figures, _WORDING, key)
