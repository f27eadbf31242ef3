"""The least an export can do: parse, encode, add EOS, hash and write. No checks, no index, nothing to resume.

python benchmarks/bare_export.py TOKENIZER.json OUT FILE...
"""

import hashlib
import sys
from pathlib import Path

import gigatoken
import msgspec
import numpy as np

EOS = 50256
BATCH_BYTES = 20_000_000  # smaller batches are slower


class Record(msgspec.Struct):
    text: str


def main(definition, out, *files):
    layout = msgspec.json.decode(Path(definition).read_bytes()) | {"added_tokens": []}  # special text is plain
    engine, decode = gigatoken.Tokenizer.from_json(msgspec.json.encode(layout)), msgspec.json.Decoder(Record).decode
    Path(out).mkdir()
    for number, file in enumerate(files):
        digest = hashlib.sha256()
        with Path(file).open("rb", buffering=1 << 20) as source, Path(out, f"{number}.npy").open("wb") as shard:
            while lines := source.readlines(BATCH_BYTES):
                rows = engine.encode_batch([decode(line).text for line in lines], parallel=True).layout
                ids = np.insert(rows.content.data.astype("<u2"), rows.offsets.data[1:], EOS)
                digest.update(ids)
                shard.write(ids)
        print(digest.hexdigest())


if __name__ == "__main__":
    main(*sys.argv[1:])
