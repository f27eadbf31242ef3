"""What several commands take besides the library's options."""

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
Json = Annotated[bool, Option("--json", help="Print one JSON value, for programs.")]
