"""Runs the chosen tokenizers side by side. One that fails is reported, and the others go on."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.split import Split
from tokenloupe.ui.inputs.text_upload import MOST_BYTES
from tokenloupe.ui.parts import live, memory
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.splits import long_text
from tokenloupe.ui.splits.long_text import LongSplit
from tokenloupe.ui.splits.stitching import Splitter
from tokenloupe.ui.viewer.payload import Panel


def drawable(text: str) -> str:
    """The first MOST_BYTES, cut between characters."""
    if text.isascii() or 4 * len(text) <= MOST_BYTES:
        return text[:MOST_BYTES]
    return text[:MOST_BYTES].encode()[:MOST_BYTES].decode(errors="ignore")


class Outcome(NamedTuple):
    """What is known of a text by now."""

    panels: list[Panel]
    problems: list[str]  # one for each tokenizer that has no panel
    steps_done: int  # of the work on a long text


class Latest:
    """A session's last splits, kept so that a rerun costs nothing, an edit little, and a download needs no run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # the script, the live route and a download each have a thread
        self._panels: list[Panel] = []
        self._short: dict[Splitter, Split] = {}
        self._long: dict[Splitter, LongSplit] = {}
        self._colours: dict[Splitter, str] = {}

    @property
    def panels(self) -> list[Panel]:
        """The whole panels, for a download. It waits for them."""
        with self._lock:
            panels, works, colours = list(self._panels), list(self._long.values()), self._colours
        long_text.begin(works)
        for work in works:
            with suppress(InputError):  # the page says why that one has no panel
                panels.append(Panel(work.whole(), colours[work.splitter]))
        return panels

    @panels.setter
    def panels(self, panels: list[Panel]) -> None:
        with self._lock:
            self._keep_long({})
            self._panels = panels

    def split(
        self, chosen: Sequence[Chosen], text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> Outcome:
        """A text that can be typed in is split at once. Of a longer one, `wait_for_more` brings the rest."""
        splitters = [Splitter(each.tokenizer, parse_special, add_special) for each in chosen]
        is_long = len(text) > live.LONGEST_TEXT
        panels, problems = [], []
        with self._lock:
            works = {each: self._work_on(each, text) for each in splitters} if is_long else {}
            # The work waits until the browser has the first screen and asks for more, or runs the page again.
            long_text.begin([work for work in works.values() if work in self._long.values()])
            self._keep_long(works)
            self._colours = {splitter: each.colour for splitter, each in zip(splitters, chosen, strict=True)}
            steps_done = long_text.steps_done(list(self._long.values()))
            before, self._short = self._short, {}
            for splitter, (spec, _, colour) in zip(splitters, chosen, strict=True):
                try:
                    if is_long:
                        panels.append(self._long[splitter].panel(colour))
                    else:
                        old = before.get(splitter)
                        split = splitter.whole(text) if old is None else splitter.after_edit(old, text)
                        self._short[splitter] = split
                        panels.append(Panel(split, colour))
                except InputError as error:
                    problems.append(str(error) if spec in str(error) else f"{spec}: {error}")
            self._panels = [] if is_long else panels
        memory.collect_when_idle()
        return Outcome(panels, problems, steps_done)

    def wait_for_more(self, steps_done: int) -> None:
        """Sets the work on a long text going, and waits until there is more to show than after so many steps."""
        long_text.wait_for_more(list(self._long.values()), steps_done)

    def _work_on(self, splitter: Splitter, text: str) -> LongSplit:
        known = self._long.get(splitter)
        if not known or known.text != text:
            return LongSplit(splitter, text)
        return known

    def _keep_long(self, works: dict[Splitter, LongSplit]) -> None:
        for work in self._long.values():
            work.wanted = work in works.values()
        self._long = works


def latest() -> Latest:
    """This tab's last splits."""
    kept: Latest = st.session_state.setdefault("latest_splits", Latest())
    return kept
