"""The stages of a tokenizer.json, put in the forms of `core.pipeline`."""

import re
from typing import Any

import msgspec
import tokenizers

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken, FindTokens, MatchPattern, PipelineSummary, WordStep, digest
from tokenloupe.engines.patterns import PATTERNS

Step = dict[str, Any]

_READ_DIFFERENTLY = re.compile(r"\d\}\+|\$|\\z")  # by the library's regex engine and by Python's


def summarize(stages: dict[str, list[Step]], model: dict[str, Any]) -> PipelineSummary:
    """The normalizer, the splitting and the merges or scores, each in a line."""
    if "merges" in model:
        merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
        ranking = f"{len(merges):,} merges, digest {digest(merges)}"
    elif isinstance(model["vocab"], list):
        ranking = f"{len(model['vocab']):,} scores, digest {digest([score for _, score in model['vocab']])}"
    else:
        ranking = "none"
    ranking += "".join(f", {name.replace('_', ' ')}" for name in ("byte_fallback", "ignore_merges") if model.get(name))
    normalizer, splitting = (", then ".join(map(_described, stages[name])) for name in ("normalizer", "pre_tokenizer"))
    return PipelineSummary(normalizer, splitting, ranking)


def _described(step: Step) -> str:
    shown = {name: value for name, value in step.items() if name not in ("type", "trim_offsets", "str_rep")}
    if charsmap := shown.pop("precompiled_charsmap", None):
        shown["digest"] = digest(charsmap)
    settings = ", ".join(f"{name}={value}" for name, value in shown.items() if value is not None)
    return f"{step['type']}({settings})" if settings else str(step["type"])


def word_steps(name: str, library: Any, pre_tokenizer: list[Step], *, parse_special: bool) -> list[WordStep]:
    """In the library's order: added tokens, the normalizer, normalized added tokens, and the pre-tokenizer."""
    if not pre_tokenizer or pre_tokenizer[-1]["type"] != "ByteLevel":
        raise InputError(f"The vectorized encoder needs ByteLevel as the last pre-tokenizer, unlike {name}.")
    added = library.get_added_tokens_decoder().items()
    if any(token.single_word for _, token in added):
        raise InputError(f"{name} has single-word added tokens, which the vectorized encoder lacks.")

    def finding(*, normalized: bool) -> FindTokens:
        return FindTokens(
            {
                token.content: AddedToken(token_id, token.lstrip, token.rstrip)
                for token_id, token in added
                if token.normalized == normalized and (parse_special or not token.special)
            }
        )

    steps: list[WordStep] = [finding(normalized=False)]
    if library.normalizer:
        steps.append(lambda text: [library.normalizer.normalize_str(text)])
    return [*steps, finding(normalized=True), *map(_word_step, pre_tokenizer)]


def _word_step(step: Step) -> WordStep:
    if step["type"] == "ByteLevel":
        name = "gpt2" if step.get("use_regex", True) else "none"
        return MatchPattern(PATTERNS[name], adds_space=step["add_prefix_space"])
    pattern = step.get("pattern", {}).get("Regex")
    if pattern and step["behavior"] == "Isolated" and not _READ_DIFFERENTLY.search(pattern):
        return MatchPattern(pattern, keeps_gaps=True)
    layout = {"pre_tokenizer": step, "model": {"type": "BPE", "vocab": {}, "merges": []}}
    library: Any = tokenizers.Tokenizer.from_buffer(msgspec.json.encode(layout)).pre_tokenizer
    return lambda text: [word for word, _ in library.pre_tokenize_str(text)]
