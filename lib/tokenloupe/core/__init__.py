"""The types and errors that every layer shares. Nothing here imports an engine."""
