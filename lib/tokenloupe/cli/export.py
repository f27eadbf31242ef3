"""`tokenloupe export`"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Spec
from tokenloupe.shards.export.options import ExportOptions, WorkerOptions

if TYPE_CHECKING:
    from tokenloupe.shards.manifest import Manifest


def run(
    context: Context,
    spec: Spec,
    inputs: GivenInputs,
    out: Annotated[str, Option(metavar="DIR", help="A new or empty folder, or a URL. The same command resumes in it.")],
    options: ExportOptions,
    workers: WorkerOptions,
    as_json: Json = False,
) -> None:
    """Write token shards for a trainer."""
    from tokenloupe.shards.export.pool import head_start

    if (source := context.get_parameter_source("cut")) and source.name == "COMMANDLINE":
        options = options.with_windows_chosen()
    is_one_task = options.weights or options.global_shuffle or options.max_tokens or options.max_documents
    with resumable(), head_start([] if is_one_task or workers.scheduler else inputs.paths, workers.processes):
        from tokenloupe.cli.output import load_all, tell
        from tokenloupe.shards.export.layout import separator_warning
        from tokenloupe.shards.export.request import export_as_asked

        [tokenizer] = load_all([spec])
        if warning := separator_warning(options, tokenizer):
            tell(warnings=[warning])  # before a run that may take hours
        with inputs.reading() as reading:
            manifest = export_as_asked(tokenizer, reading, out, options, workers)
    print_manifest(manifest, out, as_json, already_told=warning)


@contextmanager
def resumable() -> Iterator[None]:
    """Says after Ctrl-C how to go on."""
    from tokenloupe.cli.output import say

    try:
        yield
    except (KeyboardInterrupt, RuntimeError) as error:
        # Python 3.11 wraps a Ctrl-C that comes while an import builds a class.
        interrupt = error.__cause__ if isinstance(error, RuntimeError) else error
        if not isinstance(interrupt, KeyboardInterrupt):
            raise
        say("Stopped. Run the same command again to resume.", style="yellow")
        raise interrupt from None


def print_manifest(manifest: "Manifest", out: str | None, as_json: bool, *, already_told: str | None = None) -> None:
    from tokenloupe.cli.output import harmless, print_json, tell
    from tokenloupe.core.addresses import without_credentials
    from tokenloupe.shards.export.summary import summary, warnings

    tell(warnings=[warning for warning in warnings(manifest) if warning != already_told])
    if as_json:
        print_json(manifest)
    else:
        print(harmless(f"{summary(manifest)} in {without_credentials(out or '')}"))
