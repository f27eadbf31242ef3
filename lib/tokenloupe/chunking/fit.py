"""How many tokens a model takes, from its own config."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.loading.several import Tokenizers, load_each

_NO_LIMIT = 10**8  # transformers writes 1e30 where there is none
# These have no config. OpenAI's API reference says 8,192 and its cookbook 8,191, so the smaller is safe by both.
OPENAI_LENGTHS = dict.fromkeys(["text-embedding-3-small", "text-embedding-3-large", "text-embedding-ada-002"], 8191)


def model_length(tokenizer: Tokenizer) -> int:
    """The length that the model's own library cuts at. A tokenizer.json's truncation is not it."""
    source = tokenizer.source
    if source.name in OPENAI_LENGTHS and source.settings.get("encoding") == "cl100k_base":
        return OPENAI_LENGTHS[source.name]
    embedding = source.json("sentence_bert_config.json").get("max_seq_length")
    positions = source.model_config.get("max_position_embeddings") or source.model_config.get("n_positions")
    if isinstance(positions, int) and source.model_config["model_type"].endswith(("roberta", "mpnet", "camembert")):
        positions -= 2  # these number their positions from 2
    for candidates in ([embedding], [source.config.get("model_max_length"), positions]):
        if lengths := [length for length in candidates if isinstance(length, int) and 0 < length < _NO_LIMIT]:
            return min(lengths)
    raise InputError(f"{tokenizer.name} has no config that gives the model's length. Give the size yourself.")


def load_with_fitted(tokenizers: Tokenizers | None, fit: bool | Tokenizers) -> tuple[list[Tokenizer], list[Tokenizer]]:
    """The tokenizers, and the models to fit. One that is named in both is loaded once."""
    given = [] if tokenizers is None else load_each(tokenizers)
    if fit is None or isinstance(fit, bool):
        return given, given if fit else []
    return given, [next((own for own in given if own.source == each.source), each) for each in load_each(fit)]
