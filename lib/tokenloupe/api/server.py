"""Opening the app."""

import subprocess
import sys
from contextlib import suppress

from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.ui.frame.options import AppOptions

_DEFAULTS = AppOptions()


@keywords_in_errors()
def app(*, port: int | None = None, host: str = _DEFAULTS.host, no_browser: bool = False) -> None:
    """Serve the app until interrupted.

    app(port=8600, no_browser=True)
    """
    options = AppOptions.of(port=port, host=host, no_browser=no_browser)
    # In a process of its own, since a notebook's already runs an event loop.
    with suppress(KeyboardInterrupt):
        if status := subprocess.call([sys.executable, "-P", "-m", "tokenloupe", "app", *options.arguments()]):
            raise InputError(f"The app stopped with status {status}. It printed the cause above.")
