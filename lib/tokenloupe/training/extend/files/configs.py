"""The base's configs and chat templates, as they go into the extended folder."""

import json
from collections.abc import Mapping
from typing import Any

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import CONFIG_FILES, TEMPLATE_FOLDER, USUAL_NAMES
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.configs.switches import CONFIG, family_of
from tokenloupe.formats.configs.tokens import ADDED_FILE, DECODER
from tokenloupe.formats.configs.writing import as_json, config_files, entries_by_id, role_tokens

_NOT_CONFIG_KEYS = ("pattern", "encoding")


def kept_configs(
    base: Tokenizer, added: Mapping[str, AddedToken], settings: Mapping[str, Any] | None = None
) -> dict[str, bytes]:
    """Byte for byte where nothing has to change. A base without configs gets some, from `settings`."""
    source = base.source
    files = {
        name: data for name, data in source.files.items() if name in CONFIG_FILES or name.startswith(TEMPLATE_FOLDER)
    }
    if CONFIG not in files and not family_of(source):
        files = config_files(base, settings) | files
    own = json.loads(files.get(CONFIG, b"{}"))
    config = own | {key: value for key, value in source.settings.items() if key not in _NOT_CONFIG_KEYS}
    for role, text in role_tokens(base).items():
        # A role that no config states goes by name, so a new `</s>` would take it from `[SEP]`.
        if not source.configured_token(role) and any(name in added for name in USUAL_NAMES.get(role, ())):
            config[f"{role}_token"] = text
    if added and DECODER in config:
        config[DECODER] = config[DECODER] | entries_by_id(added)
    if added and ADDED_FILE in files and files[ADDED_FILE].strip() not in (b"", b"[]"):
        files[ADDED_FILE] = as_json(source.json(ADDED_FILE) | {text: token.id for text, token in added.items()})
    return files if config == own else files | {CONFIG: as_json(config)}
