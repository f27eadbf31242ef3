"""How much of a task is done. Reading runs well ahead of writing, so the bytes read would say too much."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export.plan import Task


class ShuffleHeadway:
    """A global shuffle reads all its input before the first token is written. This tells how many bytes it has read."""

    def __init__(self, publish: Callable[[int], object], seconds: float) -> None:
        self._publish, self._seconds = publish, seconds
        self._read, self._due = 0, 0.0
        self.is_over = False

    def watching(self, documents: Iterable[Document], report: ReadReport) -> Iterator[Document]:
        counted = 0
        for document in documents:
            if report.bytes_read != counted and not self.is_over:
                self._read, counted = self._read + report.bytes_read - counted, report.bytes_read
                if (now := time.monotonic()) >= self._due:
                    self._publish(self._read)
                    self._due = now + self._seconds
            yield document


class Headway:
    """Spreads each stretch of input that was read over the documents that it gave."""

    def __init__(self, task: Task, report: ReadReport) -> None:
        self._task, self._report = task, report
        self._marks = deque([(0, 0)])  # so many documents came from so many bytes

    def watching(self, documents: Iterable[Document]) -> Iterator[Document]:
        report, count, read = self._report, 0, 0
        for document in documents:
            if report.bytes_read != read:
                self._marks.append((count, read))
                read = report.bytes_read
            count += 1
            yield document
        self._marks.append((count, report.bytes_read))

    def bytes_done(self, documents: int, tokens: int) -> int:
        """Once this much is written. A task with a cap has come as far as it is near the cap."""
        task, marks = self._task, self._marks
        while len(marks) > 1 and marks[1][0] <= documents:
            marks.popleft()
        count, done = marks[0]
        if len(marks) > 1:
            next_count, next_done = marks[1]
            done += (next_done - done) * (documents - count) // (next_count - count)
        if task.options.weights:  # a mix reads its own inputs, and reports how far it has written
            done = self._report.bytes_read
        share = tokens / max(task.token_cap, 1)
        if task.options.max_documents:
            share = max(share, documents / task.options.max_documents)
        return min(task.size, max(done, int(share * task.size)))
