"""Published rank files, known by their hash. The files hold neither split pattern nor special tokens."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PublishedRanks:
    sha256: str
    pattern: str
    special_tokens: dict[str, int]
    adds_bos: bool = False


def _with_reserved(named: dict[str, int], ids: range, template: str) -> dict[str, int]:
    """Name every id in `ids` that has no name yet, by its `id` or by its `place` among the unnamed."""
    unnamed = [token_id for token_id in ids if token_id not in named.values()]
    return named | {template.format(id=token_id, place=place): token_id for place, token_id in enumerate(unnamed)}


def _numbered(first_id: int, names: str) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names.split(), first_id) if name != "-"}


_P50K = "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"
_O200K = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_FIM = "fim_prefix fim_middle fim_suffix"
_HARMONY = _numbered(199998, "startoftext endoftext - - return constrain - channel start end message - - - call")
_LLAMA3 = "begin_of_text end_of_text - - finetune_right_pad_id - start_header_id end_header_id eom_id eot_id python_tag"

# Where two share a file, the first is the one that the file alone is taken for.
ENCODINGS = {
    "r50k_base": PublishedRanks(
        "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930", "gpt2", {"<|endoftext|>": 50256}
    ),
    "p50k_base": PublishedRanks(_P50K, "gpt2", {"<|endoftext|>": 50256}),
    "p50k_edit": PublishedRanks(_P50K, "gpt2", {"<|endoftext|>": 50256} | _numbered(50281, _FIM)),
    "cl100k_base": PublishedRanks(
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        "cl100k",
        _numbered(100257, f"endoftext {_FIM}") | {"<|endofprompt|>": 100276},
    ),
    "o200k_base": PublishedRanks(_O200K, "o200k", {"<|endoftext|>": 199999, "<|endofprompt|>": 200018}),
    "o200k_harmony": PublishedRanks(
        _O200K,
        "o200k",
        _with_reserved(_HARMONY, range(200000, 201088), "<|reserved_{id}|>") | {"<|endofprompt|>": 200018},
    ),
    "llama3": PublishedRanks(
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        "llama3",
        _with_reserved(_numbered(128000, _LLAMA3), range(128000, 128256), "<|reserved_special_token_{place}|>"),
        adds_bos=True,
    ),
}
