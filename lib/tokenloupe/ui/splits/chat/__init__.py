"""The Chat mode of the Splits page."""
