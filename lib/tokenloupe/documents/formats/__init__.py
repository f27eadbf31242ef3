"""One module for each format, with a `read(source)`. `choice.py` picks among them."""
