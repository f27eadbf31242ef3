"""A conversation's tokens under each model, and what they cost."""

import json
from collections.abc import Sequence
from itertools import cycle

import streamlit as st

from tokenloupe.conversations.estimate import ESTIMATE
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.conversations.picking import one_example
from tokenloupe.conversations.trained_cost import TrainedCost, costs_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import with_labels
from tokenloupe.core.options import fields_of
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.controls import Form, help_of
from tokenloupe.ui.parts.page_wording import without_advice
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.ui.splits.chat.draft import ChatDraft
from tokenloupe.ui.splits.chat.form import ROLES
from tokenloupe.ui.splits.chat.models import lineup
from tokenloupe.ui.viewer.payload import Mark, Panel, Summary
from tokenloupe.ui.viewer.why import explaining_view

_COLOURS = ("#9570f0", "#4c86f0", "#1fae7f", "#ec8a1e", "#e0559a", "#17a9c9", "#b0a017")


def show(draft: ChatDraft, chosen: Sequence[Chosen], menu: Container) -> None:
    """`menu` is the place for the downloads."""
    if draft.data_set and draft.data_set.problem:
        messages.error(draft.data_set.problem)
        return
    try:
        record = draft.record()
        example, unfit = _example(record)
    except InputError as error:
        messages.error(with_labels(str(error)))
        return
    with page.toolbar(vertical_alignment="center", gap="small"):
        options = _options(example, training=not unfit)
    models, template, remark = lineup(chosen, draft.template)
    roles = dict.fromkeys(entry.role for entry in draft.entries)
    colours = dict(zip(dict.fromkeys([*ROLES, *roles]), cycle(_COLOURS)))
    costs, failures = list[TrainedCost](), []
    panels: dict[str, list[Panel]] = {}
    for model in models:
        try:
            own = costs_of(model.tokenizer, example, template, options)
        except InputError as error:
            failures.append(without_advice(str(error)))
            continue
        costs += own
        for each in own:  # a single model's two sides stand side by side
            panels.setdefault(each.side if len(models) > 1 else "", []).append(_panel(each, model.colour, colours))
    with st.container(gap="xsmall"):
        _legend({role: colours[role] for role in roles} | {"template and tools": "#8a93a866"})
        if remark:
            messages.note(remark)
        for failure in failures:
            messages.error(failure)
        _missing_masks(costs, unfit)
        _warnings(costs)
    for side, some in panels.items():
        _view(some, f"chat-{side}" if side else "chat", 320 if side else 470)
    if any(each.cost.is_estimate for each in costs):
        messages.note(f"≈ {ESTIMATE} Only the messages' own text is drawn, and no trained tokens.")
    with menu.popover("Download"):
        page.menu_download("Tokens and costs", "costs.json", lambda: _json([each.to_json() for each in costs]))
        page.menu_download("Conversation", "conversation.json", lambda: _json(record))
        if template:
            page.menu_download("Template", "template.jinja", template.encode)
    specs = [word for model in models for word in ("-t", model.spec)]
    own_template = ["--template", "template.jinja"] if template else []
    messages.command_line(["chat", *specs, "conversation.json", *own_template, *options.arguments()])


def _example(record: dict[str, object]) -> tuple[TrainingExample, str]:
    """With the reason why an export would refuse it, if it can be counted all the same."""
    try:
        return one_example(record, "The conversation", training=True), ""
    except InputError as error:
        return one_example(record, "The conversation", training=False), str(error)


def _options(example: TrainingExample, *, training: bool) -> ChatOptions:
    asked = Form(ChatOptions, "chat")
    choices = list(fields_of(ChatOptions)["train_on"].choices)
    st.markdown("Train on", width="content", help=help_of(ChatOptions, "train_on"))
    train_on = st.segmented_control(
        "Train on",
        choices,
        default=choices[0],
        required=True,
        label_visibility="collapsed",
        **page.kept("chat-train_on", among=choices),
    )
    if not training:
        return ChatOptions()
    prompts = example.conversation.awaits_reply and asked.ask("generation_prompt", start=True)
    return ChatOptions.of(train_on=train_on, generation_prompt=prompts or None)


@st.fragment
def _view(panels: Sequence[Panel], key: str, height: int) -> None:
    """A fragment, so that a click runs no template again."""
    explaining_view(panels, key=key, height=height)


def _panel(each: TrainedCost, colour: str, colours: dict[str, str]) -> Panel:
    cost = each.cost
    # A prompt names its roles itself; an estimate draws only the texts.
    marks = [
        Mark(start, end, colours[role], role, role[:12] if cost.is_estimate else "") for role, start, end in cost.turns
    ]
    total = f"≈ {cost.tokens:,}" if cost.is_estimate else f"{cost.tokens:,}"
    title = f"{cost.split.tokenizer.name} (estimate)" if cost.is_estimate else cost.split.tokenizer.name
    summary = Summary(total, [f"{name} {n:,}" for name, n in cost.shares])
    return Panel(
        cost.split, colour, f"{title} · {each.side}" if each.side else title, marks, summary, trained=each.trained
    )


def _missing_masks(costs: Sequence[TrainedCost], unfit: str) -> None:
    """An estimate never has one, which its own note says."""
    reasons = [unfit, *(each.mask_error for each in costs if not each.cost.is_estimate)]
    for reason in dict.fromkeys(filter(None, reasons)):
        messages.warning(f"No trained tokens are shown. {reason}")


def _legend(colours: dict[str, str]) -> None:
    chips = "".join(
        f'<span style="background: color-mix(in srgb, {colour} 40%, transparent)">{messages.escaped(role)}</span>'
        for role, colour in colours.items()
    )
    st.html(f'<div class="loupe-roles">{chips}</div>')


def _warnings(costs: Sequence[TrainedCost]) -> None:
    """Each once, with the models it is about. The view gives a split's own."""
    names: dict[str, list[str]] = {}
    for each in costs:
        name = each.cost.split.tokenizer.name
        for warning in each.cost.warnings:
            if warning not in each.cost.split.warnings:
                names.setdefault(warning, []).append(f"{name} ({each.side})" if each.side else name)
    if names:
        messages.warning("\n".join(f"{', '.join(models)}: {warning}" for warning, models in names.items()))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
