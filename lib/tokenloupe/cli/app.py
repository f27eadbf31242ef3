"""`tokenloupe app`"""

from typing import Annotated

from typer import Option


def run(
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    host: Annotated[str, Option(help="The address to listen on. The app has no login.")] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Open the app."""
    from tokenloupe.ui.frame.server import serve

    serve(host, port, not no_browser)
