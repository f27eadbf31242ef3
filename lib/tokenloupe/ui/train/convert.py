"""Convert: the same tokenizer in another runtime's format."""

import msgspec
import streamlit as st

from tokenloupe.analysis.conversion.options import ConvertOptions, Target
from tokenloupe.analysis.conversion.run import TARGETS, convert_in_memory
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.convert import Request, Result, is_intact, result_of
from tokenloupe.jobs.queue import Job
from tokenloupe.ui.inputs import corpus
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.ui.train import next_steps, proof, task


def show() -> None:
    toolbar, asked = page.toolbar(), Form(ConvertOptions, "convert")
    with toolbar:
        source = task.pick_tokenizer("Tokenizer", "convert-source", after=["train", "prune"])
        target: Target = asked.ask("to", help=None, width=170)
        name = task.pick_name(task.name_after(source, target.removeprefix("tokenizer.")), "convert-name")
    obstacles = _obstacles(source)
    proof.targets(obstacles, target)
    place = st.container(gap="xsmall")
    with page.toolbar(gap="medium"):
        on_documents = st.checkbox("Also check on my documents", **page.kept("convert-documents", holds=bool))
        force = asked.ask("force")
    documents = corpus.choose(default="samples") if on_documents else None
    request = None
    if obstacle := obstacles[target]:
        with place:
            messages.error(f"{source.spec} cannot be converted to {target}: {obstacle}. Choose another format.")
    elif not on_documents:
        request = Request(name, source.spec, target, force, [], ReadOptions())
    elif documents and task.is_readable(documents):
        request = Request(name, source.spec, target, force, documents.planned_specs, documents.options)

    pressed = jobs.start_button(toolbar, "Convert", disabled=not request)
    if request:
        if pressed:
            task.start("convert", f"{name}, from {source.spec} to {target}", request, documents)
        arguments = ["-t", source.spec, "--to", target, *ConvertOptions(name=name, force=force).arguments()]
        messages.command_line(["convert", *arguments, *(documents.arguments if documents else [])])

    def converted() -> Result:
        reading = task.reading_of(documents) if documents else Reading([], ReadOptions())
        outcome = convert_in_memory(source.tokenizer, target, reading.documents() if documents else ())
        return result_of("", source.tokenizer, outcome, reading)

    def preview() -> None:
        result = task.previewed("convert", (source.tokenizer, target, documents and documents.key), converted)
        ending = "It is kept all the same." if force else "It is written only with “Keep it if ids differ”."
        proof.show(result, source.spec, target, if_same="", if_different=ending)

    task.answer(
        place,
        "convert",
        request,
        button="Convert",
        obstacle=lambda: task.too_large(documents, source),
        preview=preview,
        draw_result=_draw,
    )


def _obstacles(source: Chosen) -> dict[Target, str | None]:
    def find() -> dict[Target, str | None]:
        return {target: each.why_not(source.tokenizer) for target, each in TARGETS.items()}

    with st.spinner("Looking at the tokenizer…"):
        return page.remembered("convert-obstacles", source.tokenizer, find)


def _draw(job: Job, buttons: Container) -> None:
    request, result = msgspec.convert(job.record.request, Request), msgspec.convert(job.record.result, Result)
    if not result.files:
        proof.show(result, request.tokenizer, request.to, if_same="", if_different="Nothing was written.")
        buttons.button("Keep it anyway", key=f"force-{job.folder.name}", on_click=_insist, args=(job, request))
        return
    folder = next_steps.saved_folder(result.name, lambda each: is_intact(result, each))
    saved = f"It is saved as {folder.name}"
    proof.show(result, request.tokenizer, request.to, if_same=f"{saved}.", if_different=f"{saved} all the same.")
    with buttons:
        next_steps.buttons(job, folder, result.files, request.tokenizer, ("agreement", "splits"))


def _insist(job: Job, request: Request) -> None:
    name = task.free_name(request.name)
    title = job.record.title.replace(request.name, name, 1)
    jobs.start("convert", title, msgspec.structs.replace(request, name=name, force=True))
