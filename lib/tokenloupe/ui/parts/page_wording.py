"""The library words its messages for a terminal. A page has no flags, and its reader may not know the server's disk."""

import os
import re
import tempfile
from pathlib import Path

from tokenloupe.core.option_names import with_labels
from tokenloupe.workspace import paths

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")(?!\w)""")
_FLAG = re.compile(r"(?<![^\s(`])(?:--([a-z][a-z_-]*)|-t)(?![\w/-]|\.\w)")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z`“-])")
_COMMAND = re.compile(r"`tokenloupe [^`]*`")
_REWORDED = {
    "`tokenloupe list` shows the names.": "“Browse the catalog” shows the names.",
    "Give one, or use `tokenloupe count`.": "Give one.",
    "`count` and `export` read them whole with --chat": "the Export page reads them whole",
    "which `tokenloupe convert` can write": "which Train › Convert can write",
    "one that `tokenloupe convert` writes": "one that Train › Convert writes",
    "with `tokenloupe train --base` and `--word`": "under “Your own words” in Train › Extend",
    "Give a file, a folder, a glob, or - for standard input.": "Give a file, a folder or a glob.",
    "add --oversize skip to leave such examples out": "set “A longer example” to leave such examples out",
    "--oversize split to cut them into windows": "to cut them into windows",
    "--cut trim to keep their start": "to keep their start",
    "Set TOKENLOUPE_HOME to a writable folder with room.": "The workspace must be writable, and have room.",
}
_PATTERN_ADVICE = re.compile(r"Add #pattern=NAME to it, with one of: .*")
_SEP = re.escape(os.sep)
_PART = rf"[^{_SEP}\s]+"
_HUB_FOLDER = re.compile(rf"""(?<![^\s('"])[^\s('"]*{_SEP}models--({_PART}){_SEP}(?:snapshots|blobs){_SEP}[0-9a-f]+""")


def for_page(text: str) -> str:
    """Flags become their controls' labels, advice that only a terminal can follow goes, and paths are shortened."""
    for terminal, page in _REWORDED.items():
        text = text.replace(terminal, page)
    text = _PATTERN_ADVICE.sub("Add it under “Upload a tokenizer”, which asks for the pattern.", text)
    return without_advice(with_labels(without_paths(text)))


def without_advice(text: str) -> str:
    """Drops each sentence that names a flag or a command. Use it where a page lacks the library's options.

    A line's first sentence gives the cause, so it stays, with the flag as a plain word.
    """
    return "\n".join(map(_line_without_advice, text.split("\n")))


def _line_without_advice(line: str) -> str:
    if not (_FLAG.search(line) or _COMMAND.search(line)):
        return line
    # What stands in quotes is the user's own text. It is blanked, so that places stay the same.
    own = _QUOTED.sub(lambda match: "_" * len(match[0]), line)
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(own))]
    cause, *others = zip(starts, [*starts[1:], len(line)], strict=True)
    kept = line[: cause[1]]
    for match in reversed(list(_FLAG.finditer(own, *cause))):
        kept = f"{kept[: match.start()]}“{(match[1] or 'tokenizer').replace('-', ' ')}”{kept[match.end() :]}"
    for start, end in others:
        if not (_FLAG.search(own, start, end) or _COMMAND.search(own, start, end)):
            kept += line[start:end]
    return kept.rstrip()


def without_paths(text: str) -> str:
    """Names what lies in the server's own folders as the user knows it: an upload by its file's name, and so on."""
    if os.sep not in text:
        return text
    text = _HUB_FOLDER.sub(lambda match: match[1].replace("--", "/"), text)
    workspace, samples = _folder(paths.workspace()), _folder(paths.SAMPLE_FOLDER)
    for place, name in (
        (rf"{workspace}{_SEP}uploads{_SEP}{_PART}{_SEP}", ""),
        (rf"{workspace}{_SEP}uploads{_SEP}[\w-]+", "the upload"),
        (rf"(?<=in ){workspace}{_SEP}tokenizers{_SEP}(?=[^{_SEP}\s]+(?:\s|\Z))", "the workspace as "),
        (rf"{workspace}{_SEP}tokenizers{_SEP}", ""),
        (rf"{workspace}{_SEP}", "the workspace's "),
        (rf"{workspace}(?![\w-]|\.\w)", "the workspace"),
        (rf"{samples}{_SEP}", ""),
        (rf"{_folder(sample_folder())}{_SEP}", ""),
        (rf"{_folder(Path(__file__).parents[2])}{_SEP}", ""),
        (rf"{_folder(Path(tempfile.gettempdir()))}{_SEP}tmp\w{{8}}{_SEP}", ""),
    ):
        text = re.sub(place, name, text)
    return text


def sample_folder() -> Path:
    """As a command should spell it."""
    folder = paths.SAMPLE_FOLDER
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder


def _folder(path: Path) -> str:
    return rf"(?<![\w.{_SEP}]){re.escape(str(path))}"
