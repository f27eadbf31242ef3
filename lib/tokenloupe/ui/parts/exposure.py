"""The app has no login, so it behaves differently when other machines can reach it."""

import ipaddress
from pathlib import Path

import streamlit as st

from tokenloupe.core.addresses import without_credentials
from tokenloupe.core.errors import InputError
from tokenloupe.shards.stored_files import path_of
from tokenloupe.workspace import guards

WARNING = (
    "This app is not on loopback, and it has no login: anyone who can reach it can use it and see the workspace. "
    "Paths outside the workspace are refused."
)


def is_loopback(address: str | None) -> bool:
    """With no address Streamlit listens on all of them."""
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def exposed() -> bool:
    """Whether other machines can reach the app."""
    return not is_loopback(st.get_option("server.address"))


def guard(path: Path) -> None:
    """Call this before reading or writing any path that was typed into a page."""
    if exposed():
        guards.require_inside(path)


def typed_path(typed: str) -> Path:
    """A path or a URL from a page. Jobs and links keep it, so it may hold no password."""
    if (shown := without_credentials(typed)) != typed:
        raise InputError(f"{shown} was given with credentials in it. Put those in the storage's own settings.")
    return path_of(typed)
