"""What users' Python programs may rely on. A line here may gain a name, and may never lose one."""

import inspect

import pytest

import tokenloupe

READING = "text_field id_field per separator encoding skip_bad input_format no_header quoting"
SWITCHES = "parse_special add_special"
TRAINING = """model vocab_size pattern normalization lowercase byte_fallback character_coverage split_digits
    min_frequency max_token_length delimiter regex pretokenizer sample_size held_out seed base add"""
EXPORTING = f"""format max_size oversize files_per_process dtype bos_id eos_id shuffle shuffle_window seed validation
    max_documents max_tokens sequence_length cut overlap pack pad_id {SWITCHES}
    global_shuffle weight chat train_on template"""
BATCH = f"texts progress {READING}"
# Those before the * may be given by position, so their order counts.
PARAMETERS = {
    "load": "spec *",
    "Tokenizer.encode": f"self text * {SWITCHES}",
    "Tokenizer.split": f"self text * {SWITCHES}",
    "Tokenizer.decode": "self ids *",
    "Document": "id text source line fields page_starts headings *",
    "read_documents": f"inputs * {BATCH} keep_fields",
    "Chunker": f"tokenizers size * mode overlap fit prefix with_headings add_bos add_eos {SWITCHES}",
    "Chunker.chunks": "self document *",
    "TokenizeAndTrim": "feature_names sequence_length tokenizer * add_bos add_eos",
    "TokenizeAndTrim.map": "self element *",
    "TokenizeAndChunk": "feature_names sequence_length tokenizer max_fan_out * add_bos add_eos overlap",
    "TokenizeAndChunk.flat_map": "self element *",
    "pack": "sequences length strategy * bins pad_id",
    "agree": f"""tokenizer other texts * {SWITCHES} {READING} inputs vectorized command ids env_prefix timeout bytes
        strict progress""",
    "train": f"inputs out * {TRAINING} {BATCH} special_tokens rules name words sweep repeat",
    "export": f"tokenizer inputs out * {EXPORTING} {BATCH} add_bos add_eos processes scheduler template_args",
    "app": "* port host no_browser",
    "list": "*",
    "split": f"tokenizers inputs * text texts document {SWITCHES} {READING}",
    "decode": "tokenizer ids *",
    "explain": f"tokenizer inputs * text texts token document {SWITCHES} {READING}",
    "chat": "tokenizers messages * text tools template template_args generation_prompt add_special train_on document",
    "count": f"tokenizers inputs * by each over longest chat template template_args {SWITCHES} {BATCH}",
    "chunk": f"""tokenizers inputs * size mode overlap fit prefix with_headings add_bos add_eos keep_field out
        {SWITCHES} {BATCH}""",
    "vocab": """tokenizers * search search_by ignore_case script kind min_length max_length audit diff only_in shared_by
        limit""",
    "compare": f"tokenizers inputs * by column baseline window price table group against html csv {SWITCHES} {BATCH}",
    "prune": f"tokenizer inputs out * vocab_size name {BATCH}",
    "convert": f"tokenizer to out * name force inputs {BATCH}",
    "tokens": "arguments * config scheduler progress",
    "open_shards": "path tokenizer * format dtype eos_id",
}


def test_names():
    names = {name.partition(".")[0] for name in PARAMETERS} | {"Split", "Kind", "InputError"}
    assert names - set(tokenloupe.__all__) == {"list"}  # which would hide Python's own


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameters(name):
    owner, _, member = name.partition(".")
    subject = getattr(getattr(tokenloupe, owner), member) if member else getattr(tokenloupe, owner)
    parameters = inspect.signature(subject).parameters
    positional, keywords = map(str.split, PARAMETERS[name].split("*"))
    assert [each for each in parameters if parameters[each].kind < inspect.Parameter.KEYWORD_ONLY] == positional
    assert set(keywords) <= set(parameters)


def test_members(tmp_path):
    tokenizer = tokenloupe.load("bytes")
    result = tokenloupe.agree(tokenizer, lambda text: [], "a")
    vocabularies = tokenloupe.vocab([tokenizer])
    texts = ["A clock keeps time."]
    pruned = tokenloupe.prune("sample-bpe", texts=texts, out=tmp_path / "pruned", vocab_size=300)
    converted = tokenloupe.convert(pruned.tokenizer, "tiktoken", tmp_path / "converted")
    tokenloupe.export(pruned.tokenizer, texts=texts, out=tmp_path / "shards")
    for subject, names in [
        (pruned, "tokenizer id_map gains curve removed"),
        (converted, "agree smallest checks checked_by not_carried folder tokenizer to_json"),
        (tokenloupe.open_shards(tmp_path / "shards"), "text origin trained rejected table verify"),
        (tokenloupe.decode(tokenizer, [65]), "rows masked notes"),
        (vocabularies, "tokenizers overlaps intersections set_tokens tokens matches facts composition"),
        (vocabularies, "longest unreachable added removed renumbered settings only_in shared_by"),
        (tokenizer, "name engine algorithm special_tokens bos_id eos_id unknown_id"),
        (tokenizer.split("a"), "text data ids kinds starts ends pieces unknown dropped changed lost lost_bytes"),
        (tokenizer.split("a"), "spellings bytes_per_token round_trip warnings notes to_json"),
        (tokenloupe.Kind, "ORDINARY PARTIAL SPECIAL ADDED UNKNOWN"),
        (result, "agree documents differing causes first checklist failed_parts to_json"),
        (result.causes[0], "stage documents examples"),
        (result.first, "id source line offset stage minimal is_minimal ours theirs"),
    ]:
        assert [name for name in names.split() if not hasattr(subject, name)] == []
