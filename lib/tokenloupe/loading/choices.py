"""Which tokenizer is meant, in a repository or folder that may hold several."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from tokenloupe.core.errors import InputError
from tokenloupe.formats.gguf import metadata as gguf

# Tried first in a folder, and the only ones fetched from a repository. Earlier names win.
USUAL_FILES = (
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
    "tiktoken.model",
    "vocab.json",
    "vocab.txt",
)
MOST_SHOWN = 30
# An image projector, quantization statistics, and the later parts of a split model.
_GGUF_WITHOUT_TOKENIZER = re.compile(r"mmproj|(?:^|[/._-])imatrix\.gguf$|-(?!00001)\d{5}-of-\d{5}\.gguf$")


class ChoiceNeededError(InputError):
    """A SPEC names several tokenizers. `specs` has a SPEC for each."""

    def __init__(self, problem: str, specs: Sequence[str] = ()) -> None:
        super().__init__(f"{problem}. Name one: {listed(specs)}" if specs else problem)
        self.problem, self.specs = problem, list(specs)


def listed(specs: Sequence[str]) -> str:
    """SPECs as a shell takes them, with no punctuation that could be copied by mistake."""
    more = f" (and {len(specs) - MOST_SHOWN} more)" if len(specs) > MOST_SHOWN else ""
    return " or ".join(map(shlex.quote, specs[:MOST_SHOWN])) + more


def also_there(specs: Sequence[str]) -> str:
    """The warning for a tokenizer that was taken from among several."""
    return f"This is the tokenizer in the top folder. For another, name {listed(specs)}"


def by_folder(files: Iterable[str]) -> dict[str, str]:
    """Each folder that has a tokenizer under a usual name, with its main file. The top folder is `.`."""
    usual = [path for path in map(PurePosixPath, files) if path.name in USUAL_FILES]
    best_last = sorted(usual, key=lambda path: USUAL_FILES.index(path.name), reverse=True)
    return dict(sorted({str(path.parent): str(path) for path in best_last}.items()))


def main_files(files: Sequence[str]) -> dict[str, str]:
    """The tokenizers among these files: what to call each, and its main file. One at the top stands alone."""
    folders = by_folder(files)
    if "." in folders:
        return {".": folders["."]}
    return (
        folders
        or {file: file for file in files if file.endswith((".tiktoken", *USUAL_FILES))}
        or {file: file for file in files if file.endswith(gguf.SUFFIX) and not _GGUF_WITHOUT_TOKENIZER.search(file)}
    )


def further_folders(files: Iterable[str]) -> list[str]:
    """Those such as `tokenizer_2`. Others, such as `onnx`, usually hold a copy of the one at the top."""
    return [folder for folder in by_folder(files) if "tokenizer" in folder.lower()]
