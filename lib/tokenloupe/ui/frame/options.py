"""Where the app is served."""

from typing import Annotated

from tokenloupe.core.options import Option, Options


class AppOptions(Options, frozen=True, kw_only=True):
    port: Annotated[
        int | None, Option("Port", "The port to listen on.", unset="the first free one from 8501", least=1, most=65535)
    ] = None
    host: Annotated[str, Option("Host", "The address to listen on. The app has no login.", metavar="ADDRESS")] = (
        "127.0.0.1"
    )
    no_browser: Annotated[bool, Option("No browser", "Do not open a browser.")] = False
