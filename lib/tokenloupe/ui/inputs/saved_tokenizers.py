"""The sidebar's list of the tokenizers that were uploaded or trained here."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs import queue
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import saved_names
from tokenloupe.ui.inputs import stored_items
from tokenloupe.ui.parts import messages
from tokenloupe.workspace import paths, tokenizer_names

_LOSS = "Its files are removed, and links to it stop working. Finished exports have their own copy."


def current_spec(spec: str) -> str:
    """The SPEC under today's name, if it names a tokenizer that was renamed."""
    target, marker, pattern = spec.partition("#pattern=")
    new = tokenizer_names.former_names().get(_name_in(target))
    return f"{new}{marker}{pattern}" if new else spec


def _name_in(spec: str) -> str:
    return spec.partition("#pattern=")[0].removeprefix(f"{paths.saved_tokenizers()}/")


def listing(on_deleted: Callable[[str], None]) -> None:
    """`on_deleted` gets each chosen SPEC that is gone."""
    if not (names := saved_names()):
        return

    def delete(name: str) -> None:
        _require_idle(name)
        tokenizer_names.delete(name)
        for spec in [spec for spec in st.session_state.specs if _name_in(spec) == name]:
            on_deleted(spec)

    with st.expander("Your tokenizers", key="saved-tokenizers"), st.container(gap="xxsmall"):
        for name in names:
            stored_items.row(
                name, key=f"saved-{name}", rename=partial(_rename, name), delete=partial(delete, name), loss=_LOSS
            )
        messages.note("Links and jobs follow a new name.")


def _rename(old: str, new: str) -> None:
    if new != old:
        _require_idle(old)
        tokenizer_names.rename(old, new, reserved=catalog.entries())


def _require_idle(name: str) -> None:
    for job in queue.jobs():
        request = job.record.request
        named = [*request.values(), request.get("options", {}).get("base")]
        if job.active and name in [_name_in(each) for each in named if isinstance(each, str)]:
            raise InputError(f"The job “{job.record.title}” is using {name}. Wait for it, or cancel it.")
