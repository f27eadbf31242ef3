"""Starts the app's server."""

import gc
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import exposure, streamlit_internals
from tokenloupe.workspace.paths import APP_FOLDER


def serve(host: str, port: int | None, open_browser: bool) -> None:
    """Run until interrupted. With no port, Streamlit takes the first free one from 8501."""
    if not exposure.is_loopback(host):
        print(exposure.WARNING, file=sys.stderr)
    flags = [f"--server.address={host}", f"--server.headless={not open_browser}"]
    if port is not None:
        _require_free(host, port)
        flags.append(f"--server.port={port}")
    # Streamlit also reads the .streamlit folder beside the script, so an installed copy has the same settings.
    streamlit_internals.run_command(["run", str(APP_FOLDER / "app.py"), *flags])


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Around the server's whole life, however it was started."""
    streamlit_internals.widen_mixed_reruns()
    gc.freeze()  # the imported modules stay for good, and need no more looking at
    for task in (_announce, _load_first_screen):
        threading.Thread(target=task, daemon=True).start()
    yield


def _announce() -> None:
    """Streamlit opens no browser for an app with routes of its own."""
    host = st.get_option("server.address")
    host = "localhost" if host in (None, "", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url = f"http://{host}:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath')}"
    print(f"tokenloupe is at {url} (Ctrl-C stops it)", flush=True)
    if not st.get_option("server.headless"):
        webbrowser.open(url)


def _load_first_screen() -> None:
    """While the browser is still starting. In turn, since several at once would starve the server that feeds it."""
    from tokenloupe.loading import catalog
    from tokenloupe.ui.inputs import loading

    for spec in catalog.STARTING:
        if catalog.entries()[spec].on_disk():
            loading.start(spec).future.exception()  # waits; the page reports a failure


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Check --host, or leave out --port to take a free one."
        ) from None
