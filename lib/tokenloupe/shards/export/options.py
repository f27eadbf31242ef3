"""What an export is asked to do."""

from typing import Annotated, Literal

from msgspec.structs import replace

from tokenloupe.chunking.options import Cut, Strategy
from tokenloupe.conversations.options import Template, TemplateArgPairs, TrainOn
from tokenloupe.core.errors import InputError
from tokenloupe.core.options import SIZE, AddSpecial, Option, Options, ParseSpecial, fields_of

Oversize = Literal["error", "split", "skip"]

_FORMAT_HELP = (
    "The one that your trainer reads: dolma for OLMo-core, megatron for Megatron-LM, datatrove for nanotron, "
    "llmc for llm.c and modded-nanogpt, nanogpt for nanoGPT, or parquet for MaxText and Grain."
)
_PACK_HELP = (
    "Fill rows of the sequence length. pad gives each sequence a row. concatenate joins them, and cuts wherever a row "
    "ends. first-fit and best-fit keep them whole, in the first or the fullest row that has room."
)
_OWN = "the tokenizer's"
_OVERSIZE_HELP = "For a document larger than a shard, and for a fine-tuning example over the sequence length."
_CHAT_HELP = "Each record is a fine-tuning example. It goes through the chat template, and gets a loss mask."
_GLOBAL_HELP = "Shuffle all the documents uniformly, through temporary space. With a cap, that is a fair sample."
_WEIGHT_HELP = "An input's share of the tokens. Give one for each input, in their order."
MIX_FIELDS = ("global_shuffle", "weights")
CHAT_FIELDS = ("chat", "train_on", "template", "template_args", "pairs")


class ExportOptions(Options, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Everything that decides the bytes."""

    format: Annotated[str, Option("Format", _FORMAT_HELP)] = "dolma"
    max_size: Annotated[
        int | None,
        Option(
            "Largest shard", "Bytes in a shard, such as 500MB.", metavar="SIZE", unset="1GiB", least=1, notation=SIZE
        ),
    ] = None
    oversize: Annotated[Oversize, Option("A document over that size", _OVERSIZE_HELP)] = "error"
    files_per_process: Annotated[
        int, Option("Input files for each set of shards", "Input files that are written as one run of shards.", least=1)
    ] = 1
    dtype: Annotated[str | None, Option("dtype", "The type of the ids.", unset="the smallest that fits")] = None
    add_bos: Annotated[bool, Option("Add BOS", "Start each document with BOS.", flag="--bos/--no-bos")] = False
    add_eos: Annotated[
        bool, Option("Add EOS", "End each document with EOS; in llmc, start it.", flag="--eos/--no-eos")
    ] = True
    bos_id: Annotated[int | None, Option("BOS id", "Start each document with this id.", unset=_OWN)] = None
    eos_id: Annotated[int | None, Option("EOS id", "Use this id as EOS.", unset=_OWN)] = None
    parse_special: ParseSpecial = False
    add_special: AddSpecial = False
    shuffle: Annotated[bool, Option("Shuffle", "Shuffle the files, and the documents within a window.")] = False
    global_shuffle: Annotated[bool, Option("Global shuffle", _GLOBAL_HELP)] = False
    weights: Annotated[
        tuple[float, ...], Option("Weights", _WEIGHT_HELP, flag="--weight", keyword="weight", metavar="NUMBER")
    ] = ()
    seed: Annotated[int, Option("Seed", "For the shuffle and the validation split.")] = 0
    shuffle_window: Annotated[
        int, Option("Documents shuffled at a time", "The window that is shuffled, in documents.", least=1)
    ] = 10_000
    validation: Annotated[
        float, Option("Validation share", "Documents to hold out, such as 0.01.", metavar="SHARE", least=0, most=1)
    ] = 0.0
    max_documents: Annotated[
        int | None, Option("Most documents", "Stop after this many documents.", unset="all", least=1)
    ] = None
    max_tokens: Annotated[
        int | None, Option("Most tokens", "Stop before going over this many tokens.", unset="all", least=1)
    ] = None
    sequence_length: Annotated[
        int | None, Option("Sequence length", "The most tokens in a sequence.", unset="whole documents", least=1)
    ] = None
    cut: Annotated[Cut, Option("A longer document", "What happens to a document over the sequence length.")] = "window"
    overlap: Annotated[int, Option("Overlap", "Tokens that a window repeats.", least=0)] = 0
    pack: Annotated[Strategy | None, Option("Packing", _PACK_HELP, unset="none")] = None
    pad_id: Annotated[int | None, Option("Padding id", "Fills packed rows.", unset="EOS, or 0 in parquet")] = None
    chat: Annotated[bool, Option("Fine-tuning data", _CHAT_HELP)] = False
    train_on: TrainOn = "assistant"
    template: Template = None
    template_args: TemplateArgPairs = ()
    pairs: bool = False  # found from the data: the examples are preference pairs
    # dolma's own ways with text and files
    strip: bool = False
    no_doubles: bool = False  # of BOS and EOS, where the text has its own; parse_special implies it
    by_paragraph: bool = False
    ring_size: int = 1  # files read in turn
    ring_by_size: bool = False
    records_apart: bool = False  # each file of records counts as one, however tiny, as in the first release too

    def check(self) -> None:
        """Refuses options that do not go together."""
        if self.ring_size < 1:
            raise InputError(f"--ring_size is {self.ring_size}; it must be at least 1.")
        if self.weights and not min(self.weights) / max(*self.weights, 1e-300) > 1e-12:
            raise InputError(
                f"--weight is {min(self.weights):g}, which gives its input no share. Raise it, or leave that input out."
            )
        if self.validation == 1:
            raise InputError("--validation is 1, which leaves nothing to train on. Give a share, such as 0.01.")
        if self.sequence_length is None and (self.pack or self.overlap or self.cut == "trim"):
            raise InputError("Trimming, overlap and packing need --sequence-length.")
        if self.sequence_length and self.overlap >= self.sequence_length:
            raise InputError(
                f"--overlap is {self.overlap}; it must be less than --sequence-length {self.sequence_length}."
            )
        if self.overlap and (self.cut == "trim" or self.pack == "concatenate"):
            raise InputError("--overlap goes with windows, not with trimming or concatenating.")
        if not self.chat:
            self._refuse(("train_on", "template", "template_args"), "is for fine-tuning data. Add --chat.")
            return
        self._refuse(
            ("add_bos", "add_eos", "bos_id", "eos_id", "add_special", "parse_special"),
            "does not go with --chat, where the template alone decides the special tokens. Leave it out.",
        )
        if self.pairs:
            self._refuse(("pack", "overlap"), "does not go with preference pairs, which need a row each. Leave it out.")
            if self.train_on == "all":
                raise InputError("--train-on all does not go with preference pairs, whose prompt is never trained on.")
            if self.oversize == "split":
                raise InputError("A preference pair cannot be cut into windows. Give --cut trim or --oversize skip.")

    @property
    def is_window_sample(self) -> bool:
        """Whether this is a test shard under plain --shuffle, which may not stand for its corpus."""
        is_capped = bool(self.max_tokens or self.max_documents)
        return self.shuffle and is_capped and not (self.global_shuffle or self.weights)

    def with_windows_chosen(self) -> "ExportOptions":
        """For a user who named `--cut window`. As a mere default, it cuts no fine-tuning example."""
        is_open = self.chat and self.cut == "window" and self.oversize == "error" and self.sequence_length
        return replace(self, oversize="split") if is_open else self

    def _refuse(self, names: tuple[str, ...], reason: str) -> None:
        """Refuses any of these that is not at its default."""
        for name in names:
            field, value = fields_of(ExportOptions)[name], getattr(self, name)
            if value != field.default:
                raise InputError(f"{field.arguments(value)[0]} {reason}")


class WorkerOptions(Options, frozen=True, kw_only=True):
    """Who does the work. These never change the bytes."""

    processes: Annotated[
        int | None,
        Option(
            "Processes",
            "Sets of shards written at a time. One process already encodes on every core.",
            unset="up to one a core, if large",
            least=1,
        ),
    ] = None
    scheduler: Annotated[str | None, Option("Dask scheduler", "Run on this Dask cluster.", metavar="ADDRESS")] = None
