"""Another program as the other side. No page offers this: a page never runs a command."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe.analysis.agreement.sides import IdList, Side
from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import as_typed, quoted
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import place_of

_INTERPRETER = re.compile(r"(python|pypy|sh|bash|zsh|node|deno|ruby|perl|java|julia|lua|Rscript)[\d.]*(\.exe)?")
_SPARE_OUTPUT_BYTES = 50_000_000


class ProgramSide(Side):
    """It gets the text on standard input, and prints the ids."""

    def __init__(self, command: str, timeout: float) -> None:
        try:
            self.arguments = shlex.split(command, posix=os.name == "posix")
        except ValueError as error:
            raise InputError(f"The command {as_typed(command)} cannot be read: {error}.") from None
        if not self.arguments:
            raise InputError("The command is empty.")
        self.name, self._timeout = command, timeout

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList]) -> list[IdList | None]:
        rows = []
        for document, own in zip(documents, ours, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "text").write_bytes(document.text.encode())
                try:
                    rows.append(self._ask(Path(folder), own))
                except InputError as error:
                    raise InputError(f"{as_typed(self.name, 200)}, on {place_of(document)}: {error}") from None
        return rows

    def _ask(self, folder: Path, ours: IdList) -> IdList | None:
        if status := self._run(folder):
            raise InputError(f"it exited with status {status}.{_complaint(folder)}")
        try:
            return parse_ids((folder / "out").read_text(errors="replace"))
        except InputError as error:
            raise InputError(f"it did not print ids. {error}") from None

    def _run(self, folder: Path, cwd: Path | None = None, variables: dict[str, str] | None = None) -> int:
        """The exit status. Its streams are files, so that neither side can block the other."""
        with (
            (folder / "text").open("rb") as text,
            (folder / "out").open("wb") as out,
            (folder / "err").open("wb") as err,
        ):
            try:
                environment = os.environ | (variables or {})
                process = subprocess.Popen(
                    self.arguments, stdin=text, stdout=out, stderr=err, cwd=cwd, env=environment, start_new_session=True
                )
            except OSError as error:
                raise InputError(f"it cannot start: {error.strerror}.") from None
        deadline, limit = time.monotonic() + self._timeout, _SPARE_OUTPUT_BYTES + 20 * (folder / "text").stat().st_size
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise InputError(f"it timed out after {self._timeout:g} s. --timeout gives it longer.")
                if sum((folder / name).stat().st_size for name in ("out", "err")) > limit:
                    raise InputError(f"it printed over {limit:,} bytes, and was stopped.")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
        finally:
            # Also after a normal exit: what it left running would pile up over the hundreds of runs of a shrink.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            process.wait()
        if process.returncode < 0:
            raise InputError(f"it crashed ({signal.strsignal(-process.returncode)}).{_complaint(folder)}")
        return process.returncode


class CheckerSide(ProgramSide):
    """It finds the model, the text and our ids through PREFIX_MODEL, _TEXT and _IDS, and exits with 0 to agree."""

    def __init__(self, command: str, timeout: float, prefix: str, tokenizer: Tokenizer) -> None:
        super().__init__(command, timeout)
        if not re.fullmatch(r"[A-Za-z_]\w*", prefix, re.ASCII):
            raise InputError(
                f"--env-prefix is {quoted(prefix)}. It starts variables' names: use letters, digits and _."
            )
        self._prefix, self._source = prefix, tokenizer.source
        program, *rest = self.arguments
        # It runs in its own folder, so the files that the command names must not depend on ours.
        is_file = [os.sep in program, *(os.path.isfile(each) for each in rest)]  # noqa: PTH113
        self.arguments = [
            str(Path(each).absolute()) if found else each for each, found in zip(self.arguments, is_file, strict=True)
        ]
        own = [Path(each) for each, found in zip(self.arguments, is_file, strict=True) if found]
        own = own[is_file[0] :] if _INTERPRETER.fullmatch(Path(program).name) else own[: is_file[0]]
        self._folder = own[0].parent if own else None

    def _ask(self, folder: Path, ours: IdList) -> IdList | None:
        (folder / "ids").write_text("".join(f"{token_id}\n" for token_id in ours))
        if (model := self._source.path) is None:
            (model := folder / self._source.main).write_bytes(self._source.data)
        paths = {"MODEL": model, "TEXT": folder / "text", "IDS": folder / "ids"}
        variables = {f"{self._prefix}_{name}": str(path.absolute()) for name, path in paths.items()}
        if not (status := self._run(folder, self._folder, variables)):
            return ours
        self.complaint = self.complaint or f"The checker first exited with status {status}.{_complaint(folder)}"
        return None


def _complaint(folder: Path) -> str:
    said = (folder / "err").read_bytes()[-500:].decode(errors="replace").strip()
    return f" It said: {said}" if said else ""
