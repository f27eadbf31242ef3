"""What each analysis can be asked."""

from typing import Annotated, Literal

from tokenloupe.conversations.options import Template, TemplateArgPairs
from tokenloupe.core.errors import InputError
from tokenloupe.core.options import AddSpecial, Option, Options, ParseSpecial

SearchBy = Literal["text", "literal", "regex", "bytes", "id"]
CompareTable = Literal["groups", "totals", "changes", "documents", "words", "spread", "sizes"]
_GroupBy = Annotated[
    str | None,
    Option(
        "Group by field",
        "A row for each value of this field. Dots reach nested fields.",
        metavar="FIELD",
        unset="by file",
    ),
]
_PREFIX_HELP = (
    "Make the command a checker: it finds paths in PREFIX_MODEL, PREFIX_TEXT and PREFIX_IDS, and exits with 0 to agree."
)
_STRICT_HELP = (
    "Also fail on a difference in the vocabulary, special or added tokens, decoding, chat template or probes."
)
_CHAT_HELP = "Read every record as a fine-tuning example, of any shape, and count what `export --chat` writes."
_BASELINE_HELP = "Where the groups are translations of one text: the file or group that premiums are against."
_COLUMN_HELP = "Parallel text in one table: a column that holds one language. Repeat it, or use * as in 'text_*'."
_TABLE_HELP = (
    "What to give: figures by group or in total, examples of changed text, the documents or words that cost most, "
    "the spread of cost across documents, or cost against vocabulary size."
)


class CountOptions(Options, frozen=True, kw_only=True):
    by: _GroupBy = None
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False
    chat: Annotated[bool, Option("Fine-tuning data", _CHAT_HELP)] = False
    template: Template = None
    template_args: TemplateArgPairs = ()
    each: Annotated[bool, Option("Each record", "List every record, with its file, line, id and tokens.")] = False
    over: Annotated[
        int | None, Option("Over, in tokens", "List the records with more than N tokens.", metavar="N", least=0)
    ] = None
    longest: Annotated[
        int | None, Option("The longest", "List each tokenizer's N longest records.", metavar="N", least=1)
    ] = None

    @property
    def lists_records(self) -> bool:
        return self.each or self.over is not None or self.longest is not None


class CompareOptions(Options, frozen=True, kw_only=True):
    by: _GroupBy = None
    column: Annotated[tuple[str, ...], Option("A column for each language", _COLUMN_HELP, metavar="NAME")] = ()
    baseline: Annotated[str | None, Option("Baseline, for parallel text", _BASELINE_HELP, metavar="FILE")] = None
    window: Annotated[
        int | None,
        Option("Context window, in tokens", "To see how much text fits a context window.", metavar="TOKENS", least=1),
    ] = None
    price: Annotated[
        float | None, Option("Price of a million tokens", "Of a million tokens, to see what the text costs.", least=0)
    ] = None
    table: Annotated[CompareTable, Option("Table", _TABLE_HELP)] = "groups"
    group: Annotated[
        str | None, Option("Group", "The file or group that --table looks into.", metavar="NAME", unset="all")
    ] = None
    against: Annotated[
        str | None,
        Option("Against", "The tokenizer that documents and words are set against.", metavar="NAME", unset="best"),
    ] = None
    html: Annotated[str | None, Option("HTML report", "Also write a report that stands alone.", metavar="FILE")] = None
    csv: Annotated[str | None, Option("CSV", "Also write the table as CSV.", metavar="FILE")] = None
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by and self.column:
            raise InputError("--by and --column both say what the groups are. Give only one.")
        if self.group and self.table in ("groups", "totals"):
            raise InputError("--group needs --table, with changes, documents, words, spread or sizes.")
        if self.against and self.table not in ("documents", "words"):
            raise InputError("--against needs --table, with documents or words.")


class VocabOptions(Options, frozen=True, kw_only=True):
    search: Annotated[str | None, Option("Search", "List the tokens that hold this.", metavar="QUERY")] = None
    search_by: Annotated[SearchBy, Option("By", "What the query is. text also reads spellings such as ##ing.")] = "text"
    ignore_case: Annotated[bool, Option("Ignore case", "For text, literal and regex.")] = False
    script: Annotated[tuple[str, ...], Option("Scripts", "Only this script, such as Han.", unset="all")] = ()
    kind: Annotated[tuple[str, ...], Option("Kinds", "Only this kind, such as digits.", unset="all")] = ()
    min_length: Annotated[int, Option("At least, in bytes", "Only tokens at least this long.", metavar="BYTES")] = 0
    max_length: Annotated[
        int | None, Option("At most, in bytes", "Only tokens at most this long.", metavar="BYTES", unset="any", least=1)
    ] = None
    audit: Annotated[bool, Option("Audit", "Add each one's fact sheet, composition and audit.")] = False
    diff: Annotated[bool, Option("Changes", "With -t OLD -t NEW: what NEW adds, removes or renumbers.")] = False
    only_in: Annotated[
        tuple[str, ...],
        Option("Only in", "List the tokens that this tokenizer has and the rest lack.", metavar="NAME"),
    ] = ()
    shared_by: Annotated[
        tuple[str, ...],
        Option(
            "Shared by",
            "List the tokens that this tokenizer has, whoever else does.",
            metavar="NAME",
        ),
    ] = ()
    limit: Annotated[int, Option("Rows", "Tokens to list in each table. --json lists all.", least=0)] = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.only_in and self.shared_by:
            raise InputError("--only-in and --shared-by each choose the tokens to list. Give one of the two.")

    @property
    def searches(self) -> bool:
        return bool(self.search is not None or self.script or self.kind or self.min_length or self.max_length)


class ExplainOptions(Options, frozen=True, kw_only=True):
    token: Annotated[int, Option("Token", "Which token, counting from 0.")] = 0
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False


class AgreeOptions(Options, frozen=True, kw_only=True):
    vectorized: Annotated[bool, Option("The vectorized encoder", "Check against our own NumPy encoder.")] = False
    command: Annotated[
        str | None, Option("Command", "Check against a program that reads text and prints ids.", metavar="CMD")
    ] = None
    ids: Annotated[
        str | None,
        Option("Ids", "Check against saved ids (- for standard input): a line for each document.", metavar="FILE"),
    ] = None
    env_prefix: Annotated[str | None, Option("Prefix of the variables", _PREFIX_HELP, metavar="PREFIX")] = None
    timeout: Annotated[float, Option("Time-out", "For each run of the command.", metavar="SECONDS", least=0.001)] = 60
    bytes: Annotated[int | None, Option("First bytes", "Take each file's first N bytes as one text.", least=1)] = None
    strict: Annotated[bool, Option("Strict", _STRICT_HELP)] = False
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False
