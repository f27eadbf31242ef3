"""The least an export can do on gigatoken or tokie: parse, encode and write, with a mark after each text. No checks.

python benchmarks/bare_engine.py ENGINE TOKENIZER.json FILE OUT
"""

import sys
from pathlib import Path

import msgspec
import numpy as np

BATCH_BYTES = 4_000_000
END = 2**32 - 1


class Record(msgspec.Struct):
    text: str


def on_gigatoken(definition):
    import gigatoken

    library = gigatoken.Tokenizer.from_json(Path(definition).read_bytes())

    def encode(texts):
        rows = library.encode_batch(texts, parallel=True).layout
        return rows.content.data, rows.offsets.data[1:]

    return encode


def on_tokie(definition):
    import tokie

    library = tokie.Tokenizer.from_json(definition)

    def encode(texts):
        ids, lengths = library.encode_batch_flat(texts, add_special_tokens=False)
        return ids, lengths.astype(np.int64).cumsum()

    return encode


def main(engine, definition, file, out):
    encode = {"gigatoken": on_gigatoken, "tokie": on_tokie}[engine](definition)
    decode = msgspec.json.Decoder(Record).decode
    with Path(file).open("rb", buffering=1 << 20) as source, Path(out).open("wb") as shard:
        while lines := source.readlines(BATCH_BYTES):
            ids, ends = encode([decode(line).text for line in lines])
            shard.write(np.insert(ids.astype("<u4"), ends, END))


if __name__ == "__main__":
    main(*sys.argv[1:])
