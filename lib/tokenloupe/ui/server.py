"""Starts the app, for `tokenloupe app`."""

import os
import socket
import sys
import threading

from streamlit.web import cli

from tokenloupe.errors import InputError
from tokenloupe.paths import APP_FOLDER
from tokenloupe.ui import exposure

_SERVER_START_SECONDS = 0.5


def serve(host: str, port: int | None, open_browser: bool) -> None:
    """Run until interrupted. With no port, Streamlit takes the first free one from 8501."""
    if not exposure.is_loopback(host):
        print(exposure.WARNING, file=sys.stderr)
    flags = [f"--server.address={host}", f"--server.headless={not open_browser}"]
    if port is not None:
        _require_free(host, port)
        flags.append(f"--server.port={port}")
    head_start = threading.Timer(_SERVER_START_SECONDS, _load_first_screen)
    head_start.daemon = True
    head_start.start()
    # Streamlit also reads the .streamlit folder beside the script, so an installed copy has the same settings.
    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="streamlit", standalone_mode=False)


def _load_first_screen() -> None:
    """While the browser is still starting."""
    from tokenloupe.engines import catalog
    from tokenloupe.ui import loading

    for spec in catalog.STARTING:
        if catalog.entries()[spec].on_disk():
            loading.start(spec)


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Check --host, or leave out --port to take a free one."
        ) from None
