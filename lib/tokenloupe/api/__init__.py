"""The Python face: a function for each command, with its flags as keywords. `tokenloupe/__init__.py` exports them."""
