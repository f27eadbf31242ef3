"""What a conversation costs."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import pandas as pd

from tokenloupe.api.calls import log, table_of, tokenizers_of
from tokenloupe.conversations.conversation import parse_json
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.conversations.picking import numbered_example, one_example
from tokenloupe.conversations.run import cost_under_each, with_tools
from tokenloupe.conversations.template_args import spell_template_args
from tokenloupe.conversations.trained_cost import TrainedCost
from tokenloupe.core.display import side_by_side, tokens_html
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors, with_keywords
from tokenloupe.core.wording import quoted
from tokenloupe.documents.inputs import named_inputs
from tokenloupe.documents.options import OneDocumentOptions
from tokenloupe.documents.small_files import read_text
from tokenloupe.loading.several import Tokenizers
from tokenloupe.workspace.paths import PathLike


class ChatTable(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with a row for each tokenizer, which a notebook draws as the conversation's tokens."""

    _metadata: ClassVar[list[str]] = ["_costs"]
    _costs: list[TrainedCost]

    def _repr_html_(self) -> str:
        return side_by_side(
            [
                tokens_html(each.cost.split, each.summary, each.remarks, each.cost.turns, each.trained)
                for each in self._costs
            ]
        )


@keywords_in_errors()
def chat(
    tokenizers: Tokenizers,
    messages: PathLike | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None,
    *,
    text: str | None = None,
    tools: PathLike | Sequence[Mapping[str, Any]] | None = None,
    template: PathLike | None = None,
    template_args: Mapping[str, object] | None = None,
    generation_prompt: bool | None = None,
    add_special: bool = False,
    train_on: Literal["assistant", "last", "all"] | None = None,
    document: int | None = None,
) -> ChatTable:
    """Say what a conversation costs under each model's chat template, with a row for each.

        chat("smollm2", [{"role": "user", "content": "Hi"}])["tokens"]

    `messages` is a list, a fine-tuning record of any shape, or a JSON file. `text` is one message from the user.
    `template` is a chat template or its file, and `template_args` its variables, as in `{"enable_thinking": False}`.
    `train_on` adds `trained_tokens` and `labels`, or else `mask_error`. `document` picks a data set's record, from 0.
    """
    if (messages is None) == (text is None):
        raise InputError("Give either messages, or text=.")
    number = OneDocumentOptions.of(document=document).document
    example = _example([{"role": "user", "content": text}] if messages is None else messages, number, bool(train_on))
    if tools is not None and not isinstance(tools, str | os.PathLike):
        example, tools = with_tools(example, _as_json(tools, "tools")), None
    options = ChatOptions.of(
        tools=tools,
        template=template,
        template_args=spell_template_args(template_args),
        generation_prompt=generation_prompt,
        add_special=add_special,
        train_on=train_on,
    )
    costs, notes = cost_under_each(tokenizers_of(tokenizers), example, options)
    notes += [with_keywords(f"No mask. {each.mask_error}") for each in costs if each.mask_error]
    log(*notes)
    frame = table_of([cost.to_json() for cost in costs], notes)
    table = ChatTable(frame)
    table.attrs, table._costs = frame.attrs, costs
    return table


def _example(given: Any, number: int | None, training: bool) -> TrainingExample:
    if number is not None:
        return numbered_example(named_inputs(given), number)
    if not isinstance(given, str | os.PathLike):
        return one_example(_as_json(given, "messages"), "messages", training=training)
    name = os.fspath(given)
    if name != "-" and not os.path.exists(name):  # noqa: PTH110 - Path raises on a long text
        raise InputError(f"There is no file {quoted(name)}. Give one message as text=.")
    return one_example(parse_json(read_text(name), name), name, training=training)


def _as_json(value: object, name: str) -> Any:
    """A copy in plain types, as a template gets it. A row of a DataFrame holds its lists as arrays."""

    def plain(other: Any) -> object:
        if isinstance(other, pd.DataFrame):
            return [row.dropna().to_dict() for _, row in other.astype(object).iterrows()]
        if isinstance(other, pd.Series) and other.index.inferred_type == "string":  # a row, not a column
            return other.dropna().to_dict()
        if isinstance(other, Mapping):
            return dict(other)
        if hasattr(other, "tolist"):
            return other.tolist()
        raise InputError(f"{name} holds a {type(other).__name__}. Give only what JSON can hold: dicts, lists and text.")

    return parse_json(json.dumps(value, default=plain), name)
