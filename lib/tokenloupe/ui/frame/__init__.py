"""The server, and the shell around every page."""
