"""What the type checker cannot see: that the scripts can be joined, and that their types match what Python sends."""

import json
import re
from dataclasses import fields

import pytest

import tokenloupe
from tokenloupe.analysis.explain.token import Explanation
from tokenloupe.core.vocabulary import Kind
from tokenloupe.ui.parts import assets
from tokenloupe.ui.parts.live import Edition
from tokenloupe.ui.viewer.payload import Mark, Panel, Summary, pack
from tokenloupe.ui.viewer.token_view import WEB_FOLDER

TYPES = assets.read(WEB_FOLDER / "types.d.ts")


def declared_fields(interface):
    body = re.search(rf"^interface {interface} {{(.*?)^}}", TYPES, re.MULTILINE | re.DOTALL)[1]
    return set(re.findall(r"^  (\w+):", body, re.MULTILINE))


@pytest.mark.parametrize("entry", ["view_component.js", "download.js"])
def test_a_joined_script_imports_nothing_and_declares_each_name_once(entry):
    script = assets.joined_script(WEB_FOLDER / entry)
    assert not re.findall(r"^import\b.*", script, re.MULTILINE)
    names = re.findall(r"^(?:export )?(?:async )?(?:const|let|function|class) (\w+)", script, re.MULTILINE)
    assert {"TokenView", "unpack"} <= set(names)
    assert [name for name in names if names.count(name) > 1] == []


def test_the_types_name_the_fields_that_python_sends():
    panel = Panel(tokenloupe.load("sample-bpe").split("Hello"), "#000", "", [Mark(0, 1, "#111")], Summary("1", []))
    data = pack([panel], mode="side", height="1px", edition=Edition("a", 1)).data
    header = json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])
    packed = header["panels"][0]
    sent = {
        "Header": header,
        "Edition": header["edition"],
        "PackedPanel": packed,
        "ColumnPlace": packed["ids"],
        "Mark": packed["marks"][0],
        "Summary": packed["summary"],
        "Explanation": ["panel", *(field.name for field in fields(Explanation))],
    }
    assert {name: declared_fields(name) for name in sent} == {name: set(keys) for name, keys in sent.items()}
    assert re.findall(r'"(\w+)"', re.search(r"type Kind = (.*);", TYPES)[1]) == [kind.name for kind in Kind]
