"""What happens when the reader of a pipe leaves early, as `head` does.

The streams themselves notice it. Letting SIGPIPE end the process would also end it for a socket or for a child's input,
and catching BrokenPipeError further out could not tell those from standard output.
"""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

CLOSED_PIPE_STATUS = 141  # what a shell reports for other tools. With 0, a check that was cut short would pass.


class _Pipe(io.FileIO):
    """Once nobody reads it, what is written goes nowhere."""

    def __init__(self, descriptor: int, *, ends_command: bool) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._ends_command = ends_command

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
                raise
        with io.FileIO(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), self.fileno())
        if self._ends_command:
            raise SystemExit(CLOSED_PIPE_STATUS)
        return super().write(data)


@contextmanager
def quiet_pipes() -> Iterator[None]:
    """A closed standard output ends the command with no message. A closed standard error never stops the work."""
    if _is_pipe(sys.stderr):
        sys.stderr = _guarded(sys.stderr, ends_command=False)
    if is_piped := _is_pipe(sys.stdout):
        sys.stdout = _guarded(sys.stdout, ends_command=True)
    try:
        yield
    except SystemExit as ending:
        try:
            if is_piped:
                sys.stdout.flush()  # left to Python's exit, a failure would be printed
        except SystemExit:
            if not ending.code:  # a failure's own status says more
                raise
        raise


def _is_pipe(stream: Any) -> bool:
    """False for a stream that a program which calls us has put in place."""
    if stream not in (sys.__stdout__, sys.__stderr__) or stream is None:
        return False
    mode = os.fstat(stream.fileno()).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _guarded(stream: Any, *, ends_command: bool) -> TextIO:
    stream.flush()
    buffer = io.BufferedWriter(_Pipe(stream.fileno(), ends_command=ends_command))
    by_line = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line)
