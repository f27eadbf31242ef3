"""How a run takes up what a folder already holds: under the names that it began with, and only where that is whole."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import msgspec

from tokenloupe.core.addresses import is_url, without_credentials
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.remote import first_released_fingerprint
from tokenloupe.shards.export import folder, owned
from tokenloupe.shards.export.fingerprint import deciding_fields
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.owned import PLAN, ExportLedger, PlannedInput
from tokenloupe.shards.export.plan import Task, as_first_released
from tokenloupe.shards.manifest import TokenizerRecord
from tokenloupe.shards.output import OutputFolder


class Terms(NamedTuple):
    """What a plan is made from, in so far as an earlier run may have put it differently."""

    files: Sequence[InputFile]
    tokenizer: TokenizerRecord
    options: ExportOptions


Planner = Callable[[Terms], list[Task]]


def agree_on_plan(out: OutputFolder, asked: Terms, plan: Planner) -> tuple[Terms, list[str]]:
    """Record the plan, or refuse if the folder holds the work of another. Also gives notes about this run."""
    held, ledger, places = out.read(PLAN), owned.read_ledger(out), _places(asked.files)
    agreed, notes, is_finished = asked, [], folder.finished_manifest(out) is not None
    if (held or is_finished) and held != _hash_of(plan(asked)):
        former = list(_former_terms(asked, ledger, plan))
        tried = (each._replace(files=files) for files in _spellings(asked.files, places, ledger) for each in former)
        same = next((each for each in tried if _hash_of(plan(each)) == held), None)
        if same is None and not ledger.inputs:
            same = _begun_with_credentials(former, held, plan)
            if same and not is_finished:
                same = asked
                notes.append("An earlier release put a URL's credentials in the indexes, so that work was redone.")
        if same is None:
            alike = [each for each in former if _settings(plan(each)) == ledger.settings]
            change = _change(asked.files, places, ledger) if alike else None
            if not change or is_finished:
                raise _refusal(out, change, is_finished, has_ledger=bool(ledger.inputs))
            notes.append(f"{change} since this export began, so the shards that depend on that were written again.")
            same = alike[0]._replace(files=_as_planned(asked.files, places, ledger))
        agreed = same
    tasks = plan(agreed)
    if is_finished:
        return agreed, notes
    if held != _hash_of(tasks):
        if held is not None:
            owned.drop_other_work(out, {task.name for task in tasks})
        out.write(PLAN, _hash_of(tasks))
    inputs = [
        PlannedInput(planned.name, place, file.fingerprint, planned.fingerprint, file.listed, planned.input_name)
        for file, planned, place in zip(asked.files, agreed.files, places, strict=True)
    ]
    name, copies = agreed.tokenizer.name, sorted({*ledger.tokenizer_files, *agreed.tokenizer.files})
    owned.update_ledger(out, inputs=inputs, tokenizer_name=name, settings=_settings(tasks), tokenizer_files=copies)
    return agreed, notes


def _former_terms(asked: Terms, ledger: ExportLedger, plan: Planner) -> Iterator[Terms]:
    """With the tokenizer's first spelling, and as releases had it that applied no configs or bundled no tiny files."""
    own = asked.tokenizer.name
    names = [ledger.tokenizer_name] if ledger.tokenizer_name else dict.fromkeys([own, *_usual_spellings(own)])
    for name, options in product(names, (asked.options, msgspec.structs.replace(asked.options, records_apart=True))):
        named = msgspec.structs.replace(asked.tokenizer, name=name)
        yield (terms := Terms(asked.files, named, options))
        for task in as_first_released(plan(terms)[:1]):
            yield terms._replace(tokenizer=task.tokenizer)


def _begun_with_credentials(former: Sequence[Terms], held: bytes | None, plan: Planner) -> Terms | None:
    """The first release named a file by its whole URL. Those names only identify the plan, and are never written."""

    def whole_name(file: InputFile) -> str:
        if file.archive:
            return f"{whole_name(file.archive)}/{file.location}"
        return file.location if file.kind == "url" else file.name

    for terms in former:
        files = [
            replace(file, name=whole_name(file), fingerprint=first_released_fingerprint(file.fingerprint))
            for file in terms.files
        ]
        if _hash_of(plan(terms._replace(files=files))) == held:
            return terms
    return None


def release_plan(out: OutputFolder) -> None:
    """After bad input the command has to change, so the next one may take the folder over."""
    out.write(PLAN, b"")


def _hash_of(tasks: Sequence[Task]) -> bytes:
    return hashlib.sha256(" ".join(task.name for task in tasks).encode()).hexdigest().encode()


def _settings(tasks: Sequence[Task]) -> str:
    facts = [(deciding_fields(task.reading), deciding_fields(task.options), task.tokenizer) for task in tasks[:1]]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()


def _places(files: Sequence[InputFile]) -> list[str]:
    """A file that two inputs hold has a place in each, since each spells it in its own way."""
    places, seen = [], Counter[str]()
    for place in map(_place, files):
        places.append(f"{place}#{seen[place]}" if seen[place] else place)
        seen[place] += 1
    return places


def _place(file: InputFile) -> str:
    """The same for every spelling of a path. A hash, since an export is shared and the path is nobody's business."""
    if file.archive:
        where = f"{_place(file.archive)}/{file.location}"
    elif owned.SPOOLED.fullmatch(os.path.basename(file.location)) or not file.location:  # noqa: PTH119
        where = f"{file.name} {file.fingerprint}"  # a pipe or a text is known only by its content
    else:
        where = os.path.realpath(file.location) if file.kind == "path" else without_credentials(file.location)
    return hashlib.sha256(os.fsencode(where)).hexdigest()[:16]


def _as_planned(files: Sequence[InputFile], places: Sequence[str], ledger: ExportLedger) -> list[InputFile]:
    known, planned = {each.place: each for each in ledger.inputs}, []
    for file, place in zip(files, places, strict=True):
        if before := known.get(place):
            fingerprint = before.planned_fingerprint if before.fingerprint == file.fingerprint else file.fingerprint
            planned.append(replace(file, name=before.name, fingerprint=fingerprint, input_name=before.input_name))
        else:
            planned.append(file)
    return planned


def _spellings(
    files: Sequence[InputFile], places: Sequence[str], ledger: ExportLedger
) -> Iterator[Sequence[InputFile]]:
    """How an earlier run may have known these files. With no ledger, the usual ways are tried."""
    yield files
    if ledger.inputs:
        yield _as_planned(files, places, ledger)
        return
    ways = [[replace(file, name=name) for name in _usual_spellings(file.name)] for file in files]
    yield from zip(*ways, strict=True)
    yield _unversioned(files)


def _unversioned(files: Sequence[InputFile]) -> list[InputFile]:
    return [replace(file, fingerprint=first_released_fingerprint(file.fingerprint)) for file in files]


def _usual_spellings(name: str) -> tuple[str, str, str]:
    """Of a path: absolute, relative, and with a leading dot. A URL stays as it is."""
    with suppress(ValueError):  # Windows has no relative path to another drive
        if not is_url(name) and name:
            return os.path.abspath(name), os.path.relpath(name), f"./{os.path.relpath(name)}"  # noqa: PTH100
    return name, name, name


def _change(files: Sequence[InputFile], places: Sequence[str], ledger: ExportLedger) -> str | None:
    """What has happened to the inputs, in words. None if these are other inputs altogether."""
    before, now = {each.place: each for each in ledger.inputs}, dict(zip(places, files, strict=True))
    added = [file for place, file in now.items() if place not in before]
    gone = [each for place, each in before.items() if place not in now]
    # Files come and go in a folder or a glob. Naming other files makes another export.
    if len(added) == len(now) or not all(each.listed for each in added) or not all(each.listed for each in gone):
        return None
    changed = [file for place, file in now.items() if place in before and before[place].fingerprint != file.fingerprint]
    if not (names := [each.name for each in changed + added] + [each.name for each in gone]):
        return None
    others = f" and {counted(len(names) - 1, 'other input')}" if len(names) > 1 else ""
    return f"{names[0]}{others} {'changed' if changed else 'came' if added else 'went'}"


def _refusal(out: OutputFolder, change: str | None, is_finished: bool, *, has_ledger: bool) -> InputError:
    if change:
        return InputError(f"{out} holds a finished export of other inputs: {change} since. Give another folder.")
    if not (is_finished or has_ledger):
        return InputError(
            f"{out} holds an unfinished export of other inputs, options or another tokenizer, or an input has changed: "
            f"the earlier release that began it did not record which. To go on here, empty the file {out}/{PLAN} and "
            "run this again, which redoes whatever differs. Or give another folder."
        )
    state = "a finished" if is_finished else "an unfinished"
    return InputError(
        f"{out} holds {state} export of other inputs, options or another tokenizer. "
        "Give another folder, or delete this one if nothing of yours is in it."
    )
