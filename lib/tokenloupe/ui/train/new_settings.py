"""The controls of a new tokenizer, and the command that says the same."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.training import previews
from tokenloupe.training.byte_level import split_pattern
from tokenloupe.training.options import (
    APPLIES_TO,
    Model,
    TrainOptions,
    TrainRunOptions,
    normalizations,
)
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.train import task

_MODEL_LABELS = {
    "bpe": "Byte-level BPE",
    "wordpiece": "WordPiece",
    "wordlevel": "Word-level",
    "sp-unigram": "SentencePiece unigram",
    "sp-bpe": "SentencePiece BPE",
    "sp-word": "SentencePiece word",
    "sp-char": "SentencePiece char",
}
_USUAL_SPECIAL_TOKENS = {"bpe": "<|endoftext|>", "wordpiece": "[PAD] [UNK] [CLS] [SEP] [MASK]", "wordlevel": "[UNK]"}
_OWN_PATTERN, _FITTING_PATTERN = "your own", "to suit the documents"


@dataclass(frozen=True)
class TrainForm:
    name: str
    options: TrainOptions
    sweep: list[int]

    @property
    def arguments(self) -> list[str]:
        return [*TrainRunOptions(name=self.name, sweep=tuple(self.sweep)).arguments(), *self.options.arguments()]


def pick_model() -> Model:
    model: Model = Form(TrainOptions, "train").ask("model", format_func=_MODEL_LABELS.__getitem__, help=None, width=200)
    return model


def pick_size() -> int:
    return int(Form(TrainOptions, "train").ask("vocab_size", start=2000, step=1000, help=None, width=110))


def form(name: str, model: Model, vocab_size: int, cuts: dict[str, Any], documents: Corpus | None) -> TrainForm:
    asked = Form(TrainOptions, "train")
    with page.kept_fold("Options", "train-options"):
        text, tokens, sample = st.columns(3, gap="medium")
        with text:
            st.markdown("**Text**")
            _text(asked, model, documents)
        with tokens:
            st.markdown("**Tokens**")
            _tokens(asked, model)
        with sample:
            st.markdown("**Sample and scores**")
            asked.ask("sample_size")
            asked.ask("seed")
            held_out = asked.ask("held_out", start=0.1, step=0.05)
            # For byte-level BPE the sweep costs nothing.
            label = "Sweep: train again at three smaller sizes"
            sweeps = (
                held_out
                and model != "sp-char"
                and (model == "bpe" or st.checkbox(label, **page.kept("train-sweep", holds=bool)))
            )
    options = asked.options(model=model, vocab_size=vocab_size, **cuts)
    options.check()
    split_pattern(options)
    steps = 8 if model == "bpe" else 4
    sizes = [vocab_size * step // steps for step in range(1, steps)] if sweeps else []
    return TrainForm(name, options, [size for size in sizes if model != "bpe" or size > 256])


def _fitting_pattern(documents: Corpus) -> str:
    def choose() -> str:
        try:
            return previews.pattern_for(task.reading_of(documents))
        except InputError:
            return "gpt2"  # the run meets the same error, and shows it

    with st.spinner("Choosing a split pattern…"):
        pattern = page.remembered("train-fitting-pattern", documents.key, choose)
    why = "no script in them gains much from o200k" if pattern == "gpt2" else "gpt2 would cut some words into fragments"
    messages.note(f"It is {pattern}, since {why}.")
    return pattern


def _text(asked: Form[TrainOptions], model: Model, documents: Corpus | None) -> None:
    if model in APPLIES_TO["pattern"]:
        pattern = asked.ask(
            "pattern", among=[_FITTING_PATTERN, "gpt2", "cl100k", "o200k", _OWN_PATTERN], start=_FITTING_PATTERN
        )
        if pattern == _FITTING_PATTERN:
            pattern = _fitting_pattern(documents) if documents else "gpt2"
        elif pattern == _OWN_PATTERN:
            pattern = st.text_input("Its regex", r" ?\S+|\s+", **page.kept("train-own-pattern"))
        asked.values["pattern"] = None if pattern in ("gpt2", "") else pattern
    asked.ask("normalization", among=normalizations(model), key=f"train-{model}-normalization")
    asked.ask("lowercase")
    if model in APPLIES_TO["split_digits"]:
        asked.ask("split_digits")
    if model in APPLIES_TO["byte_fallback"] and model != "bpe":
        asked.ask("byte_fallback")


def _tokens(asked: Form[TrainOptions], model: Model) -> None:
    usual = _USUAL_SPECIAL_TOKENS.get(model, "<unk> <s> </s>")
    special = asked.ask("special_tokens", placeholder=usual, help="With spaces between.")
    asked.values["special_tokens"] = (special or "").split() or None
    for name, step in {"min_frequency": 1, "max_token_length": 1, "character_coverage": 0.0005}.items():
        if model in APPLIES_TO[name]:
            asked.ask(name, step=step)
