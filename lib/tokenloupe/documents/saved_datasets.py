"""The folders that the `datasets` library saves, in which only some of the files hold the rows."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

_NOT_ROWS = "it describes a saved dataset"
_LEFT_OVER = "it is a cache or a leftover, and not part of the saved dataset"


def files_beside_the_rows(names: Collection[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    """Among these files, each that is not to be read, with the reason. `map` leaves copies of the rows there."""
    folders: dict[str, list[str]] = {}
    for name in names:
        if name.endswith(".arrow"):
            folder = re.sub(r"[^/\\]*$", "", name)
            folders.setdefault(folder, []).append(name.removeprefix(folder))
    for folder, tables in folders.items():
        if f"{folder}dataset_info.json" not in names:
            continue
        own = {table for table in tables if not table.startswith("cache-")}
        yield f"{folder}dataset_info.json", _NOT_ROWS
        if (state := f"{folder}state.json") in names:
            with suppress(ValueError, KeyError, TypeError):  # another program's file, which is read like any other
                own = {each["filename"] for each in json.loads(read(state))["_data_files"]}
                yield state, _NOT_ROWS
        yield from ((folder + table, _LEFT_OVER) for table in tables if table not in own)
        yield re.sub(r"[^/\\]*[/\\]$", "", folder) + "dataset_dict.json", _NOT_ROWS
