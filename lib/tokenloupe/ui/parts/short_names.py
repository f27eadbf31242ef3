"""A tokenizer that was given by its path is called by the end of that path. Commands and downloads keep all of it."""

import re
from collections.abc import Callable, Iterable

import streamlit as st

_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+([@:].*)?")
_ANY_MODELS_FILE = re.compile(r"(tokenizer|vocab|spiece|sentencepiece(\.bpe)?|tekken)\.(json|model|txt)\b")


def endings(specs: Iterable[str]) -> dict[str, str]:
    """For each SPEC, its shortest ending that says which model it is, and that no other has."""
    tails = {spec: _tails(spec) for spec in specs}
    return {
        spec: next((tail for tail in own if all(tail not in tails[other] for other in tails if other != spec)), spec)
        for spec, own in tails.items()
    }


def _tails(spec: str) -> list[str]:
    if _HUB_ID.fullmatch(spec):
        return [spec]
    starts = [match.end() for match in re.finditer(r"[/\\](?=[^/\\])", spec.partition("#pattern=")[0])]
    return [*(spec[start:] for start in reversed(starts) if not _ANY_MODELS_FILE.match(spec, start)), spec]


def shortener() -> Callable[[str], str]:
    """`short` as it is in this run, for a control's `format_func`, which is also called between runs."""
    known = {spec: name for spec, name in endings(st.session_state.get("specs", [])).items() if name != spec}
    if not known:
        return str
    either = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    whole = re.compile(rf"(?<![\w./\\-])(?:{either})(?![\w/\\#-]|\.\w)")
    return lambda text: whole.sub(lambda match: known[match[0]], text)


def short(text: str) -> str:
    """A SPEC, or a sentence, with the sidebar's tokenizers under their short names."""
    return shortener()(text)


def relabel_choices() -> None:
    """Call it before the page. The browser knows a choice by its label, so one whose label changes is sent anew."""
    state, now = st.session_state, shortener()
    before, state.last_shortener = state.get("last_shortener", now), now
    for key, value in state.to_dict().items():
        if isinstance(value, str) and before(value) != now(value):
            state[key] = value
