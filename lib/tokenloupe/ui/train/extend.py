"""Extend: more tokens on top of a tokenizer whose ids all stay."""

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.queue import Job
from tokenloupe.jobs.train import Request, Result
from tokenloupe.training import previews, record
from tokenloupe.training.extend.report import Extension
from tokenloupe.training.options import TrainOptions, TrainRunOptions
from tokenloupe.training.token_lists import added_tokens
from tokenloupe.ui.inputs import corpus, tokenizers
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.ui.train import adapted, next_steps, task

_WORDING = adapted.Wording(
    "Gain against size", "Where it flattens, more buys little.", "Tokens saved", "New tokens", "base ids", "change"
)


def base_of(job: Job) -> str | None:
    """What a training job extends, if anything."""
    base: str | None = job.record.request.get("options", {}).get("base")
    return base


def show() -> None:
    toolbar = page.toolbar()
    documents = corpus.choose(default="samples", row=toolbar)
    is_readable = task.is_readable(documents)
    place, asked = st.container(gap="xsmall"), Form(TrainOptions, "extend")
    learns = _options(asked)
    with toolbar:
        # The sample- tokenizers have already learned the samples, so they would gain next to nothing.
        base = task.pick_tokenizer("Base", "extend-base", example="gpt2" if "gpt2" in tokenizers.specs() else "bytes")
        asked.ask("add", start=500, step=500, help=None, width=110, off=not learns)
        name = task.pick_name(task.name_after(base, "extended"), "extend-name")
    request = None
    try:
        options = asked.options(base=base.spec)
        options.check()
        if documents and is_readable:
            request = Request(name, documents.planned_specs, documents.options, options, [])
    except InputError as error:
        with place:
            messages.error(str(error))

    pressed = jobs.start_button(toolbar, "Extend", disabled=not request)
    if documents and request:
        if pressed:
            task.start("train", f"{name}, from {base.spec} and {documents.title}", request, documents)
        destination = TrainRunOptions(name=name).arguments()
        messages.command_line(["train", *destination, *request.options.arguments(), *documents.arguments])

    def preview() -> None:
        if documents and request:
            reading, key = task.reading_of(documents), (documents.key, request.options, base.tokenizer)
            outcome = task.previewed(
                "extend", key, lambda: previews.preview_training(reading, request.options, base=base.tokenizer)
            )
            if outcome.extension:
                _figures(name, outcome.extension, "preview")
            task.tell(outcome.notes, outcome.warnings)

    task.answer(
        place,
        "train",
        request,
        button="Extend",
        obstacle=lambda: task.too_large(documents, base),
        preview=preview,
        draw_result=_draw,
        only=lambda job: bool(base_of(job)),
    )


def _options(asked: Form[TrainOptions]) -> bool:
    """Gives whether tokens are also learned from the documents."""
    with page.kept_fold("Your own words and special tokens", "extend-own"):
        words, special = st.columns(2, gap="medium")
        about = "One a line. A word with a space before it is another word."
        typed = words.text_area("Your own words", placeholder="tokenloupe", help=about, **page.kept("extend-words"))
        asked.values["words"] = [line for line in typed.splitlines() if line.strip()]
        typed = special.text_area(
            "Special tokens", placeholder="<|tool|>", help="One a line.", **page.kept("extend-special")
        )
        asked.values["special_tokens"] = [line.strip() for line in typed.splitlines() if line.strip()] or None
        learns = not st.checkbox("Add only these, and learn no others", **page.kept("extend-only-own", holds=bool))
    with page.kept_fold("Options", "extend-options"), page.toolbar(gap="small"):
        asked.ask("min_frequency", step=1, off=not learns)
        asked.ask("max_token_length", step=1, off=not learns)
        asked.ask("sample_size")
        asked.ask("seed")
        asked.ask("held_out", start=0.1, step=0.05)
    return learns


def _draw(job: Job, buttons: Container) -> None:
    result = msgspec.convert(job.record.result, Result)
    folder = next_steps.saved_folder(result.name, lambda each: record.read_record(each).files == result.files)
    made = record.read_record(folder)
    with buttons:
        next_steps.buttons(job, folder, {*made.files, record.NAME}, base_of(job))
    if result.extension:
        _figures(folder.name, result.extension, job.folder.name)
    task.tell([f"{made.summary}, saved in {folder}", *made.notes, *result.reading_notes], result.warnings)


def _figures(name: str, extension: Extension, key: str) -> None:
    size = extension.base_vocab_size
    found = adapted.Adaptation(
        sizes=(size, size + len(extension.tokens)),
        about_size="the old ids stay",
        measured_on=extension.measured_on,
        gains=extension.gains,
        english_share=extension.reference_changed_share,
        curve=[(each.vocab_size, each.saved_share) for each in extension.curve],
        tokens=added_tokens(extension),
    )
    adapted.show(name, found, _WORDING, key)
