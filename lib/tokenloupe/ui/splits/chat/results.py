"""A conversation's tokens under each model, and what they cost."""

import json
from collections.abc import Sequence
from itertools import cycle

import streamlit as st

from tokenloupe.conversations.cost import Chat, ChatCost
from tokenloupe.conversations.estimate import ESTIMATE
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import with_labels
from tokenloupe.ui.parts import messages, page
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
    try:
        conversation = draft.conversation()
    except InputError as error:
        messages.error(with_labels(str(error)))
        return
    models, template, remark = lineup(chosen, draft.template)
    roles = dict.fromkeys(entry.role for entry in draft.entries)
    colours = dict(zip(dict.fromkeys([*ROLES, *roles]), cycle(_COLOURS)))
    costs, panels, failures = [], [], []
    for model in models:
        try:
            costs.append(Chat(model.tokenizer, template).cost(conversation))
            panels.append(_panel(costs[-1], model.colour, colours))
        except InputError as error:
            failures.append(without_advice(str(error)))
    with st.container(gap="xsmall"):
        _legend({role: colours[role] for role in roles} | {"template and tools": "#8a93a866"})
        if remark:
            messages.note(remark)
        for failure in failures:
            messages.error(failure)
        _warnings(costs)
    _view(panels)
    if any(cost.is_estimate for cost in costs):
        messages.note(f"≈ {ESTIMATE} Only the messages' own text is drawn.")
    with menu.popover("Download"):
        page.menu_download("Tokens and costs", "costs.json", lambda: _json([cost.to_json() for cost in costs]))
        page.menu_download("Conversation", "conversation.json", lambda: _json(conversation.to_json()))
        if template:
            page.menu_download("Template", "template.jinja", template.encode)
    specs = [word for model in models for word in ("-t", model.spec)]
    own_template = ["--template", "template.jinja"] if template else []
    messages.command_line(["chat", *specs, "conversation.json", *own_template])


@st.fragment
def _view(panels: Sequence[Panel]) -> None:
    """A fragment, so that a click runs no template again."""
    explaining_view(panels, key="chat", height=500)


def _panel(cost: ChatCost, colour: str, colours: dict[str, str]) -> Panel:
    # A prompt names its roles itself; an estimate draws only the texts.
    marks = [
        Mark(start, end, colours[role], role, role[:12] if cost.is_estimate else "") for role, start, end in cost.turns
    ]
    total = f"≈ {cost.tokens:,}" if cost.is_estimate else f"{cost.tokens:,}"
    title = f"{cost.split.tokenizer.name} (estimate)" if cost.is_estimate else cost.split.tokenizer.name
    return Panel(cost.split, colour, title, marks, Summary(total, [f"{name} {n:,}" for name, n in cost.shares]))


def _legend(colours: dict[str, str]) -> None:
    chips = "".join(
        f'<span style="background: color-mix(in srgb, {colour} 40%, transparent)">{messages.escaped(role)}</span>'
        for role, colour in colours.items()
    )
    st.html(f'<div class="loupe-roles">{chips}</div>')


def _warnings(costs: Sequence[ChatCost]) -> None:
    """Each once, with the models it is about. The view gives a split's own."""
    names: dict[str, list[str]] = {}
    for cost in costs:
        for warning in cost.warnings:
            if warning not in cost.split.warnings:
                names.setdefault(warning, []).append(cost.split.tokenizer.name)
    if names:
        messages.warning("\n".join(f"{', '.join(models)}: {warning}" for warning, models in names.items()))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
