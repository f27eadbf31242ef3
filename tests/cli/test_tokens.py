import gzip
import json
import subprocess
import sys

import numpy as np
import pytest
import yaml

GPT2 = ("--tokenizer.name_or_path", "gpt2")
TEXTS = ["One.\n\nTwo\nthree  \n\n\n  four", "<|endoftext|>a\n<|endoftext|>", "<|endoftext|>", "! wow."]


@pytest.fixture(autouse=True)
def documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"id": "x", "text": text}) + "\n" for text in TEXTS))


@pytest.mark.parametrize("way", ["flags", "config", "deprecated"])
def test_it_reproduces_what_dolma_wrote(way, cli, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(shared / "dolma")
    monkeypatch.setenv("OUT", str(tmp_path))
    (config := tmp_path / "tokens.yaml").write_text(
        "documents: ${d.glob:*.jsonl}\ndestination: ${oc.env:OUT}/out\nprocesses: ${d.processes:}\nbatch_size: 99\n"
        "tokenizer:\n  name_or_path: gpt2\n  eos_token_id: 50256\n  pad_token_id: ${.eos_token_id}\n"
    )
    flags = ("tokens", "--documents", "docs.jsonl", f"--destination={tmp_path}/out")
    command = {
        "flags": (*flags, *GPT2, "--tokenizer.eos_token_id", 50256, "--no-tokenizer.fast", "--max_size", "100_000"),
        "config": ("-c", config, "tokens"),
        "deprecated": (*flags, "--tokenizer_name_or_path", "gpt2"),
    }[way]
    assert cli(*command, "--batch_size", 1).status == 0
    for name, read in {"part-0-00000.npy": bytes, "part-0-00000.csv.gz": gzip.decompress}.items():
        assert read((tmp_path / "out" / name).read_bytes()) == read((shared / "dolma/expected" / name).read_bytes())


# The ids are what dolma 1.2.1 wrote for the same flags.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "leading_space", "expected"),
    [
        (
            "eos_token_id=50256 bos_token_id=50256 segment_before_tokenization",
            False,
            "50256 3198 13 198 198 7571 198 15542 220 220 628 198 220 1440 50256 "
            "50256 64 198 50256 50256 50256 0 28796 13 50256",
        ),
        (
            "eos_token_id=13 bos_token_id=0 encode_special_tokens",
            False,
            "0 3198 13 198 198 7571 198 15542 220 220 628 198 220 1440 13 0 27 91 437 1659 5239 91 29 64 198 "
            "27 91 437 1659 5239 91 29 13 0 27 91 437 1659 5239 91 29 13 0 28796 13",
        ),
        (
            "bos_token_id=50256 segment_before_tokenization",
            True,
            "50256 1881 13 198 198 7571 198 15542 220 220 628 198 220 1440 50256 257 198 50256 50256 "
            "50256 5145 28796 13",
        ),
    ],
    ids=["paragraphs", "plain special text", "paragraphs after a leading space"],
)
def test_the_text_rules_are_dolmas(flags, leading_space, expected, cli, tokenizer, tmp_path):
    definition = json.loads(tokenizer("openai-community/gpt2").source.data)
    definition["pre_tokenizer"]["add_prefix_space"] = leading_space
    (tmp_path / "gpt2.json").write_text(json.dumps(definition))
    flags = [f"--tokenizer.{flag}" for flag in ["name_or_path=gpt2.json", *flags.split()]]
    assert cli("tokens", "--documents", "in.jsonl", "--destination", "out", "--batch_size", 1, *flags).status == 0
    assert np.fromfile("out/part-0-00000.npy", "<u2").tolist() == list(map(int, expected.split()))


def test_groups_rings_and_nested_fields(cli, tmp_path):
    for number in range(20):
        rows = [json.dumps({"doc": {"body": "text", "key": number}}) + "\n"] * 2
        (tmp_path / f"{number}.json.gz").write_bytes(gzip.compress("".join(rows).encode()))
    flags = "--documents ?.json.gz 1?.json.gz --destination out --files_per_process 2 --batch_size 1 --json "
    flags += "--fields.text_field_name doc.body --fields.id_field_name doc.key --fields.id_field_type int "
    done = cli("tokens", *flags.split(), "--tokenizer.name_or_path", "bytes", "--tokenizer.eos_token_id", 0)
    assert [shard["path"] for shard in done.json["shards"]] == [f"part-0{group}-00000.npy" for group in range(10)]
    with gzip.open("out/part-00-00000.csv.gz", "rt") as index:
        keys = [row.split(",")[2] for row in index]
    assert keys[:2] == keys[2:] and keys[0] != keys[1] and int(keys[0]) < 20


def test_a_dry_run_prints_settings_that_can_be_read_back(cli, tmp_path):
    printed = cli("tokens", "--documents", "in.jsonl", "--destination", "out", "--dry", "--max-size=7").out
    assert (yaml.safe_load(printed)["max_size"], yaml.safe_load(printed)["seed"]) == (7, 3920)
    (tmp_path / "again.yaml").write_text(printed)
    assert cli("-c", "again.yaml", "tokens").out == printed and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("config", "flags", "message"),
    [
        ("", "", "eos_token_id or"),
        ("", "--colour red", "--colour"),
        ("", "--seed x", "`seed`"),
        ("", "--tokenizer.eos_token_id 256", "not an id"),
        ("", "--tokenizer.eos_token_id 0 --oversize maybe", "oversize"),
        ("", "--tokenizer.eos_token_id 0 --destination https://127.0.0.1/out", "cannot be written to"),
        ("", "--documents", "--documents is required"),
        ("tokenizer: {eos_id: 0}", "", "tokenizer.eos_id"),
        ("tokenizer: gpt2", "", "tokenizer"),
        ("dtype: ${oc.env:NOT_SET_ANYWHERE}", "", "NOT_SET_ANYWHERE"),
        ("dtype: ${oc.env", "", "dtype"),
        ("a: [", "", "not valid YAML"),
        ("- a", "", "settings by name"),
    ],
)
def test_refusals(config, flags, message, cli, tmp_path):
    (tmp_path / "c.yaml").write_text(config)
    usual = "--documents in.jsonl --destination out --tokenizer.name_or_path bytes"
    done = cli("-c", "c.yaml", "tokens", *usual.split(), *flags.split())
    assert done.status == 2 and message in done.err


def test_other_commands_take_no_config(cli):
    assert "Only `tokens`" in cli("-c", "c.yaml", "list").err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from tokenloupe.cli import main; main()", "tokens", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--documents" in done.stdout and "numpy" not in done.stderr and "omegaconf" not in done.stderr
