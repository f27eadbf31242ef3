"""What the `run` functions of the kinds of job share."""

from collections.abc import Callable
from pathlib import Path

from tokenloupe.core.progress import Progress
from tokenloupe.jobs.record import JobProgress
from tokenloupe.workspace import guards, paths
from tokenloupe.workspace.guards import Guard


def as_progress(report: Callable[[JobProgress], object]) -> Progress:
    return lambda stage, done, total: report(JobProgress(stage, done, total))


def saved_folder(name: str, guard: Guard | None) -> Path:
    """Where a new tokenizer goes. A confined job is refused a name that leads out of the workspace."""
    folder = paths.saved_tokenizers() / name
    if guard:
        guards.require_inside(folder)
    return folder
