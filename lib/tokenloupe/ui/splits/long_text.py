"""A long text's splits, as they come: the first screen at once, then exact counts, then each whole split."""

import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from tokenloupe.core.process import cores
from tokenloupe.core.split import Split
from tokenloupe.ui.splits.stitching import Splitter
from tokenloupe.ui.viewer.payload import Panel

_FIRST_SCREEN = 8_000  # characters
_STEP = 250_000  # characters; between steps, other threads get their turn and unwanted work ends
_LONGEST_WAIT_SECONDS = 5  # a browser keeps few requests open at once
_pool = ThreadPoolExecutor(cores(), thread_name_prefix="split")
_beginning = threading.Lock()


class LongSplit:
    """One tokenizer's work on one text. Only the first screen is split until `begin` is called."""

    def __init__(self, splitter: Splitter, text: str) -> None:
        self.splitter, self.text = splitter, text
        self.counting: Future[int | None] | None = None
        self.splitting: Future[Split | None] | None = None
        self.wanted = True
        self._start: Split | None = None

    def panel(self, colour: str) -> Panel:
        """What is known by now. Raises the tokenizer's InputError, if it has met one."""
        if self.splitting and self.splitting.done() and (split := self.splitting.result()) is not None:
            return Panel(split, colour)
        if self._start is None:
            self._start = self.splitter.start(self.text, _FIRST_SCREEN)
        count = self.counting.result() if self.counting and self.counting.done() else None
        return Panel(self._start, colour, whole=False, count=count)

    def whole(self) -> Split:
        """Waits for it."""
        split = self.splitting.result() if self.splitting else None
        return self.splitter.whole(self.text) if split is None else split

    def find_count(self) -> int | None:
        return self.splitter.count(self.text, _STEP, lambda: self.wanted)

    def find_split(self) -> Split | None:
        return self.splitter.in_steps(self.text, _STEP, lambda: self.wanted)


def begin(works: Sequence[LongSplit]) -> None:
    """Queues those that are not under way, in the order that gives every count soonest."""
    with _beginning:
        new = [work for work in works if not work.splitting]
        # Where tokens spell the text, their lengths are the spans, and the split is as quick as the count.
        slow = [work for work in new if work.splitter.tokenizer.bytes_before_text is None]
        for work in slow:
            work.counting = _pool.submit(work.find_count)
        for work in sorted(new, key=lambda work: work in slow):
            work.splitting = _pool.submit(work.find_split)


def wait_for_more(works: Sequence[LongSplit], seen: int) -> None:
    """Until more steps are done than `seen`, an earlier answer of `steps_done`; but only for a few seconds."""
    begin(works)
    unfinished = [step for step in _steps(works) if not step.done()]
    if steps_done(works) == seen:
        wait(unfinished, _LONGEST_WAIT_SECONDS, FIRST_COMPLETED)


def steps_done(works: Sequence[LongSplit]) -> int:
    return sum(step.done() for step in _steps(works))


def _steps(works: Sequence[LongSplit]) -> list[Future[Any]]:
    return [step for work in works for step in (work.counting, work.splitting) if step]
