"""What users' programs may rely on. A line here may gain a name, and may never lose one."""

import inspect

import pytest
import typer

import tokenloupe
from tokenloupe.cli import application

READING = "text_field id_field per separator encoding skip_bad input_format"
SWITCHES = "parse_special add_special"
TRAINING = """model vocab_size pattern normalization lowercase byte_fallback character_coverage split_digits
    min_frequency max_token_length delimiter regex pretokenizer sample_size held_out seed"""
EXPORTING = f"""format max_size oversize files_per_process dtype bos_id eos_id shuffle shuffle_window seed validation
    max_documents max_tokens sequence_length cut overlap pack pad_id {SWITCHES}"""
# Those before the * may be given by position, so their order counts.
PARAMETERS = {
    "load": "spec *",
    "Tokenizer.encode": f"self text * {SWITCHES}",
    "Tokenizer.split": f"self text * {SWITCHES}",
    "Tokenizer.decode": "self ids *",
    "Document": "id text source line fields page_starts headings *",
    "read_documents": f"inputs * {READING} keep_fields",
    "Chunker": f"tokenizers size * mode overlap fit prefix add_bos add_eos {SWITCHES}",
    "Chunker.chunks": "self document *",
    "TokenizeAndTrim": "feature_names sequence_length tokenizer * add_bos add_eos",
    "TokenizeAndTrim.map": "self element *",
    "TokenizeAndChunk": "feature_names sequence_length tokenizer max_fan_out * add_bos add_eos overlap",
    "TokenizeAndChunk.flat_map": "self element *",
    "pack": "sequences length strategy * bins pad_id",
    "agree": f"tokenizer other texts * {SWITCHES}",
    "train": f"inputs out * {TRAINING} {READING} special_tokens rules",
    "export": f"tokenizer inputs out * {EXPORTING} {READING} add_bos add_eos processes scheduler",
}
FLAGS = {
    "app": "port host no_browser",
    "list": "json",
    "split": f"t tokenizer json text {READING} {SWITCHES} document ids",
    "decode": "t tokenizer json",
    "explain": f"t tokenizer json text {READING} {SWITCHES} document token",
    "chat": "t tokenizer json text tools template generation_prompt no_generation_prompt add_special",
    "count": f"t tokenizer json text {READING} {SWITCHES} by template",
    "chunk": f"t tokenizer json text {READING} {SWITCHES} size mode overlap fit prefix bos eos",
    "vocab": "t tokenizer json search search_by ignore_case script kind min_length max_length audit diff limit",
    "compare": f"t tokenizer json text {READING} {SWITCHES} by baseline window price html csv",
    "agree": f"t tokenizer json text {READING} {SWITCHES} vectorized command ids env_prefix timeout bytes",
    "train": f"json text {READING} {TRAINING} out name special rule sweep repeat",
    "export": f"t tokenizer json text {READING} {EXPORTING} out bos no_bos eos no_eos processes scheduler",
    "tokens": "c config scheduler json",
    "shards": "t tokenizer json verify document offset format dtype eos_id",
}
COMMANDS = typer.main.get_command(application()).commands


def test_names():
    assert set(tokenloupe.__all__) >= {name.partition(".")[0] for name in PARAMETERS} | {"Split", "Kind", "InputError"}


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameters(name):
    owner, _, member = name.partition(".")
    subject = getattr(getattr(tokenloupe, owner), member) if member else getattr(tokenloupe, owner)
    parameters = inspect.signature(subject).parameters
    positional, keywords = map(str.split, PARAMETERS[name].split("*"))
    assert [each for each in parameters if parameters[each].kind < inspect.Parameter.KEYWORD_ONLY] == positional
    assert set(keywords) <= set(parameters)


def test_members():
    tokenizer = tokenloupe.load("bytes")
    result = tokenloupe.agree(tokenizer, lambda text: [], "a")
    for subject, names in [
        (tokenizer, "name engine algorithm special_tokens bos_id eos_id unknown_id"),
        (tokenizer.split("a"), "text data ids kinds starts ends pieces unknown dropped changed lost lost_bytes"),
        (tokenizer.split("a"), "bytes_per_token round_trip warnings notes to_json"),
        (tokenloupe.Kind, "ORDINARY PARTIAL SPECIAL ADDED UNKNOWN"),
        (result, "agree documents differing causes first to_json"),
        (result.causes[0], "stage documents examples"),
        (result.first, "id source line offset stage minimal is_minimal ours theirs"),
    ]:
        assert [name for name in names.split() if not hasattr(subject, name)] == []


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    wanted = {("--" if len(name) > 1 else "-") + name.replace("_", "-") for name in FLAGS[command].split()}
    assert wanted <= {flag for each in COMMANDS[command].params for flag in (*each.opts, *each.secondary_opts)}
