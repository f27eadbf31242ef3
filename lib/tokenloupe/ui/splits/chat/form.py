"""The controls that edit a conversation."""

import json
from typing import Any

import streamlit as st

from tokenloupe.conversations.templates import CHATML
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.splits.chat.draft import ChatDraft
from tokenloupe.ui.splits.chat.entries import DraftMessage

ROLES = ("system", "user", "assistant", "tool")
_SHOWN = 20  # messages at a time
_TOOL = {
    "name": "convert",
    "description": "Convert cups of an ingredient to grams.",
    "parameters": {"type": "object", "properties": {"ingredient": {"type": "string"}, "cups": {"type": "number"}}},
}
_EXAMPLE_TOOLS = json.dumps([{"type": "function", "function": _TOOL}], indent=1)


def source_menu(draft: ChatDraft) -> None:
    """The buttons that replace the conversation with the example, a pasted record or a file."""
    st.button("Example", on_click=draft.load_example)
    with st.popover("Paste"):
        hint = '{"prompt": "2 + 2?", "completion": "4"}'
        st.text_area("Records of any shape, as JSON", height=180, width=420, placeholder=hint, key="chat-pasted")
        st.button("Show it", type="primary", on_click=_take_pasted, args=(draft,))
    page.upload_button("chat-file", lambda files: draft.load(*files[0]))


def _take_pasted(draft: ChatDraft) -> None:
    draft.load("The pasted text", st.session_state["chat-pasted"].encode(errors="replace"))


def _step_through(draft: ChatDraft) -> None:
    if not (data_set := draft.data_set):
        return
    key, count = f"chat-record-{data_set.key}-{draft.undone}", len(data_set.records)
    with st.container(gap="xxsmall"):
        st.number_input(
            f"Record (1 to {count:,}{', the first of more' if data_set.has_more else ''})",
            1,
            count,
            data_set.number,
            key=key,
            on_change=lambda: draft.go_to(data_set, st.session_state[key]),
        )
        messages.note(data_set.place)
        if data_set.skipped:
            messages.warning(data_set.skipped)


def edit(draft: ChatDraft) -> None:
    """Draws the controls that change the draft."""
    if draft.problem:
        messages.error(draft.problem)
        draft.problem = ""
    if draft.guesses:
        messages.warning("\n".join(draft.guesses))
        draft.guesses = ()
    _step_through(draft)
    if draft.data_set and draft.data_set.problem:
        return
    count = len(draft.entries)
    draft.first_shown = first = min(draft.first_shown, (count - 1) // _SHOWN * _SHOWN)
    if count > _SHOWN:
        st.selectbox(
            "Messages",
            range(0, count, _SHOWN),
            first // _SHOWN,
            lambda start: f"{start + 1} to {min(start + _SHOWN, count)} of {count}",
            **_bound(draft, "first_shown", f"chat-page-{first}-{count}"),
        )
    last = draft.entries[-1]
    with st.container(height=440, gap="xsmall", autoscroll=not last.text or bool(last.answers)):
        for number, entry in enumerate(draft.entries[first : first + _SHOWN], first + 1):
            _edit_message(draft, entry, number)
    with st.container(gap="xsmall"):
        with page.toolbar():
            st.button("Add a message", on_click=_add, args=(draft,), width="stretch")
            st.button("Add a tool call", on_click=_add_tool_call, args=(draft,), width="stretch")
        with page.toolbar(vertical_alignment="center", gap="small"):
            messages.note(draft.removals[-1].what if draft.removals else "Ctrl+Enter applies an edit")
            st.button("Undo", icon=":material/undo:", type="tertiary", on_click=draft.undo, disabled=not draft.removals)
            empty = count == 1 and not (last.text or last.calls)
            st.button("Clear", icon=":material/delete_sweep:", type="tertiary", on_click=draft.clear, disabled=empty)
    _fold(draft, "tools", "Tool definitions", "A JSON list", "Use an example", _EXAMPLE_TOOLS)
    hint = "NAME=VALUE, one a line"
    _fold(draft, "template_args", "Template arguments", hint, "Turn thinking off", "enable_thinking=false", height=100)
    _fold(draft, "template", "Your own template", "Jinja, to use with every tokenizer", "Use ChatML", CHATML)


def _edit_message(draft: ChatDraft, entry: DraftMessage, number: int) -> None:
    roles = list(dict.fromkeys([*ROLES, entry.role]))
    if entry.part and (number == 1 or draft.entries[number - 2].part != entry.part):
        st.html(f"<b>{messages.escaped(entry.part.capitalize())}</b>")
    with page.toolbar(vertical_alignment="center", horizontal_alignment="distribute", gap="xxsmall"):
        st.selectbox(
            f"Role of message {number}",
            roles,
            roles.index(entry.role),
            accept_new_options=True,
            label_visibility="collapsed",
            width=116,
            **_bound(entry, "role", f"role-{entry.key}"),
        )
        if entry.role == "assistant" and entry.part != "prompt" and not entry.is_json:
            key = f"weight-{entry.key}"
            st.checkbox(
                "Train",
                entry.weight != 0,
                key=key,
                on_change=lambda: setattr(entry, "weight", None if st.session_state[key] else 0),
            )
        st.button(
            "Remove",
            key=f"remove-{entry.key}",
            type="tertiary",
            disabled=len(draft.entries) == 1,
            on_click=draft.remove,
            args=(entry.key,),
        )
    if entry.answers:
        names = [call.name for each in draft.entries for call in each.calls if call.id == entry.answers]
        messages.note(f"Result of {names[0]} ({entry.answers})" if names else f"Result of the call {entry.answers}")
    st.text_area(
        f"Message {number}",
        entry.text,
        height="content",
        label_visibility="collapsed",
        placeholder="Words before the call, if any" if entry.calls else None,
        **_bound(entry, "text", f"text-{entry.key}"),
    )
    for place, call in enumerate(entry.calls):
        with st.container(border=True, gap="xsmall"):
            key = f"{entry.key}-{place}"
            st.text_input("Calls the tool", call.name, icon=":material/build:", **_bound(call, "name", f"tool-{key}"))
            arguments = _bound(call, "arguments", f"arguments-{key}")
            st.text_area("Arguments, as JSON", call.arguments, height="content", **arguments)


def _fold(draft: ChatDraft, name: str, label: str, hint: str, offer: str, example: str, height: int = 200) -> None:
    with st.expander(label, key=f"chat-{name}"):
        text = getattr(draft, name)
        st.text_area(hint, text, height=height, **_bound(draft, name, f"chat-{name}-{draft.revision}"))
        st.button(offer, on_click=draft.fill, args=(name, example), disabled=bool(text.strip()))


def _bound(owner: object, name: str, key: str) -> dict[str, Any]:
    """Arguments that make a widget write its value to an attribute."""
    return {"key": key, "on_change": lambda: setattr(owner, name, st.session_state[key])}


def _add(draft: ChatDraft) -> None:
    draft.first_shown = len(draft.entries) // _SHOWN * _SHOWN
    draft.add(DraftMessage("assistant" if draft.entries[-1].role in ("user", "tool") else "user"))


def _add_tool_call(draft: ChatDraft) -> None:
    draft.first_shown = len(draft.entries) // _SHOWN * _SHOWN
    draft.add_tool_call()
