"""Runs the chosen tokenizers side by side. One that fails is reported, and the others go on."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.ui.inputs.text_upload import MOST_BYTES
from tokenloupe.ui.parts import memory, messages
from tokenloupe.ui.parts.palette import MOST, Chosen
from tokenloupe.ui.viewer.payload import Panel

_SLOW_BYTES = 100_000
_pool = ThreadPoolExecutor(MOST, thread_name_prefix="split")
# On a short text, threads lose more to taking turns at the interpreter than they gain.
_in_turn = ThreadPoolExecutor(1, thread_name_prefix="split-short")


def drawable(text: str) -> str:
    """The first MOST_BYTES, cut between characters."""
    return text[:MOST_BYTES].encode()[:MOST_BYTES].decode(errors="ignore")


class Latest:
    """A session's last splits, kept so that a rerun with the same input costs nothing and a download needs no run."""

    def __init__(self) -> None:
        self.panels: list[Panel] = []
        self._request: object = None
        self._futures: dict[Tokenizer, Future[Split]] = {}

    def split(
        self, chosen: Sequence[Chosen], text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> list[Panel]:
        """A panel for each tokenizer that could split the text. Progress and errors are shown."""
        shown = drawable(text)
        with st.container():
            if len(shown) < len(text):
                messages.warning(
                    f"Showing the first {MOST_BYTES / 1e6:g} MB of {len(text.encode()) / 1e6:,.2f} MB. "
                    "The counts and downloads cover only that part; the command line takes it all."
                )
            return self._run(
                chosen,
                (shown, parse_special, add_special),
                lambda tokenizer: tokenizer.split(shown, parse_special=parse_special, add_special=add_special),
                slow=len(shown) > _SLOW_BYTES,
            )

    def _run(
        self, chosen: Sequence[Chosen], request: object, work: Callable[[Tokenizer], Split], *, slow: bool
    ) -> list[Panel]:
        # Kept before the wait, so that a rerun in the middle picks up the work instead of starting it again.
        known = self._futures if request == self._request else {}
        pool = _pool if slow else _in_turn
        futures = {each.tokenizer: known.get(each.tokenizer) or pool.submit(work, each.tokenizer) for each in chosen}
        self._request, self._futures = request, futures
        if slow and not all(future.done() for future in futures.values()):
            bar = st.progress(0.0, "Splitting…")
            for done, _ in enumerate(as_completed(futures.values()), 1):
                bar.progress(done / len(futures), f"Splitting… {done} of {len(futures)} tokenizers done")
            bar.empty()
        panels = []
        for spec, tokenizer, colour in chosen:
            try:
                panels.append(Panel(futures[tokenizer].result(), colour))
            except InputError as error:
                messages.error(str(error) if spec in str(error) else f"{spec}: {error}")
        self.panels = panels
        memory.collect_when_idle()
        return self.panels


def latest() -> Latest:
    """This session's last splits."""
    kept: Latest = st.session_state.setdefault("latest_splits", Latest())
    return kept
