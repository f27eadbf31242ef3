"""`tokenloupe app`"""

from tokenloupe.ui.frame.options import AppOptions
from tokenloupe.ui.frame.quick_start import plotly_hidden


def run(options: AppOptions) -> None:
    """Open the app."""
    serve(options)


def serve(options: AppOptions) -> None:
    with plotly_hidden():
        from tokenloupe.ui.frame import server

    server.serve(options.host, options.port, not options.no_browser)
