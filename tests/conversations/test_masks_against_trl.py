"""Our mask from each stock template, against transformers' from its twin with generation tags."""

import re
from collections import Counter
from itertools import groupby

import pytest

from conversations.examples import ARGUMENTS, STOCK, THOUGHT, TOOLS, call, say, stock, with_call
from tokenloupe import InputError
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.masks import Masker

TWINS = {name: twin for name, file in STOCK.items() if (twin := file.with_stem(f"{name}_training")).exists()}
ASK, AGAIN = say("user", "Is it high water?"), say("user", "And now?")
TURNS = [ASK, say("assistant", "Not yet."), AGAIN, say("assistant", "Yes, in Tromsø 🌊")]
TWO_CALLS = [call(ARGUMENTS), call({"port": 'The "Hook"'}, "call00002")]
RESULTS = [say("tool", text, name="tide", tool_call_id=f"call0000{n}") for n, text in ((1, "6:10"), (2, "7:20"))]
CASES = {
    "one turn": (TURNS[:2], None),
    "several turns": (TURNS, None),
    "system": ([say("system", "Be brief."), *TURNS], None),
    "ends with the user": (TURNS[:3], None),
    "echo": ([ASK, say("assistant", ASK["content"]), say("user", "assistant"), say("assistant", "assistant")], None),
    "padded": ([say("user", " Well?\n"), say("assistant", "\n Soon. \n")], None),
    "parts": ([each | {"content": [{"type": "text", "text": each["content"]}]} for each in TURNS], None),
    "call": (with_call(ARGUMENTS), TOOLS),
    "call with text": (with_call(ARGUMENTS, "Let me look."), TOOLS),
    "ends with a call": (with_call(ARGUMENTS)[:2], TOOLS),
    "ends with a result": (with_call(ARGUMENTS)[:3], TOOLS),
    "two calls": ([ASK, say("assistant", "", tool_calls=TWO_CALLS), *RESULTS, TURNS[3]], TOOLS),
    "reasoning": ([ASK, say("assistant", "Soon.", **THOUGHT)], None),
    "earlier reasoning": (
        [ASK, say("assistant", "Soon.", **THOUGHT), AGAIN, say("assistant", "Yes.", **THOUGHT)],
        None,
    ),
    "think tags": ([ASK, say("assistant", "<think>\nHm.\n</think>\n\nSoon.")], None),
}

# Each deliberate difference: who alone trains on the text, under which templates, and the text.
DIFFERENCES = {
    "the newline after a turn": ("theirs", ".*", r"\n"),
    "an EOS after the last end-of-turn token": ("theirs", "phi.*", r"\n?<\|im_end\|>"),
    "the header of a result that the reply's text follows": ("theirs", ".*gemma.*", r"><|\|tool_response>"),
    "reasoning, where the prompt for a reply turns it off": (
        "ours",
        "laguna.*|qwen3_5_nothink",
        r"<think>.+</think>\s*",
    ),
    "a lone </think> that the prompt for a reply lacks": ("ours", "deepseekv4.*", "></think>"),
}


def kind_of(name, side, text):
    for kind, (whose, names, pattern) in DIFFERENCES.items():
        if side == whose and re.fullmatch(names, name) and re.fullmatch(pattern, text, re.DOTALL):
            return kind
    return f"UNLISTED under {name}: only {side} has {text!r}"


def compare(name, masker, reference, messages, tools):
    """The kinds of difference, or why the two cannot be compared."""
    tagged = {"chat_template": TWINS[name].read_text(encoding="utf-8"), "return_assistant_tokens_mask": True}
    try:
        theirs = reference.apply_chat_template(messages, tools, return_dict=True, **tagged)
        plain = reference.apply_chat_template(messages, tools, chat_template=stock(name), tokenize=False)
    except Exception:
        return {"not compared: a template refuses"}
    if plain != reference.decode(theirs["input_ids"]):
        return {"not compared: the texts differ"}
    try:
        split, ours = masker.split(Conversation.of(messages, tools))
    except InputError as error:
        assert "not in parts" in str(error), name
        return {"refused: the template leaves out the text"}
    if split.text != plain:  # we mend what the template would print wrongly, such as a list of parts
        return {"not compared: the texts differ"}
    assert ours.ids.tolist() == theirs["input_ids"]
    sides = [int(a) - b for a, b in zip(ours.trained, theirs["assistant_masks"], strict=True)]
    runs = groupby(zip(sides, theirs["input_ids"], strict=True), lambda each: each[0])
    return {
        kind_of(name, "ours" if side > 0 else "theirs", reference.decode([token for _, token in run]))
        for side, run in runs
        if side
    }


@pytest.fixture(scope="module")
def reference():
    """The generic class keeps the tokenizer.json as it is."""
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.mark.slow
def test_every_pair(reference, tokenizer):
    """`pytest -s` prints the counts."""
    counts = Counter()
    for name in TWINS:
        masker = Masker(tokenizer("smollm2"), stock(name))
        for messages, tools in CASES.values():
            kinds = compare(name, masker, reference, messages, tools)
            counts.update(kinds or ["equal"])
            counts["equal, or but for the newline"] += kinds <= {"the newline after a turn"}
            counts["compared"] += not any(kind.startswith(("not compared", "refused")) for kind in kinds)
    print(f"\n{len(TWINS)} pairs", *(f"{count:5} {kind}" for kind, count in sorted(counts.items())), sep="\n")
    assert not [kind for kind in counts if kind.startswith("UNLISTED")]
    assert DIFFERENCES.keys() <= counts.keys()
    assert len(TWINS) == 94
    assert counts["compared"] > 950


def test_one_pair(reference, tokenizer):
    masker = Masker(tokenizer("smollm2"), stock("qwen2_5"))
    for case in ("several turns", "system", "call"):
        assert compare("qwen2_5", masker, reference, *CASES[case]) <= {"the newline after a turn"}, case
