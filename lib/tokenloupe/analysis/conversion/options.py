"""What `convert` can be asked."""

from typing import Annotated, Literal

from tokenloupe.core.options import Option, Options

Target = Literal["tokenizer.json", "tiktoken", "sentencepiece", "gguf"]


class ConvertOptions(Options, frozen=True, kw_only=True):
    to: Annotated[Target, Option("Format", "The format to write.")] = "tokenizer.json"
    out: Annotated[str | None, Option("Output folder", "A new or empty folder for the result.", metavar="DIR")] = None
    name: Annotated[str | None, Option("Name", "Instead of --out: keep it in the workspace, under this name.")] = None
    force: Annotated[bool, Option("Keep it if ids differ", "Write the result even if its ids differ.")] = False
