"""llama.cpp as a reader of GGUF. It is no dependency, so its `llama-tokenize` is used where there is one."""

import json
import os
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

from tokenloupe.analysis.conversion.readers import ResultReader, Row
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted

NAME = "llama.cpp"
_TIMEOUT_SECONDS = 600


def find_program() -> str | None:
    """The one that LLAMA_TOKENIZE names, or else the one on the PATH."""
    named = os.environ.get("LLAMA_TOKENIZE")
    if named and not shutil.which(named):
        raise InputError(f"LLAMA_TOKENIZE is {quoted(named, 200)}, which is not a program. Correct it, or unset it.")
    return shutil.which(named or "llama-tokenize")


def reader(program: str, model: Path, result: Tokenizer) -> ResultReader:
    """The program takes one text a run. So texts are joined by a special token, and their ids parted at it."""
    separator = _separator(result)

    def encode(texts: list[str]) -> list[Row]:
        if separator is None:
            return [_run(program, model, text) for text in texts]
        together = [text for text in dict.fromkeys(texts) if separator not in text]
        ids = _run(program, model, separator.join(together))
        edges = [-1, *(place for place, each in enumerate(ids) if each == result.special_tokens[separator]), len(ids)]
        rows = [ids[start + 1 : end] for start, end in pairwise(edges)]
        found = dict(zip(together, rows, strict=True)) if len(rows) == len(together) else {}
        return [found[text] if text in found else _run(program, model, text) for text in texts]

    return ResultReader(NAME, encode, parse_special=True, is_slow_to_start=separator is None)


def _separator(result: Tokenizer) -> str | None:
    """A special token that leaves the texts beside it as they would be alone."""
    alone = result.encode(" a ")
    for text, token_id in reversed(list(result.special_tokens.items())):
        if token_id != result.unknown_id and result.encode(f" a {text} a ", parse_special=True) == [
            *alone,
            token_id,
            *alone,
        ]:
            return text
    return None


def _run(program: str, model: Path, text: str) -> list[int]:
    command = [program, "-m", str(model), "--stdin", "--ids", "--no-escape", "--no-bos", "--log-disable"]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{program} did not run to its end, so the result is unproven: {error}") from None
    try:
        if not done.returncode:
            return [int(each) for each in json.loads(done.stdout)]
    except (ValueError, TypeError):
        pass
    complaint = (done.stderr or done.stdout).decode(errors="replace").strip()[-300:]
    raise InputError(
        f"{program} cannot use the converted file (exit status {done.returncode}): {quoted(complaint, 300)}. "
        "Update llama.cpp, or take it off the PATH to check without it."
    )
