"""`tokenloupe app`"""

from tokenloupe.ui.frame.options import AppOptions


def run(options: AppOptions) -> None:
    """Open the app."""
    serve(options)


def serve(options: AppOptions) -> None:
    from tokenloupe.ui.frame import server

    server.serve(options.host, options.port, not options.no_browser)
