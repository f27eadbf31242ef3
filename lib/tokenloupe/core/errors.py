"""The errors that users are meant to read."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the value, the place and what to do."""
