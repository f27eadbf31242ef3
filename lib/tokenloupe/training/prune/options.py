"""What pruning is asked to do."""

from typing import Annotated

from tokenloupe.core.options import Option, Options


class PruneOptions(Options, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """With the tokenizer and the documents, this decides every byte of the result."""

    vocab_size: Annotated[
        int | None, Option("Vocabulary size", "How many tokens to keep, special and added ones included.", least=1)
    ] = None


class PruneDestination(Options, frozen=True, kw_only=True):
    """Where the result goes."""

    out: Annotated[str | None, Option("Output folder", "A new or empty folder for the result.", metavar="DIR")] = None
    name: Annotated[str | None, Option("Name", "Instead of --out: keep it in the workspace, under this name.")] = None
