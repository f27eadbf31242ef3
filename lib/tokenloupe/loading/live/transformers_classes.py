"""transformers' tokenizers: those on the tokenizers library, and those that only wrap a SentencePiece model."""

import copy
from typing import Any

from tokenloupe.core.source import ROLES, Source, Stated
from tokenloupe.loading.live import native
from tokenloupe.loading.live.snapshot import Snapshot, config_file, refusal

# A class that replaces one of these changes text or ids in Python.
_PYTHON_STEPS = ("tokenize", "_tokenize", "prepare_for_tokenization", "_convert_token_to_id")
_USE_FAST = "Use the model's fast tokenizer, or its tokenizer.json"


def of_transformers(live: Any) -> Snapshot:
    name = str(live.name_or_path or type(live).__name__)
    if hasattr(live, "backend_tokenizer"):
        return _on_tokenizers(name, live)
    if hasattr(live, "sp_model"):
        return _on_sentencepiece(name, live)
    raise refusal(name, f"{type(live).__name__} cuts text in Python code of its own", _USE_FAST)


def _on_tokenizers(name: str, live: Any) -> Snapshot:
    definition, backend = native.copy_of_tokenizers(name, live.backend_tokenizer)
    twin = copy.copy(live)
    twin._tokenizer = backend  # encoding resets the backend's truncation and padding, so it must not be the user's
    stated = Stated(exact_scores=True, bos_id=live.bos_token_id, eos_id=live.eos_token_id)
    usual = {"tokenizer_class": "PreTrainedTokenizerFast", **_config(live)}
    source = Source(name, "tokenizer.json", {"tokenizer.json": definition} | config_file(stated, usual))
    return Snapshot(source, lambda text: _own_ids(twin, text), added_tokens=native.added_texts(backend))


def _on_sentencepiece(name: str, live: Any) -> Snapshot:
    model = native.sentencepiece_model(name, live.sp_model)
    homes = [getattr(type(live), step).__module__ for step in _PYTHON_STEPS]
    if not getattr(live, "legacy", True) or not all(home.startswith("transformers.tokenization_") for home in homes):
        raise refusal(name, f"{type(live).__name__} changes text or ids in Python code of its own", _USE_FAST)
    added = live.added_tokens_decoder
    for token in added.values():
        if token.lstrip or token.rstrip or token.single_word:
            raise refusal(name, f"its token {token.content} depends on the spaces around it", _USE_FAST)
    marked = live.build_inputs_with_special_tokens([-1])
    stated = Stated(
        special_tokens={token.content: token_id for token_id, token in added.items() if token.special},
        added_tokens={token.content: token_id for token_id, token in added.items() if not token.special},
        bos_id=live.bos_token_id,
        eos_id=live.eos_token_id,
        added_around=(tuple(marked[: marked.index(-1)]), tuple(marked[marked.index(-1) + 1 :])),
    )
    source = Source(name, "tokenizer.model", {"tokenizer.model": model} | config_file(stated, _config(live)))
    return Snapshot(source, lambda text: _own_ids(live, text), added_tokens=[each.content for each in added.values()])


def _config(live: Any) -> dict[str, object]:
    """What a chat template needs. A role that has no token is written too, so that none is guessed for it."""
    named = live.special_tokens_map
    config: dict[str, object] = {f"{role}_token": named.get(f"{role}_token") for role in ROLES}
    if live.chat_template:
        config["chat_template"] = live.chat_template
    return config


def _own_ids(live: Any, text: str) -> list[int]:
    ids: list[int] = live.encode(text, split_special_tokens=False, truncation=False, verbose=False)
    return ids
