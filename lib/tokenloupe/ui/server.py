"""Starts the app, for `tokenloupe app`."""

import sys

from streamlit.web import cli

from tokenloupe.paths import APP_FOLDER
from tokenloupe.ui import exposure


def serve(host: str, port: int | None, open_browser: bool) -> None:
    """Run until interrupted. With no port, Streamlit takes the first free one from 8501."""
    if not exposure.is_loopback(host):
        print(exposure.WARNING, file=sys.stderr)
    flags = [f"--server.address={host}", f"--server.headless={not open_browser}"]
    if port is not None:
        flags.append(f"--server.port={port}")
    # Streamlit also reads the .streamlit folder beside the script, so an installed copy has the same settings.
    cli.main(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="streamlit", standalone_mode=False)
