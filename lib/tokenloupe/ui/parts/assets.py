"""The browser's share of the app: plain files, kept beside the Python that uses them. There is no build step."""

import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r'^import \{[\w\s,]+\} from "\./(\w+\.js)";\n', re.MULTILINE)


@cache
def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def joined_script(entry: Path) -> str:
    """A script and all that it imports as one module, which is what a component or a single page can take.

    The scripts come to share one scope, so they import only as `import { name } from "./file.js"`, with no renaming,
    and no two may declare the same name.
    """
    seen: set[Path] = set()
    scripts: list[str] = []

    def add(path: Path) -> None:
        seen.add(path)
        for name in _IMPORT.findall(read(path)):
            if path.with_name(name) not in seen:
                add(path.with_name(name))
        scripts.append(_IMPORT.sub("", read(path)))

    add(entry)
    return "\n".join(scripts)
