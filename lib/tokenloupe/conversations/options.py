"""How a conversation is rendered."""

from typing import Annotated, Literal

from tokenloupe.core.options import AddSpecial, Option, Options

Template = Annotated[
    str | None, Option("Template", "A chat template to use instead of the model's own.", metavar="FILE")
]
TemplateArgPairs = Annotated[
    tuple[str, ...],
    Option(
        "Template arguments",
        "A variable for the chat template, such as enable_thinking=false. A value is JSON, or else text.",
        flag="--template-arg",
        metavar="NAME=VALUE",
    ),
]
TrainOn = Annotated[
    Literal["assistant", "last", "all"],
    Option("Train on", "The tokens to learn from: every reply of the assistant, only its last, or all the text."),
]


class ChatOptions(Options, frozen=True, kw_only=True):
    tools: Annotated[str | None, Option("Tools", "A JSON list of tool definitions.", metavar="FILE")] = None
    template: Template = None
    template_args: TemplateArgPairs = ()
    generation_prompt: Annotated[
        bool | None,
        Option(
            "Prompt for a reply",
            "Add the start of the assistant's reply.",
            flag="--generation-prompt/--no-generation-prompt",
            unset="unless the assistant spoke last, or trained tokens are shown",
        ),
    ] = None
    add_special: AddSpecial = False
    train_on: Annotated[
        Literal["assistant", "last", "all"] | None,
        Option("Train on", "Mark the tokens to learn from: every reply, only the last, or all the text."),
    ] = None
