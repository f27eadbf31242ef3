"""For fuzz.py: documents, fine-tuning data, model configs and stored records.

Each function gives a name, a file to damage, and what to do with it. Where a checksum or a second copy lets us know the
right answer, a wrong one fails an assertion.
"""

import base64
import gzip
import io
import json
import shutil
import tarfile
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from kills import TEMPLATE

import tokenloupe
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.verify import verify
from tokenloupe.training.prune.record import read_pruning_record
from tokenloupe.workspace.links import pack_link, unpack_link
from tokenloupe.workspace.work import WorkStore

TEXTS = ["High tide at 6", "Low tide at noon", "No ferry"]
PAGE = b"""<html xmlns="http://www.w3.org/1999/xhtml"><head><meta charset="utf-8"/><title>Tides</title></head><body>
<h1>Tides</h1><p>Caf&#233; <b>open</b><br/></p><ol start="3"><li value="7">a<ul><li>b</li></ul></li></ol><pre> c</pre>
<table><tr><td colspan="2" rowspan="2">d</td></tr></table><math><mfrac><mi>x</mi><mn>2</mn></mfrac></math>
</body></html>"""
RTF = rb"""{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Times;}{\f1\fcharset128 Mincho;}}
{\stylesheet{\s1\outlinelevel0 heading 1;}}\pard\s1 Tides\par\pard Caf\'e9 \uc1\u8364?\u-10179?\u-8704?{\f1\'82\'a0}\par
\trowd\cellx900\intbl a\cell\row{\*\pict\bin4 abcd}{\footnote b}{\field{\*\fldinst SYMBOL 97}{\fldrslt c}}}"""
BOOK = {
    "META-INF/container.xml": b'<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": b'<package><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>'
    b'<item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>'
    b'<spine><itemref idref="a"/></spine></package>',
    "toc.ncx": b'<?xml version="1.0" encoding="utf-8"?><ncx><navMap><navPoint><navLabel>Tides</navLabel>'
    b'<content src="a.xhtml"/></navPoint></navMap></ncx>',
    "a.xhtml": b'<?xml version="1.0" encoding="utf-8"?>' + PAGE.replace(b"h1", b"p"),
}
ASKED, ANSWERED = {"role": "user", "content": "When?"}, {"role": "assistant", "content": "At 6."}
CALL = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "tide", "arguments": '{"day": 1}'}}]}
EXAMPLES = {
    "messages": {"messages": [ASKED, CALL, {"role": "tool", "content": "6"}, ANSWERED | {"weight": 1}], "tools": []},
    "ShareGPT": {"conversations": [{"from": "human", "value": "When?"}, {"from": "gpt", "value": "At 6."}]},
    "Alpaca": {"instruction": "When?", "input": "Monday", "output": "At 6."},
    "pair": {"prompt": [ASKED], "chosen": [ANSWERED], "rejected": [ANSWERED | {"content": "No."}]},
}


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def read(path, expected=None):
    texts = [document.text for document in tokenloupe.read_documents(path)]
    assert expected in (None, texts), f"read as {texts}"


def documents(folder):
    for name, data in {"page.html": PAGE, "letter.rtf": RTF}.items():
        yield name, written(folder / name, data), partial(read, folder / name)

    def bound():
        with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
            for name in BOOK:
                book.writestr(zipfile.ZipInfo(name), (folder / "book" / name).read_bytes())
        return written(folder / "book.epub", out.getvalue())

    for path in [written(folder / "book" / name, data) for name, data in BOOK.items()]:
        yield "EPUB part", path, lambda: read(bound())
    [whole] = tokenloupe.read_documents(bound())
    yield "EPUB", bound(), partial(read, bound(), [whole.text])

    table = pa.table({"text": TEXTS, "id": [1, 2, 3]})
    for name, new in {"stream.arrow": pa.ipc.new_stream, "file.arrow": pa.ipc.new_file}.items():
        with new(str(folder / name), table.schema) as writer:
            writer.write_table(table, 2)
        yield "Arrow", folder / name, partial(read, folder / name)

    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for number, text in enumerate(TEXTS):
            member = tarfile.TarInfo(f"{'long' * 30 * number}{number}.txt.gz")
            member.size = len(data := gzip.compress(text.encode(), mtime=0))
            archive.addfile(member, io.BytesIO(data))
    for name, data in {"texts.tar": out.getvalue(), "texts.tar.gz": gzip.compress(out.getvalue(), mtime=0)}.items():
        yield "tar", written(folder / name, data), partial(read, folder / name)


def use_masks(path, recorded=None):
    """`recorded` is a file whose hash the manifest has, with its bytes."""
    shards = Shards(path)
    report = verify(shards)
    assert not recorded or recorded[0].read_bytes() == recorded[1] or not report.ok, "a changed mask passed"
    for number in range(min(shards.entries or 0, 2)):
        shards.entry(number)


def fine_tuning(folder):
    template, tokenizer = written(folder / "chat.jinja", TEMPLATE.encode()), tokenloupe.load("sample-bpe")

    def export(path, out=folder / "examples", format="parquet"):
        shutil.rmtree(out, ignore_errors=True)
        return tokenloupe.export(tokenizer, path, out, chat=True, template=template, format=format)

    for name, record in EXAMPLES.items():
        yield "example", written(folder / f"{name}.jsonl", record), partial(export, folder / f"{name}.jsonl")
    for name in ("dolma", "datatrove"):
        [shard] = export(folder / "messages.jsonl", out := folder / f"masked-{name}", name)["shards"]
        [mask] = [out / file for file in shard["companions"] if "mask" in file or "loss" in file]
        yield "our mask", mask, partial(use_masks, out, (mask, mask.read_bytes()))
        (out / "manifest.json").unlink()
        yield "another tool's mask", mask, partial(use_masks, out)
    pq.write_table(pa.table({"input_ids": [[5, 6], [7]], "labels": [[-100, 6], [7]]}), folder / "labels.parquet")
    yield "labels", folder / "labels.parquet", partial(use_masks, folder / "labels.parquet")


def configs(folder, use_tokenizer):
    token = {"content": "<s>", "lstrip": False, "normalized": False, "special": True}
    settings = {"bos_token": token, "eos_token": "</s>", "add_bos_token": True, "model_max_length": 512}
    settings |= {"added_tokens_decoder": {"300": token}, "chat_template": [{"name": "default", "template": "a"}]}
    files = {
        "tokenizer_config.json": settings | {"tokenizer_class": "PreTrainedTokenizerFast"},
        "special_tokens_map.json": {"pad_token": token, "additional_special_tokens": ["<a>"]},
        "added_tokens.json": {"<s>": 300, "</s>": 301, "<a>": 302},
        "config.json": {"model_type": "llama", "vocab_size": 303, "bos_token_id": 300, "eos_token_id": [301, 302]},
        "chat_template.json": {"chat_template": "b"},
    }
    tokenloupe.prune("sample-bpe", texts=TEXTS, vocab_size=300, out=folder / "pruned")
    yield "pruning", folder / "pruned/pruning.json", lambda: read_pruning_record(folder / "pruned").summary
    written(folder / "model/tokenizer.json", (folder / "pruned/tokenizer.json").read_bytes())
    paths = [written(folder / "model" / name, content) for name, content in files.items()]
    for path in paths[:1] + paths[3:]:
        yield "config", path, partial(use_tokenizer, folder / "model")
    written(paths[0], {"eos_token": "</s>"})  # the older files count only if this one lists no tokens
    for path in paths[1:3]:
        yield "config", path, partial(use_tokenizer, folder / "model")


def saved_work(folder):
    store, tab = WorkStore(folder), "a" * 16
    values = {"specs": ["bytes"], "size": 21, "view": {"mode": "aligned"}, "text": "tide " * 1000}
    store.save_tab(tab, values, "Tides")
    link = store.save_link(values)

    def open_tab():
        list(store.titles())
        store.tidy([])
        return store.read("tabs", tab)

    def open_large():
        found, lost = open_tab()
        assert lost == ["text"] or found == values

    def open_address():
        assert unpack_link((folder / "address").read_text(errors="replace")) == values

    def open_packed():
        unpack_link(base64.urlsafe_b64encode(zlib.compress((folder / "packed").read_bytes())).decode())

    yield "tab", folder / f"saved/tabs/{tab}.json", open_tab
    store.save_tab(tab, values, "Tides")  # tidying may have taken the large value that a damaged tab let go
    yield "large value", next(folder.glob("saved/large/*")), open_large
    yield "link", folder / f"saved/links/{link}.json", partial(store.read, "links", link)
    yield "link", written(folder / "address", pack_link(values).encode()), open_address
    yield "link", written(folder / "packed", {"format_version": 1, "values": values | {"text": ""}}), open_packed


def unfinished_export(folder):
    source, tokenizer = written(folder / "tides.txt", "\n".join(TEXTS).encode()), tokenloupe.load("bytes")
    export = partial(tokenloupe.export, tokenizer, source, per="line", eos_id=0, max_size=40)
    expected, begun, out = export(folder / "whole")["shards"], folder / "begun", folder / "resumed"
    with mock.patch("tokenloupe.shards.export.folder.move_into_place", side_effect=EOFError), suppress(EOFError):
        export(begun)

    def resumed():
        shutil.rmtree(out, ignore_errors=True)
        return export(shutil.copytree(begun, out))["shards"]

    def resume_alike():
        assert resumed() == expected, "it resumed to other shards"

    for name in (".export-ledger", ".export-plan"):
        yield "unfinished export", begun / name, resume_alike
    yield "unfinished export", next(begun.glob(".partial/*/checkpoint")), resume_alike
