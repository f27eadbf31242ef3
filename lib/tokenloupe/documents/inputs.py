"""From what the user names to a list of files."""

import glob
import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from tokenloupe.core.addresses import without_credentials
from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.wording import quoted
from tokenloupe.documents import remote, saved_datasets, tars
from tokenloupe.documents.archives import is_hidden, members_named, members_of
from tokenloupe.documents.document import Document
from tokenloupe.documents.input_file import InputFile as InputFile
from tokenloupe.documents.objects import GivenRow, ObjectRows, is_record, items_of, table_rows, text_rows
from tokenloupe.workspace.guards import Guard, allow_all
from tokenloupe.workspace.paths import APP_FOLDER, PathLike

# A path, or several; or a DataFrame, a Series, a Dataset, records or Documents, all of which are iterables.
Inputs: TypeAlias = PathLike | Document | Iterable[object]

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+(://|::)")
_WILDCARD = re.compile(r"[*?\[]")


class MissingInputError(InputError):
    """Nothing on disk has that name."""


def text_input(text: str, name: str = "text") -> InputFile:
    """Typed or pasted text. It is plain text, whatever it looks like, unless a format is forced."""
    # The mark settles the encoding. The reader takes it off again, and counts the surrogates.
    data = f"\ufeff{text}".encode(errors="surrogatepass")
    return InputFile(name, len(data), hashlib.sha256(data).hexdigest(), "text", data=data)


def bytes_inputs(data: bytes, name: str) -> list[InputFile]:
    """A file held in memory, such as an upload. An archive gives its members."""
    return _mark_saved_datasets(
        members_of(InputFile(name, len(data), hashlib.sha256(data).hexdigest(), "bytes", data=data))
    )


def named_inputs(*inputs: Inputs | None, texts: str | Iterable[str] | None = None) -> list[InputFile]:
    """As the public functions take them. Among `inputs` a string is a path; in `texts` it is a text."""
    given = [each for each in inputs if each is not None]
    if given and texts is not None:
        raise InputError("Give inputs or texts=, not both.")
    if texts is not None:
        return [text_input(texts) if isinstance(texts, str) else _object_input(text_rows(texts))]
    found = [files for each in given for files in _inputs_in(each, among_several=False)]
    if not (files := [replace(file, input_number=number) for number, own in enumerate(found) for file in own]):
        raise InputError("Give at least one file, folder or glob, a DataFrame or records, or texts=.")
    return list(_numbered(files))


def _inputs_in(given: object, *, among_several: bool) -> list[list[InputFile]]:
    """The files of each. A list within a list is one input."""
    if isinstance(given, str | os.PathLike):
        return [_files_at(given, among_several=among_several)]
    if rows := table_rows(given):
        return [[_object_input(rows)]]
    items = items_of([given] if isinstance(given, Document) else given)
    try:
        first = next(items)
    except StopIteration:
        return []
    items = chain([first], items)
    if is_record(first):
        name = "documents" if isinstance(first, Document) else "records"
        return [[_object_input(ObjectRows(name, map(GivenRow, items)))]]
    return [list(chain.from_iterable(_inputs_in(item, among_several=True))) for item in items]


def _files_at(path: PathLike, *, among_several: bool) -> list[InputFile]:
    try:
        return find_inputs([path])
    except MissingInputError:
        if not isinstance(path, str) or not (among_several or re.search(r"\s", path)):
            raise
        raise InputError(
            f"{quoted(path, 200)} does not exist. A string among the inputs names a file, a folder or a glob: "
            "give texts as texts=."
        ) from None


def _object_input(rows: ObjectRows) -> InputFile:
    return InputFile(rows.name, 0, "", "objects", objects=rows)


def _numbered(files: list[InputFile]) -> Iterator[InputFile]:
    """A second frame is `DataFrame 2`, so that its counts and ids stay its own."""
    seen: Counter[str] = Counter()
    for file in files:
        seen[file.name] += 1
        yield replace(file, name=f"{file.name} {seen[file.name]}") if file.objects and seen[file.name] > 1 else file


def find_inputs(specs: Iterable[PathLike], *, guard: Guard | None = None) -> list[InputFile]:
    """Files, folders, globs, archives, URLs and `-`, in the order given, and by name within each.

    `guard` sees each local path before it is touched, and may raise. With a guard, only local paths are taken.
    """
    files: list[InputFile] = []
    for number, spec in enumerate([os.fspath(each) for each in specs]):
        if guard is not None and (spec == "-" or _URL.match(spec)):
            shown = without_credentials(spec)
            raise InputError(f"{shown} cannot be read here: only files in the workspace can. Upload it instead.")
        if not spec or "\0" in spec:
            raise InputError(f"{spec!r} is not a file name.")
        if spec == "-":
            found = [InputFile("standard input", 0, "", "stdin")]
        elif "://" in spec and _URL.match(spec):
            found = [
                InputFile(without_credentials(url), size, fingerprint, "url", url, listed=bool(below))
                for url, size, fingerprint, below in remote.list_url(spec)
                if not is_hidden(below)
            ]
        else:
            found = list(_find_local(spec, guard or allow_all))
        if not (members := [member for file in found for member in members_of(file)]):
            shown = without_credentials(spec)
            raise InputError(f"{shown} holds no files to read. Hidden files count only when you name them.")
        name = "" if spec == "-" else replace_surrogates(without_credentials(spec))[0]
        files += [replace(member, input_number=number, input_name=name) for member in members]
    return _mark_saved_datasets(_without_redirected_output(files))


def _mark_saved_datasets(files: list[InputFile]) -> list[InputFile]:
    by_name = {file.name: file for file in files}

    def read(name: str) -> bytes:
        with by_name[name].open() as stream:
            return stream.read()

    reasons = dict(saved_datasets.files_beside_the_rows(by_name, read))
    return [replace(file, left_out=reasons[file.name]) if file.name in reasons else file for file in files]


def _without_redirected_output(files: list[InputFile]) -> list[InputFile]:
    """Leaves out the files that standard output and standard error go to, as in `chunk DIR > DIR/out.jsonl`."""
    outputs = []
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
                outputs.append(status)
    others = []
    for file in files:
        if not any(file.is_stored_in(output) for output in outputs):
            others.append(file)
        elif len(files) == 1 or (file.size and not file.listed):  # an empty one came from the shell's own `*`
            raise InputError(f"{file.name} is both an input and where the output goes. Send the output elsewhere.")
    return others


def _find_local(spec: str, guard: Guard) -> Iterator[InputFile]:
    spec = os.path.expanduser(spec)  # noqa: PTH111 - keeps the user's spelling
    guard(Path(spec))
    if os.path.exists(spec):  # noqa: PTH110 - Path raises on an overlong name
        yield from _walk(spec, guard, listed=False)
    elif inside := re.fullmatch(rf"(.+?(?:\.zip|{tars.TAR_SUFFIX}))[/\\](.+)", spec, re.IGNORECASE):
        members = [member for file in _find_local(inside[1], guard) for member in members_of(file)]
        yield from members_named(members, inside[2], spec)
    elif _WILDCARD.search(spec):
        _guard_pattern(Path(spec), guard)
        if not (matches := sorted(glob.glob(spec, recursive=True))):  # noqa: PTH207
            raise MissingInputError(f"No file matches {spec}. Check the pattern and the working folder.")
        # `**` matches a folder and also what is in it.
        yield from {file.name: file for match in matches for file in _walk(match, guard, listed=True)}.values()
    elif guard is allow_all and spec.startswith("sample_data") and os.path.exists(APP_FOLDER / spec):  # noqa: PTH110
        # The manual's examples name the samples as they lie in a checkout.
        raise MissingInputError(f"{spec} does not exist here. The sample of that name is {APP_FOLDER / spec}.")
    else:
        raise MissingInputError(f"{spec} does not exist. Give a file, a folder, a glob, or - for standard input.")


def _guard_pattern(pattern: Path, guard: Guard) -> None:
    """The guard sees every folder that a glob would list: `..` may follow a wildcard, and `**` may match nothing."""
    place, listing = Path(), False
    for part in pattern.parts:
        if listing := listing or bool(_WILDCARD.search(part)):
            guard(place)
        place = place if part == "**" else place / part
    guard(place)


def _walk(name: str, guard: Guard, *, listed: bool, above: tuple[Path, ...] = ()) -> Iterator[InputFile]:
    path = Path(name)
    guard(path)
    try:
        status = path.stat()
        children = sorted(child.name for child in path.iterdir()) if path.is_dir() else None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    if children is None:
        if (regular := path.is_file()) or not listed:
            fingerprint = f"{status.st_size}:{status.st_mtime_ns}" if regular else ""
            shown = replace_surrogates(name)[0]
            yield InputFile(shown, status.st_size, fingerprint, "path", str(path.absolute()), listed=listed)
    elif (real := path.resolve()) not in above:  # a link may lead back up
        for child in children:
            if not is_hidden(child):
                yield from _walk(os.path.join(name, child), guard, listed=True, above=(*above, real))  # noqa: PTH118
