"""The command line. Commands import the library inside their bodies, so that --help answers at once."""

import os
import sys
import traceback
from collections.abc import Callable, Collection
from typing import NoReturn

import typer

from tokenloupe.cli import (
    agree,
    app,
    chat,
    chunk,
    compare,
    convert,
    count,
    decode,
    explain,
    export,
    listing,
    prune,
    shards,
    split,
    tokens,
    train,
    vocab,
)
from tokenloupe.cli.flags import with_flags
from tokenloupe.cli.pipes import quiet_pipes
from tokenloupe.core.errors import InputError
from tokenloupe.core.process import tune_process
from tokenloupe.ui.frame.options import AppOptions

COMMANDS: dict[str, Callable[..., None]] = {
    "app": app.run,
    "list": listing.run,
    "split": split.run,
    "decode": decode.run,
    "explain": explain.run,
    "chat": chat.run,
    "count": count.run,
    "chunk": chunk.run,
    "vocab": vocab.run,
    "compare": compare.run,
    "agree": agree.run,
    "train": train.run,
    "prune": prune.run,
    "convert": convert.run,
    "export": export.run,
    "tokens": tokens.run,
    "shards": shards.run,
}


def application(wanted: Collection[str] = COMMANDS) -> typer.Typer:
    """Only the `wanted` commands get their flags, since making them all would slow every start."""
    made = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    made.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})(_start)
    for name, run in COMMANDS.items():
        settings = tokens.PASS_THROUGH if name == "tokens" else None
        made.command(name, help=run.__doc__, context_settings=settings)(
            with_flags(run) if name in wanted else lambda: None
        )
    return made


def _start(context: typer.Context, config: tokens.Config = None) -> None:
    """A tokenizer workbench. With no command, opens the app.

    Exit status: 0 done, 1 a check found a difference or damage, 2 bad input, 3 a fault in tokenloupe.
    """
    if config is not None and context.invoked_subcommand != "tokens":
        raise InputError("Only `tokens` takes a config file: tokenloupe -c FILE tokens")
    if context.invoked_subcommand is None:
        app.serve(AppOptions())


@quiet_pipes()
def main() -> None:
    # The Hub client's advice about tokens and symlinks would drown our own messages.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    tune_process()
    try:
        application(sys.argv[1:])(prog_name="tokenloupe")
    except (InputError, OSError) as error:
        _refuse(str(error))
    except Exception as error:
        # Python passes on an argument's undecodable bytes as surrogates, which only a file name can use.
        undecodable = [each for each in sys.argv[1:] if each.encode(errors="ignore").decode() != each]
        if undecodable and isinstance(error, UnicodeEncodeError):
            _refuse(f"The argument {undecodable[0]!r} is not UTF-8. Check the terminal's encoding.")
        traceback.print_exc()
        sys.exit(3)  # our own fault; Python's status, 1, would pass for a check's finding


def _refuse(message: str) -> NoReturn:
    from tokenloupe.cli.output import say

    say(f"Error: {message}", style="red")
    sys.exit(2)
