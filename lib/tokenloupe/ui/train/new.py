"""New: a tokenizer from documents alone."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.train import Request
from tokenloupe.training import previews
from tokenloupe.ui.inputs import corpus
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.train import cuts, extend, new_result, new_settings, task


def show() -> None:
    toolbar = page.toolbar()
    documents = corpus.choose(default="samples", row=toolbar)
    start = documents.compute("opening", (), cuts.opening) if documents else None
    with toolbar:
        model, vocab_size = new_settings.pick_model(), new_settings.pick_size()
        name = task.pick_name(f"my-{model}", "train-name")
    place = st.container(gap="xsmall")
    boundaries, shown_cuts = cuts.form(model), st.container(gap="xsmall")
    request, command = None, []
    try:
        given = new_settings.form(name, model, vocab_size, boundaries, documents if start is not None else None)
        with shown_cuts:
            cuts.preview(given.options, start or "")
        if documents and start is not None:
            request = Request(name, documents.planned_specs, documents.options, given.options, given.sweep)
        if documents:
            command = ["train", *given.arguments, *documents.arguments]
    except InputError as error:
        with place:
            messages.error(str(error))

    pressed = jobs.start_button(toolbar, "Train", disabled=not request)
    if pressed and documents and request:
        task.start("train", f"{name}, from {documents.title}", request, documents)
    if command:
        messages.command_line(command)

    def preview() -> None:
        if documents and request:
            reading, options, sweep = task.reading_of(documents), request.options, request.sweep
            key = documents.key, options, tuple(sweep)
            outcome = task.previewed("new", key, lambda: previews.preview_training(reading, options, sweep))
            new_result.draw_preview(name, outcome)

    task.answer(
        place,
        "train",
        request,
        button="Train",
        obstacle=lambda: task.too_large(documents),
        preview=preview,
        draw_result=new_result.draw,
        only=lambda job: not extend.base_of(job),
    )
