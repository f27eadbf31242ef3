"""Whether it matters that an earlier release, which did not apply a model's configs, began an export."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.shards.export.layout import resolve
from tokenloupe.shards.export.options import ExportOptions

_NOTE = (
    "An earlier release began this export, so all of it has that release's ids, without the tokens and switches in "
    "the model's configs. To apply those, export to a new folder."
)
# What the switches act on: case, accents, Chinese characters, digits, and spaces at either end.
_PROBES = ("Hello World", " hello  world ", "Émile's café, naïve\n\n\tﬁn", "中文字 12345", "\n")


def inherited_note(former: Tokenizer, current: Tokenizer, options: ExportOptions) -> str | None:
    """None if the configs change no id: not those around a document, an added token's, nor any by a switch."""
    try:
        if resolve(options, former) != resolve(options, current):
            return _NOTE
    except InputError:
        return _NOTE
    added = {text for each in (former, current) for text in (*each.special_tokens, *_added_by_configs(each))}
    probes = [*_PROBES, *(f"{text}a {text} b{text}" for text in added)]
    parse = options.parse_special
    differ = any(
        former.encode(text, parse_special=parse) != current.encode(text, parse_special=parse) for text in probes
    )
    return _NOTE if differ else None


def _added_by_configs(tokenizer: Tokenizer) -> list[str]:
    source = tokenizer.source
    listed = source.config.get("added_tokens_decoder")
    entries = listed.values() if isinstance(listed, dict) else ()
    texts = [entry.get("content") for entry in entries if isinstance(entry, dict)]
    return [*source.json("added_tokens.json"), *(text for text in texts if isinstance(text, str))]
