"""Options that several commands share."""

from typing import Annotated

from typer import Option

_SPEC_HELP = (
    "A file or folder, a name from `tokenloupe list`, an OpenAI model, or a Hub id (owner/name[@revision][:file]). "
    "End it with #pattern=NAME to give a rank file its split pattern."
)
Spec = Annotated[str, Option("-t", "--tokenizer", metavar="SPEC", help=_SPEC_HELP)]
_SPECS = Option("-t", "--tokenizer", metavar="SPEC", help=f"{_SPEC_HELP} Repeat for more.")
Specs = Annotated[list[str], _SPECS]
OptionalSpecs = Annotated[list[str] | None, _SPECS]
Text = Annotated[str | None, Option("--text", help="The text itself, instead of INPUT.")]
DocumentNumber = Annotated[int | None, Option(min=0, metavar="N", help="Which of several documents, counting from 0.")]
Template = Annotated[str | None, Option(metavar="FILE", help="A chat template to use instead of the model's own.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value, for programs.")]
ParseSpecial = Annotated[bool, Option("--parse-special", help="Turn text such as <|endoftext|> into its control id.")]
AddSpecial = Annotated[bool, Option("--add-special", help="Add the model's own BOS, EOS, [CLS] or [SEP].")]
