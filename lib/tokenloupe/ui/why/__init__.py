"""Why this token, on the Splits page."""
