"""Pickles name a class by its module, so the modules that released versions had must still answer."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_NEW_HOMES = {
    "errors": "core.errors",
    "engines.bert_words": "engines.fast.bert_words",
    "engines.formats": "formats",
    "engines.source": "core.source",
    "engines.split": "core.split",
    "engines.vocabulary": "core.vocabulary",
}


class _MovedModule(ModuleType):
    """Imports the new home only when a name is asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools that walk sys.modules ask every module for these
            raise AttributeError(name)
        return getattr(import_module(f"tokenloupe.{_NEW_HOMES[self.__name__.removeprefix('tokenloupe.')]}"), name)


def register() -> None:
    """Makes each old module's name importable."""
    for old in _NEW_HOMES:
        sys.modules[f"tokenloupe.{old}"] = _MovedModule(f"tokenloupe.{old}")
