"""One name means one thing across the library."""

import ast
from collections import defaultdict
from pathlib import Path

import tokenloupe

LIBRARY = Path(tokenloupe.__file__).parent
IN_EVERY_KIND_OF_JOB = {"Request", "Result"}


def test_no_two_modules_define_a_public_class_of_one_name():
    homes = defaultdict(list)
    for path in sorted(LIBRARY.rglob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if not isinstance(node, ast.ClassDef) or node.name.startswith("_"):
                continue
            if path.parent == LIBRARY / "jobs" and node.name in IN_EVERY_KIND_OF_JOB:
                continue
            homes[node.name].append(path.relative_to(LIBRARY).as_posix())
    assert homes["Split"] == ["core/split.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
