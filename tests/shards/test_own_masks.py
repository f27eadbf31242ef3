"""Reading and verifying the masks of our own exports."""

import io
import json
import random
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from sweeps import slow_except
from tokenloupe import export, open_shards
from tokenloupe.conversations.examples import as_example
from tokenloupe.conversations.masks import Masker
from tokenloupe.shards import archive

TEMPLATES = Path(find_spec("trl").origin).with_name("chat_templates")
LAYOUTS = [
    {},
    {"train_on": "last", "validation": 0.3},
    {"sequence_length": 160, "pack": "pad"},
    {"sequence_length": 400, "pack": "best-fit"},
    {"sequence_length": 400, "pack": "first-fit", "train_on": "all"},
    {"sequence_length": 23, "pack": "concatenate", "oversize": "split"},
    {"sequence_length": 23, "oversize": "split", "overlap": 4},
]


@pytest.fixture
def records():
    rng = random.Random(0)

    def turn(role):
        return {"role": role, "content": " ".join(rng.choices(["Yes.", "no", "2 + 2", "<b>"], k=rng.randint(1, 5)))}

    return [{"messages": [turn(role) for role in ["user", "assistant"] * rng.randint(1, 2)]} for _ in range(12)]


def written(records, folder):
    (folder / "data.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / "data.jsonl"


@pytest.mark.parametrize(
    "layout", slow_except(LAYOUTS, LAYOUTS[0], LAYOUTS[3]), ids=lambda layout: "-".join(map(str, layout.values()))
)
@pytest.mark.parametrize("format", ["parquet", "dolma", "datatrove"])
def test_a_sound_export_passes_and_gives_back_its_masks(tmp_path, tokenizer, records, format, layout):
    smol = tokenizer("smollm2")
    manifest = export(smol, written(records, tmp_path), tmp_path / "out", chat=True, format=format, **layout)
    shards = open_shards(tmp_path / "out")
    verdict = shards.verify()
    assert (verdict.problems, verdict.trained_tokens) == ([], manifest["trained_tokens"])
    masker = Masker(smol, train_on=layout.get("train_on", "assistant"))
    for number in range(len(records)):
        expected = masker.mask(as_example(records[shards.origin(number).line - 1], "record").conversation)
        assert shards[number].tolist() == expected.ids.tolist()
        lost = expected.trained & ~shards.trained(number)  # packing masks the first token of each piece
        assert not (shards.trained(number) & ~expected.trained).any()
        assert lost[1:].sum() <= (1 + len(lost) // 23 if layout.get("pack") == "concatenate" else 0)


@pytest.mark.slow
@pytest.mark.parametrize("template", ["llama3", "gemma", "phi4_mini", "laguna", "qwen3", "gptoss"])
@pytest.mark.parametrize("name", ["gpt2", "smollm2"])
def test_an_end_of_turn_need_not_be_the_eos_or_even_one_token(tmp_path, tokenizer, records, name, template):
    settings = {"chat": True, "format": "parquet", "template": str(TEMPLATES / f"{template}.jinja")}
    export(tokenizer(name), written(records, tmp_path), tmp_path / "out", **settings)
    assert open_shards(tmp_path / "out").verify().problems == []


@pytest.mark.slow
@pytest.mark.parametrize("format", ["parquet", "dolma", "datatrove"])
def test_trimming_is_found_in_the_rows_that_it_harms(tmp_path, tokenizer, records, format):
    settings = {"chat": True, "format": format, "sequence_length": 45, "cut": "trim", "pack": "pad"}
    smol = tokenizer("smollm2")
    export(smol, written(records, tmp_path), tmp_path / "out", **settings)
    whole = list(enumerate(Masker(smol).mask(as_example(record, "record").conversation) for record in records))
    found = {each.fault: each.documents for each in open_shards(tmp_path / "out").verify().mask_findings}
    assert found == {
        "all_masked": [row for row, chat in whole if not chat.trained[:45].any()],
        "cut_reply": [row for row, chat in whole if chat.trained[44:46].sum() == 2],
    }


@pytest.mark.parametrize(("format", "suffix"), [("dolma", ".mask"), ("datatrove", ".loss")])
def test_mask_files_are_zipped_and_hashed(tmp_path, tokenizer, records, format, suffix):
    template = str(TEMPLATES / "qwen3.jinja")
    export(
        tokenizer("smollm2"), written(records, tmp_path), tmp_path / "out", chat=True, format=format, template=template
    )
    shards = open_shards(tmp_path / "out")
    names = zipfile.ZipFile(io.BytesIO(archive.zipped(shards.manifest, shards.folder))).namelist()
    on_disk = {f"shards/{shards.name_of(path)}" for path in shards.folder.rglob("[!.]*") if path.is_file()}
    assert set(names) == on_disk | {"load.py"}
    [mask] = shards.folder.glob(f"*{suffix}")
    mask.write_bytes(bytes(mask.stat().st_size))
    problems = " ".join(open_shards(tmp_path / "out").verify().problems)
    assert f"hash mismatch: {mask.name}" in problems
    assert "all masked, in 12 rows" in problems
    (shards.folder / "manifest.json").unlink()
    assert [shard.mask_file.path for shard in open_shards(shards.folder).shards] == [mask]


def test_pairs_give_both_sides(tmp_path, tokenizer, cli):
    def reply(text):
        return [{"role": "assistant", "content": text}]

    pairs = [
        {
            "prompt": [{"role": "user", "content": "Up?"}],
            "chosen": reply(f"Yes {n}"),
            "rejected": reply("No " * 40 + "."),
        }
        for n in range(4)
    ]
    manifest = export(tokenizer("smollm2"), written(pairs, tmp_path), tmp_path / "out", chat=True, format="parquet")
    shards = open_shards(tmp_path / "out")
    for side, text in ((shards, "Yes 3"), (shards.rejected, "No " * 40 + ".")):
        assert shards.tokenizer.decode(side[3][side.trained(3)]) == f"{text}<|im_end|>"
        assert side.origin(3).line == 4
    shown = cli("shards", tmp_path / "out", "--verify", "--document", "3", "--json").json
    assert (shown["ok"], shown["tokens"], shown["trained_tokens"]) == (
        True,
        manifest["tokens"],
        manifest["trained_tokens"],
    )
    assert shown["rejected"]["ids"] == shards.rejected[3].tolist()


@pytest.mark.parametrize(("ending", "faults"), [(" [END]\n", []), ("\n###\n", []), ("\n\n", ["no_trained_end"])])
def test_a_template_may_end_a_turn_in_plain_words(tmp_path, tokenizer, records, ending, faults):
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}" + ending + "{% endfor %}"
    export(tokenizer("gpt2"), written(records, tmp_path), tmp_path / "out", chat=True, template=template)
    assert [finding.fault for finding in open_shards(tmp_path / "out").verify().mask_findings] == faults
