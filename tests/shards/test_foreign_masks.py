"""Masks in other tools' files, as transformers and datasets make them."""

import json
import random
import tracemalloc

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import transformers

from tokenloupe import InputError, open_shards
from tokenloupe.shards import origins

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'assistant' %}"
    "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif %}"
    "{{ '\n' }}{% endfor %}"
)
END = 2  # <|im_end|>


@pytest.fixture(scope="module")
def peer():
    return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture
def smol(tokenizer):
    return tokenizer("smollm2")


@pytest.fixture
def rows(peer):
    made = []
    for number in range(6):
        turn = [{"role": "user", "content": "Why? " * (number + 1)}, {"role": "assistant", "content": f"See {number}."}]
        row = peer.apply_chat_template(turn * 2, chat_template=TEMPLATE, return_assistant_tokens_mask=True)
        made.append({"input_ids": row["input_ids"], "assistant_masks": row["assistant_masks"]})
    return made


def labelled(rows):
    return [
        {"input_ids": row["input_ids"], "labels": np.where(row["assistant_masks"], row["input_ids"], -100).tolist()}
        for row in rows
    ]


def saved(rows, path, **settings):
    datasets.Dataset.from_list(rows).to_parquet(path, **settings)
    return path


def faults(path, tokenizer=None):
    verdict = open_shards(path, tokenizer).verify()
    assert verdict.problems == list(map(str, verdict.mask_findings))
    return {finding.fault: finding.rows or finding.offsets for finding in verdict.mask_findings}


@pytest.mark.parametrize("column", ["labels", "assistant_masks", "completion_mask", "booleans"])
def test_each_kind_of_column_gives_the_mask(tmp_path, rows, smol, column):
    stored = [{column: row["assistant_masks"], "input_ids": row["input_ids"]} for row in rows]
    if column == "booleans":
        stored = [row | {"assistant_masks": list(map(bool, row["assistant_masks"]))} for row in rows]
    path = saved(labelled(rows) if column == "labels" else stored, tmp_path / "a.parquet", batch_size=4)
    shards = open_shards(path, smol)
    assert [shards.trained(n).tolist() for n in range(6)] == [row["assistant_masks"] for row in rows]
    assert [ids.tolist() for ids in shards] == [row["input_ids"] for row in rows]
    verdict = shards.verify()
    assert (verdict.problems, verdict.trained_tokens) == ([], sum(sum(row["assistant_masks"]) for row in rows))


def test_each_fault_is_found_in_its_row(tmp_path, rows, smol, cli):
    bad = labelled(rows + rows[:2])
    bad[1]["labels"] = [-100] * len(bad[1]["labels"])
    bad[2]["labels"][-3] += 1
    bad[3]["labels"] = [*bad[3]["labels"][1:], -100]
    bad[4]["labels"][bad[4]["labels"].index(END)] = -100
    bad[5] = {name: values[:-3] for name, values in bad[5].items()}
    bad[6]["labels"].pop()
    bad[7] = {name: [*values, 0, 0, 0, 0] for name, values in bad[7].items()}
    saved(labelled(rows), tmp_path / "a.parquet")
    saved(bad, tmp_path / "b.parquet", batch_size=3)
    assert faults(tmp_path, smol) == {
        "all_masked": [1],
        "wrong_labels": [2],
        "shifted_labels": [3],
        "no_trained_end": [4],
        "cut_reply": [5],
        "wrong_length": [6],
        "trained_padding": [7],
    }
    result = cli("shards", tmp_path, "-t", "smollm2", "--verify")
    assert result.status == 1
    assert "b.parquet: labels are shifted by one, in row 3 (--document 9)" in result.out
    assert "⟦│See│ │3│.│<|im_end|>⟧" in cli("shards", tmp_path, "-t", "smollm2", "--document", "3").out
    shown = json.loads(cli("shards", tmp_path, "--document", "3", "--json").out)
    assert shown["trained"] == rows[3]["assistant_masks"]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("marked", [True, False])
def test_padding_is_a_fault_only_if_it_is_trained_on(tmp_path, rows, peer, smol, side, marked):
    peer.pad_token, peer.padding_side = peer.eos_token, side
    for label, expected in ((-100, {}), (peer.eos_token_id, {"trained_padding": list(range(6))})):
        collate = transformers.DataCollatorForSeq2Seq(
            peer, padding="max_length", max_length=90, label_pad_token_id=label
        )
        batch = collate(labelled(rows), return_tensors="np")
        names = ["input_ids", "labels", *(["attention_mask"] if marked else [])]
        datasets.Dataset.from_dict({name: batch[name] for name in names}).to_parquet(tmp_path / "a.parquet")
        assert faults(tmp_path, smol) == expected


def test_rows_that_are_cut_anywhere_are_sound(tmp_path, rows, smol):
    joined = {name: [each for row in labelled(rows) for each in row[name]] for name in ("input_ids", "labels")}
    for length in range(35, 60):
        cut = [{name: each[start : start + length] for name, each in joined.items()} for start in range(0, 999, length)]
        saved([row for row in cut if END in row["labels"]], tmp_path / "a.parquet", batch_size=2)
        assert faults(tmp_path, smol) == {}, length


def test_plain_text_and_classes_have_no_replies_to_end(tmp_path, smol):
    saved([{"input_ids": [50, 60, 70], "labels": [50, 60, 70]}], tmp_path / "a.parquet")
    saved([{"input_ids": [50, 60, 70], "labels": 1}], tmp_path / "b.parquet")
    assert faults(tmp_path / "a.parquet", smol) == faults(tmp_path / "b.parquet", smol) == {}
    with pytest.raises(InputError, match="no loss masks"):
        open_shards(tmp_path / "b.parquet").trained(0)


def test_pairs_as_trl_stores_them(tmp_path, smol, cli):
    pair = {"prompt_ids": [50, 51], "chosen_ids": [60, END], "rejected_ids": [70, 71, END]}
    shards = open_shards(saved([pair, pair | {"rejected_ids": [70]}], tmp_path / "a.parquet"), smol)
    assert (shards[1].tolist(), shards.trained(1).tolist()) == ([50, 51, 60, END], [0, 0, 1, 1])
    assert (shards.rejected[1].tolist(), shards.rejected.trained(1).tolist()) == ([50, 51, 70], [0, 0, 1])
    assert [(each.fault, each.side, each.rows) for each in shards.verify().mask_findings] == [
        ("cut_reply", "rejected", [1])
    ]
    assert "Rejected:\n50 51 ⟦70 71 2⟧" in cli("shards", tmp_path, "--document", "0").out


@pytest.mark.parametrize(
    ("shard", "mask"),
    [
        ("token_ids_part_0000.npy", "labels_mask_part_0000.npy"),
        ("input_ids.npy", "label_mask.npy"),
        ("part-0.npy", "part-0-mask.npy"),
        ("part-0.npy", "masks/part-0.npy"),
        ("00000.ds", "00000.ds.loss"),
    ],
)
def test_a_mask_file_is_paired_with_its_shard(tmp_path, rows, smol, shard, mask):
    ends = np.cumsum([len(row["input_ids"]) for row in rows])
    trained = np.concatenate([row["assistant_masks"] for row in rows]).astype(bool)
    trained[ends[1] : ends[2]] = False
    np.concatenate([row["input_ids"] for row in rows]).astype("<u4").tofile(tmp_path / shard)
    (tmp_path / mask).parent.mkdir(exist_ok=True)
    trained.tofile(tmp_path / mask)
    assert faults(tmp_path, smol) == {}  # nothing tells the rows yet
    if shard.endswith(".ds"):
        ends.astype("<u8").tofile(tmp_path / f"{shard}.index")
    else:
        spans = zip([0, *ends], ends, strict=False)
        (tmp_path / shard).with_suffix(".csv.gz").write_bytes(origins.compress((*each, "", "", 1) for each in spans))
    for path in (tmp_path, tmp_path / shard):
        shards = open_shards(path, smol)
        assert (len(shards.shards), shards.trained(4).tolist()) == (1, rows[4]["assistant_masks"])
        assert faults(path, smol) == {"all_masked": [2]}
    trained[:-1].tofile(tmp_path / mask)
    assert "wrong mask length" in open_shards(tmp_path).verify().problems[0]
    with pytest.raises(InputError, match="wrong mask length"):
        open_shards(tmp_path).trained(0)


def test_only_a_real_mask_is_kept_from_the_shards(tmp_path):
    np.arange(300, 400, dtype="<u2").tofile(tmp_path / "mask-task.npy")
    np.ones(100, bool).tofile(tmp_path / "lost_mask.npy")
    shards = open_shards(tmp_path)
    assert list(shards.table()["path"]) == ["mask-task.npy"]
    assert "lost_mask.npy, a mask that matches no shard." in shards.verify().not_checked
    with pytest.raises(InputError, match="is a loss mask"):
        open_shards(tmp_path / "lost_mask.npy")


def test_random_rows_agree_with_a_plain_loop(tmp_path):
    rng, stored, expected = random.Random(0), [], {}
    for number in range(90):
        ids = rng.sample(range(1, 999), rng.randint(0, 6))
        labels = [rng.choice([each, each, -100, -100, 1000]) for each in ids] + [-100] * (rng.random() < 0.1)
        stored.append({"input_ids": ids, "labels": labels})
        found = {
            "wrong_length": len(labels) > len(ids),
            "wrong_labels": 1000 in labels,
            "all_masked": not {*labels} - {-100},
        }
        if fault := next((name for name, is_so in found.items() if is_so), None):
            expected.setdefault(fault, []).append(number)
    assert faults(saved(stored, tmp_path / "a.parquet", batch_size=7)) == expected


@pytest.mark.slow
def test_one_huge_row_group_is_verified_in_little_memory(tmp_path):
    ids = np.arange(12_000_000, dtype=np.int32) % 999 + 1
    offsets = np.arange(0, len(ids) + 1, 1000, dtype=np.int32)
    columns = {"input_ids": ids, "labels": np.where(ids % 4, ids, -100)}
    table = pa.table({name: pa.ListArray.from_arrays(offsets, each) for name, each in columns.items()})
    pq.write_table(table, tmp_path / "a.parquet")
    tracemalloc.start()
    verdict = open_shards(tmp_path).verify()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (verdict.problems, verdict.trained_tokens) == ([], np.count_nonzero(ids % 4))
    assert peak < ids.nbytes
