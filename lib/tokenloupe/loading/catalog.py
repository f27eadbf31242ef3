"""The tokenizers that have a short name. The entries are data, in catalog.toml."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tokenloupe.loading import hub_requests, network, openai_files
from tokenloupe.loading.hub import HubId

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
# The first screen: a real tokenizer where it can be had, else the built-in one beside it.
STARTING = {"o200k_base": None, "gpt2": "sample-bpe", "t5": "sample-unigram", "bert": "sample-wordpiece"}


class CatalogEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    title: str
    engine: str = "tokenizers"
    hub: str = ""
    encoding: str = ""
    builtin: str = ""
    gated: bool = False
    settings: dict[str, Any] = {}

    @property
    def hub_id(self) -> HubId | None:
        return HubId.parse(self.hub)

    def on_disk(self) -> bool:
        if self.hub_id:
            return self.hub_id.on_disk()
        return bool(self.builtin) or openai_files.on_disk(self.encoding)


@cache
def entries() -> dict[str, CatalogEntry]:
    table = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes())
    return {name: msgspec.convert({"name": name, **fields}, CatalogEntry) for name, fields in table.items()}


def starting_tokenizers() -> tuple[list[str], str | None]:
    """What to show first, and one line of explanation if built-in tokenizers have to stand in."""

    def can_be_had(name: str) -> bool:
        entry = entries()[name]
        return entry.on_disk() or network.answers(hub_requests.endpoint() if entry.hub else openai_files.HOST)

    with ThreadPoolExecutor(len(STARTING)) as pool:
        available = dict(zip(STARTING, pool.map(can_be_had, STARTING), strict=True))
    chosen = [name for real, stand_in in STARTING.items() if (name := real if available[real] else stand_in)]
    if all(available[name] for name, stand_in in STARTING.items() if stand_in):
        return chosen, None
    why = "HF_HUB_OFFLINE is set" if network.offline() else "the Hugging Face Hub cannot be reached"
    return [*chosen, "bytes"][: len(STARTING)], f"Showing small built-in tokenizers, because {why}."
