"""The rule of every reader, on files that are damaged, padded and joined: each record is read, counted or an error."""

import bz2
import gzip
import io
import json
import lzma
import random
import re
import tarfile
import zipfile
from contextlib import suppress
from itertools import pairwise

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

from tokenloupe import InputError
from tokenloupe.documents.compression import zstd
from tokenloupe.documents.inputs import bytes_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport

TEXTS = [f"Tide table number {number} for the pier" for number in range(12)]
LINES = [json.dumps({"text": text}).encode() + b"\n" for text in TEXTS]
PACKERS = {
    "gz": lambda data: gzip.compress(data, mtime=0),
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x03\0\0\0abc"


def outcome(name, content, **options):
    """The texts and the report; or None after an error, which must name the file."""
    report = ReadReport()
    try:
        documents = read_inputs(bytes_inputs(content, name), ReadOptions(skip_bad=True, **options), report)
        return [document.text for document in documents], report
    except InputError as error:
        if name not in str(error):
            raise
        return None, report


def flipped(content, generator, start=0):
    place = generator.randrange(start, len(content))
    return content[:place] + bytes([content[place] ^ 1 << generator.randrange(8)]) + content[place + 1 :]


def as_tar(numbers):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for number in numbers:
            info = tarfile.TarInfo(f"{number:02}.jsonl")
            info.size = len(LINES[number])
            archive.addfile(info, io.BytesIO(LINES[number]))
    return out.getvalue()


def as_zip(numbers):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for number in numbers:
            archive.writestr(zipfile.ZipInfo(f"{number:02}.jsonl"), LINES[number], zipfile.ZIP_DEFLATED)
    return out.getvalue()


def as_columns(suffix, texts):
    table, out = pyarrow.table({"text": texts}), io.BytesIO()
    if suffix == "parquet":
        pyarrow.parquet.write_table(table, out, row_group_size=4)
    else:
        with (pyarrow.ipc.new_stream if suffix == "arrow" else pyarrow.ipc.new_file)(out, table.schema) as writer:
            writer.write_table(table, 4)
    return out.getvalue()


@pytest.mark.parametrize("suffix", PACKERS)
def test_joined_and_padded_streams_are_all_read(suffix):
    generator, content = random.Random(1), b"".join(LINES)
    gaps = [b"", bytes(4), bytes(200_000), PACKERS[suffix](b""), *([SKIPPABLE_FRAME] if suffix == "zst" else [])]
    for _ in range(10):
        cuts = [0, *sorted(generator.sample(range(len(content)), 3)), len(content)]
        streams = [PACKERS[suffix](content[start:end]) for start, end in pairwise(cuts)]
        assert outcome(f"a.jsonl.{suffix}", b"".join(each + generator.choice(gaps) for each in streams))[0] == TEXTS


@pytest.mark.parametrize("suffix", PACKERS)
def test_damage_in_a_later_stream_is_never_silent(suffix):
    generator, name = random.Random(2), f"a.jsonl.{suffix}"
    first, second = PACKERS[suffix](b"".join(LINES[:6])), PACKERS[suffix](b"".join(LINES[6:]))
    for _ in range(100):
        assert outcome(name, first + flipped(second, generator))[0] in (None, TEXTS)
    for tail in [*(second[:length] for length in range(1, len(second))), b"garbage", bytes(8) + b"x", LINES[0]]:
        assert outcome(name, first + tail)[0] is None


@pytest.mark.parametrize("suffix", ["", *PACKERS])
def test_tars_that_are_joined_or_cut(suffix):
    pack, name = PACKERS.get(suffix, bytes), f"a.tar.{suffix}".rstrip(".")
    assert outcome(name, pack(as_tar(range(6))) + pack(as_tar(range(6, 12))))[0] == TEXTS
    whole = as_tar(range(12))
    for length in range(0, 12 * 1024 + 1, 256):
        assert outcome(name, pack(whole[:length]))[0] is None


def test_a_damaged_tar_header_is_an_error():
    whole = as_tar(range(12))
    for start in range(0, 12 * 1024, 1024):
        assert outcome("a.tar", whole[:start] + b"X" + whole[start + 1 :])[0] is None


def test_zips_that_are_joined_or_damaged():
    generator, whole = random.Random(3), as_zip(range(12))
    assert outcome("a.zip", as_zip(range(6)) + as_zip(range(6, 12)))[0] is None
    assert outcome("a.zip", b"#!/bin/sh\n" + whole + bytes(100))[0] == TEXTS
    for _ in range(200):
        assert outcome("a.zip", flipped(whole, generator))[0] in (None, TEXTS)


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "feather"])
def test_columnar_files_that_are_joined_cut_or_damaged(suffix):
    generator, name, whole = random.Random(4), f"a.{suffix}", as_columns(suffix, TEXTS)
    assert outcome(name, whole)[0] == TEXTS
    assert outcome(name, whole + whole)[0] == (TEXTS * 2 if suffix == "arrow" else None)
    for length in range(0, len(whole), 8):
        texts, report = outcome(name, whole[:length])
        assert texts is None or "cut short" in report.notes[0]
    for _ in range(150):  # without checksums a letter may change, but no row may go
        texts, report = outcome(name, flipped(whole, generator))
        assert texts is None or len(texts) + report.skipped == len(TEXTS)


@pytest.mark.parametrize("name", ["a.arrow", "a.feather"])
def test_a_huge_length_in_arrow_takes_no_memory(name, read):
    whole = as_columns(name[2:], TEXTS)
    for place in range(0, len(whole), 8):
        with suppress(InputError):
            assert len(read(name, whole[:place] + (2**60).to_bytes(8, "little") + whole[place + 8 :]).texts) == 12


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_stray_quotes_lose_no_row(name):
    generator, delimiter = random.Random(5), "," if name == "a.csv" else "\t"
    for _ in range(150):
        texts = list(TEXTS)
        for number in generator.sample(range(len(texts)), generator.randint(1, 3)):
            place = generator.choice([0, 4, len(texts[number])])
            texts[number] = f'{texts[number][:place]}"{texts[number][place:]}'
        content = "\n".join(f"{key}{delimiter}{text}" for key, text in [("id", "text"), *enumerate(texts)]).encode()
        read, report = outcome(name, content)
        assert read is None or len(read) + report.skipped == len(texts)
        assert outcome(name, content, quoting="none")[0] == texts


def test_damaged_lines_are_each_counted():
    generator = random.Random(6)
    for _ in range(200):
        lines = [flipped(line[:-1], generator) + b"\n" if generator.random() < 0.2 else line for line in LINES]
        content = b"".join(line + generator.choice([b"", b"\n", b" \r\n"]) for line in lines)
        texts, report = outcome("a.jsonl", content, text_field="text", encoding="utf-8")
        assert len(texts) + report.skipped == len(re.findall(rb"[^\r\n]*[^ \r\n]", content))
